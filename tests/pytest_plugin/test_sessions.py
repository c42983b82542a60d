"""The plugin as a project meets it: real pytest sessions, in a process of their own."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

import psutil
import pytest
from junitparser import JUnitXml

from tests.support import c_model, crossproof, write_project

slow = pytest.mark.slow
PYTEST = [sys.executable, "-m", "pytest"]
ONE = "--crossproof-target=thumbv6m"
KERNELS = """
    #include <stdint.h>
    static int calls;
    int count(void) { return ++calls; }
    void fill(int32_t *y, int n) { while (n--) y[n] = n; }
    void spin(void) { for (;;); }
"""


@dataclass
class Session:
    status: int
    text: str
    outcomes: dict


def run(folder, *arguments, env=None):
    report = folder / "junit.xml"
    report.unlink(missing_ok=True)
    command = [*PYTEST, f"--junitxml={report}", *arguments]
    env = {**os.environ, "COLUMNS": "300", **(env or {})}
    env.pop("CI", None)  # Hypothesis has other defaults there.
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    text = done.stdout + done.stderr
    assert "INTERNALERROR" not in text and not re.search(r"crossproof/\S+\.py:\d+: ", text), text
    cases = (
        [c for suite in JUnitXml.fromfile(str(report)) for c in suite] if report.exists() else []
    )
    outcomes = {c.name: type(c.result[0]).__name__.lower() if c.result else "pass" for c in cases}
    return Session(done.returncode, text, outcomes)


def project(folder, tests, config=None, kernels=KERNELS):
    write_project(folder, config or {}, {"src/k.c": kernels, "tests/test_k.py": tests})
    if config is None:
        (folder / "crossproof.yaml").unlink()
    return folder


def replay(folder, session):
    (command,) = re.findall(r"\$ crossproof (replay .*)", session.text)
    return crossproof(folder, *shlex.split(command))


def processes_in(folder):
    found = psutil.process_iter(["cwd", "status"])
    return [each for each in found if (each.info["cwd"] or "").startswith(str(folder))]


def test_a_project_that_does_not_use_it_imports_none_of_it(tmp_path):
    test = """
        import sys

        def test_modules():
            loaded = {name for name in sys.modules if name.startswith(("crossproof", "numpy"))}
            assert loaded == {"crossproof", "crossproof.pytest_plugin"}
    """
    session = run(project(tmp_path, test, "not: [valid"))
    assert session.outcomes == {"test_modules": "pass"}, session.text
    assert "= crossproof =" not in session.text


@slow
def test_the_targets_come_from_the_flag_or_the_config_or_the_defaults(tmp_path):
    def ids(*arguments, folder=tmp_path):
        return re.findall(r"::test_k\[(.*)\]", run(folder, "--collect-only", "-q", *arguments).text)

    project(tmp_path, "def test_k(crossproof_target): pass")
    assert ids() == ["thumbv6m", "hifi4-stand-in", "vision-stand-in"]
    write_project(tmp_path, {"targets": ["host", "opencl-cpu", "vision"]}, {"pytest.ini": ""})
    assert ids() == ids(folder=tmp_path / "tests") == ["host", "vision-stand-in"]
    assert ids("--crossproof-target", "cortex-m0", "--crossproof-target=host,thumbv6m") == [
        "thumbv6m",
        "host",
    ]
    for arguments, said in [
        (["--crossproof-target=hifi"], "Did you mean 'hifi4'?"),
        (["--crossproof-target=opencl-cpu"], "is not a CPU"),
        (["--crossproof-timeout=0"], "must be above 0"),
        (["--crossproof-config=none.yaml"], "none.yaml"),
    ]:
        session = run(tmp_path, *arguments)
        assert session.status in (2, 4) and said in session.text, session.text
    write_project(tmp_path, {"tragets": ["host"]})
    session = run(tmp_path)
    assert session.status == 2 and "crossproof.yaml:1" in session.text


@slow
@pytest.mark.parametrize("workers", ["0", "2"])
def test_failures_are_explained_and_leave_nothing_behind(tmp_path, workers):
    tests = """
        import numpy as np
        import pytest

        @pytest.fixture
        def k(crossproof_target):
            return crossproof_target.build("src/k.c", timeout=1)

        def test_overrun(k):
            k.count()
            k.fill(np.zeros(3, np.int32), 4)

        def test_hang(k):
            k.spin()

        @pytest.mark.parametrize("turn", range(4))
        def test_sound(k, turn):
            assert [k.count().value, k.count().value] == [1, 2]

        @pytest.mark.parametrize("turn", range(3))
        def test_broken(crossproof_target, turn):
            crossproof_target.build("src/k.c", defines={"calls": "1"})
    """
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    folder, targets = project(tmp_path / "project", tests), "--crossproof-target=thumbv6m,hifi4"
    session = run(folder, targets, "-n", workers, "-rN", env={"TMPDIR": str(scratch)})
    assert len(session.outcomes) == 18
    for name, outcome in session.outcomes.items():
        assert outcome == ("pass" if "sound" in name else "failure"), session.text
    assert session.text.count("Buffer overrun: the function wrote after `y`") == 2
    assert session.text.count("did not finish in 1 s") == 2
    assert session.text.count("It does not compile: <command-line>") == 1
    assert session.text.count("shows why") == 5
    assert session.text.count("hifi4 is a stand-in: ") == 1
    assert not processes_in(scratch) and not list(scratch.glob("crossproof-*"))


@slow
def test_a_failed_tests_bundle_replays_and_goes_once_it_passes(tmp_path):
    tests = """
        import numpy as np

        def test_k(crossproof_target):
            y = np.zeros(3, np.int32)
            crossproof_target.build("src/k.c").fill(y, SIZE)
            assert y[2] == 2
    """
    for size, status, said in [(4, "fault", "wrote after `y`"), (2, "mismatch", "== 2")]:
        session = run(project(tmp_path, tests.replace("SIZE", str(size).ljust(size))), ONE)
        result = replay(tmp_path, session).one()
        assert (result["status"], result["target"]) == (status, "thumbv6m")
        assert said in result["message"]
    assert run(project(tmp_path, tests.replace("SIZE", "3")), ONE).status == 0
    assert not list(tmp_path.glob(".pytest_cache/d/crossproof/*"))
    project(tmp_path, tests.replace("SIZE", "44"))
    assert "replay kept/" in run(tmp_path, ONE, "--crossproof-out=kept").text
    assert "replay" not in run(tmp_path, ONE, "-p", "no:cacheprovider").text


@slow
def test_hypothesis_shrinks_a_fault_under_its_default_settings(tmp_path):
    tests = """
        import numpy as np
        from hypothesis import given, strategies

        @given(strategies.integers(0, 99))
        def test_k(crossproof_target, n):
            crossproof_target.build("src/k.c").fill(np.zeros(n, np.int32), n + (n > 12))

        @given(strategies.integers(0, 99))
        def test_right(crossproof_target, n):
            crossproof_target.build("src/k.c", flags="-O1").fill(np.zeros(n, np.int32), n)
    """
    session = run(project(tmp_path, tests), ONE)
    assert session.outcomes == {"test_k[thumbv6m]": "failure", "test_right[thumbv6m]": "pass"}
    assert "in fill(y=int32[13], n=14)" in session.text
    assert replay(tmp_path, session).one()["status"] == "fault"


@slow
def test_a_missing_toolchain_is_an_error(tmp_path):
    config = {"models": [c_model("src/k.c")], "inputs": ["ones"]}
    tests = "def test_a(crossproof_target): pass\ndef test_b(crossproof_target): pass"
    nothing = {"CROSSPROOF_HOME": str(tmp_path / "empty"), "CROSSPROOF_OFFLINE": "1"}
    session = run(project(tmp_path, tests, config), ONE, "tests", "crossproof.yaml", env=nothing)
    assert list(session.outcomes.values()) == ["error"] * 3, session.text
    assert session.status == 1 and "arm-gcc" in session.text
    session = run(tmp_path, "--crossproof-target=hifi4", "--crossproof-toolchain=licensed")
    assert list(session.outcomes.values()) == ["error"] * 2, session.text


@slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_emulator_outlives_a_session_that_is_ended(tmp_path, ending):
    tests = "def test_k(crossproof_target): crossproof_target.build('src/k.c').spin()"
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def wait_until(is_running):
        deadline = time.monotonic() + 120
        while bool(processes_in(scratch)) != is_running and time.monotonic() < deadline:
            time.sleep(0.1)
        assert bool(processes_in(scratch)) == is_running

    env, folder = {**os.environ, "TMPDIR": str(scratch)}, project(tmp_path / "project", tests)
    quiet = {"stdout": subprocess.DEVNULL, "preexec_fn": _heed_interrupts}
    with subprocess.Popen([*PYTEST, ONE], cwd=folder, env=env, **quiet) as session:
        wait_until(True)
        session.send_signal(ending)
    wait_until(False)


def _heed_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@slow
def test_a_chip_with_little_ram_takes_many_large_arrays_in_turn(tmp_path):
    tests = """
        import numpy as np
        import pytest
        from crossproof.testing import CallFailed

        def test_k(crossproof_target):
            k = crossproof_target.build("src/k.c")
            for n in [*range(0, 40_000, 997), 50_000, 10, 50_000]:
                k.fill(y := np.empty(n, np.int32), n)
                assert (y == np.arange(n)).all()
            with pytest.raises(CallFailed, match="out of memory"):
                k.fill(np.empty(70_000, np.int32), 1)
    """
    memory = {"toolchains": {"open": {"memory": {"ram": "264 KiB", "stack": "8 KiB"}}}}
    config = {
        "targets": "small",
        "define": {"targets": {"small": {"extends": "thumbv6m"} | memory}},
    }
    session = run(project(tmp_path, tests, config))
    assert session.outcomes == {"test_k[small]": "pass"}, session.text


@slow
def test_a_config_is_collected_with_a_test_for_each_case(tmp_path):
    def kernel(body):
        return f"#include <stdint.h>\nvoid kernel(const int32_t *x, int32_t *y) {{ {body} }}"

    wrong = kernel("*y = *x + sizeof(void *);")
    xfail = {"target": "thumbv6m", "status": "mismatch", "reason": "it is known"}
    files = {"right.c": kernel("*y = 2 * *x;"), "wrong.c": wrong, "broken.c": "int"}
    models = [*map(c_model, files), c_model("wrong.c", name="known", xfail=[xfail])]
    write_project(tmp_path, {"models": models, "inputs": ["ones", "random"]}, files)
    assert run(tmp_path).status == pytest.ExitCode.NO_TESTS_COLLECTED

    session = run(tmp_path, "crossproof.yaml", ONE, "-rN")
    wanted = {"right": "pass", "wrong": "failure", "broken": "failure", "known": "skipped"}
    assert session.outcomes == {
        f"thumbv6m/open/c/{name}/{inputs}": outcome
        for name, outcome in wanted.items()
        for inputs in ("ones", "random")
    }
    assert "2 xfailed" in session.text and "[0] is 5, expected 9" in session.text
    assert session.text.count("It does not compile") == 1

    session = run(tmp_path, "crossproof.yaml", ONE, "--lf", "-x", "-k", "random")
    assert session.outcomes == {"thumbv6m/open/c/wrong/random": "failure"}
    assert replay(tmp_path, session).one()["status"] == "mismatch"
    session = run(tmp_path, "crossproof.yaml::hifi4/open/c/right/ones")
    assert session.outcomes == {"hifi4/open/c/right/ones[stand-in]": "pass"}
    assert "hifi4 is a stand-in" in session.text
    session = run(tmp_path, "crossproof.yaml", ONE, "-n", "2", "-k", "right or wrong")
    assert sorted(session.outcomes.values()) == ["failure", "failure", "pass", "pass"]


@slow
def test_a_sweeps_value_is_a_keyword(tmp_path):
    files = {"k.c": "int table[N];"}
    write_project(tmp_path, {"models": [c_model("k.c", sweep={"N": [4, 40]})]}, files)
    listed = run(tmp_path, "crossproof.yaml", ONE, "--collect-only", "-qk", "[N-4] and ones").text
    assert re.findall(r"::(.*)", listed) == ["thumbv6m/open/c/k@N=4/ones"]


@slow
def test_a_config_that_tests_nothing_does_not_pass(tmp_path):
    write_project(tmp_path, {"models": [c_model("k.c")]}, {"k.c": ""})
    session = run(tmp_path, "crossproof.yaml", "--crossproof-target=opencl-cpu")
    assert session.status == 2 and "Every case is skipped" in session.text
    session = run(write_project(tmp_path, {"models": ["gone.onnx"]}), "crossproof.yaml")
    assert session.status == 2 and "gone.onnx does not exist" in session.text
