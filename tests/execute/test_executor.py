import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from crossproof.base.errors import EnvironmentFailure
from crossproof.execute.local import LocalExecutor
from crossproof.execute.step import Limits, Step
from crossproof.execute.supervisor import Cancelled, Ending


def shell(folder, script, **settings):
    return LocalExecutor().run(Step(["sh", "-c", script], folder, **settings))


def has_ended(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_status_and_both_streams_come_back(tmp_path):
    outcome = shell(tmp_path, "echo out; echo err >&2; exit 7")
    assert (outcome.status, outcome.output, outcome.ok) == (7, "out\nerr\n", False)


def test_nothing_is_inherited_from_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "x")
    assert shell(tmp_path, 'echo "$SECRET$GIVEN"', env={"GIVEN": "y"}).output == "y\n"


def test_a_stale_output_is_removed_first(tmp_path):
    (tmp_path / "old").touch()
    assert shell(tmp_path, "test ! -e old", outputs=[tmp_path / "old"]).ok


@pytest.mark.parametrize("hang", ["while :; do :; done", "wait", "exec >&- 2>&-; wait"])
def test_the_deadline_ends_the_whole_group(tmp_path, hang):
    outcome = shell(tmp_path, f"trap '' TERM; sleep 600 & echo $!; {hang}", limits=Limits(0.3))
    assert outcome.ending is Ending.TIMED_OUT
    assert has_ended(int(outcome.output))


def test_a_child_left_behind_by_a_clean_exit_is_ended(tmp_path):
    outcome = shell(tmp_path, "sleep 600 & echo $!")
    assert outcome.ok
    assert has_ended(int(outcome.output))


def test_children_do_not_outlive_a_kill(tmp_path):
    """The child prints more than a pipe holds, so it goes on only once it is being watched."""
    child = "head -c 500000 /dev/zero; sleep 600 & echo $$ $! > pids; kill -s KILL $PPID; wait"
    script = (
        "from crossproof.execute.local import LocalExecutor, Step\n"
        "LocalExecutor().run(Step(['true'], '.'))\n"
        f"LocalExecutor().run(Step(['sh', '-c', {child!r}], '.'))"
    )
    killed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path)
    assert killed.returncode == -signal.SIGKILL
    assert [has_ended(int(pid)) for pid in (tmp_path / "pids").read_text().split()] == [True] * 2


def test_a_resident_child_does_not_outlive_a_kill():
    script = (
        "import os\n"
        "from crossproof.execute.resident import Step, resident\n"
        "with resident(Step(['sleep', '600'], '.'), []) as child:\n"
        "    print(child.pid, flush=True)\n"
        "    os.kill(os.getpid(), 9)"
    )
    killed = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert has_ended(int(killed.stdout))


def test_a_flood_is_cut_off(tmp_path):
    outcome = shell(tmp_path, "yes", limits=Limits(output_bytes=1000))
    assert (outcome.ending, len(outcome.output)) == (Ending.OUTPUT_LIMIT, 1000)


def test_a_child_that_is_starved_of_the_cpu_does_not_time_out(tmp_path):
    # It gets a tenth of a core for twice its limit.
    script = (
        "import time\n"
        "for _ in range(20):\n"
        "    end = time.process_time() + 0.01\n"
        "    while time.process_time() < end: pass\n"
        "    time.sleep(0.09)\n"
    )
    assert LocalExecutor().run(Step([sys.executable, "-c", script], tmp_path, limits=Limits(1))).ok


def test_cancel_ends_a_running_step(tmp_path):
    executor = LocalExecutor()
    os.mkfifo(tmp_path / "pid")
    pids = []

    def cancel_once_started():
        pids.append(int((tmp_path / "pid").read_text()))
        executor.cancel()

    threading.Thread(target=cancel_once_started, daemon=True).start()
    with pytest.raises(Cancelled):
        executor.run(Step(["sh", "-c", "echo $$ > pid; exec sleep 600"], tmp_path))
    assert has_ended(pids[0])


def test_a_signal_is_named(tmp_path):
    assert f"signal {signal.SIGSEGV.value} (Seg" in shell(tmp_path, "kill -SEGV $$").summary


def test_a_missing_program_is_a_failure_of_the_environment(tmp_path):
    with pytest.raises(EnvironmentFailure, match="Cannot start no-such-tool"):
        LocalExecutor().run(Step(["no-such-tool"], tmp_path))


def test_a_program_for_another_system_suggests_docker(tmp_path):
    (tmp_path / "tool").write_bytes(b"\0not of this system")
    (tmp_path / "tool").chmod(0o755)
    with pytest.raises(EnvironmentFailure, match="pass --docker"):
        LocalExecutor().run(Step([str(tmp_path / "tool")], tmp_path))
