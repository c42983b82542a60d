import signal

import pytest

from crossproof.config.launcher import Launcher
from crossproof.config.recipe import Recipe
from crossproof.execute.step import Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.run.driver import Ran
from crossproof.run.emulator import Emulator
from crossproof.run.ending import abnormal_end
from crossproof.store.installation import Installation


@pytest.mark.parametrize(("number", "explained"), [(signal.SIGSYS, True), (signal.SIGABRT, False)])
def test_an_emulator_that_seccomp_ended_is_a_fault_that_says_why(tmp_path, number, explained):
    installation = Installation("qemu", tmp_path, {"emulator": "qemu"}, {}, (), "digest")
    emulator = Emulator(Launcher(command=("${emulator}", "${image}")), {}, installation, Recipe())
    outcome = Outcome(Step(["qemu"], tmp_path), Ending.EXITED, -number, "")
    failure = abnormal_end(Ran(outcome, b""), emulator, invocation=None)
    assert failure.status == "fault"
    assert ("starts a process" in failure.message) is explained
