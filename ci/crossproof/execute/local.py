"""Runs steps on this machine."""

import contextlib
import errno
import subprocess
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from crossproof.base.errors import EnvironmentFailure
from crossproof.execute import reaper
from crossproof.execute.file_watch import FileWatch
from crossproof.execute.step import Outcome, Step
from crossproof.execute.supervisor import Cancelled, Supervisor, start

BASE_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "TZ": "UTC"}


class LocalExecutor:
    """The executor for this machine. Safe to share between threads."""

    def __init__(self) -> None:
        self._supervisor = Supervisor(tree_cpu_seconds)

    def cancel(self) -> None:
        self._supervisor.cancelled.set()

    def run(self, step: Step) -> Outcome:
        if self._supervisor.cancelled.is_set():
            raise Cancelled
        for stale in step.outputs:
            stale.unlink(missing_ok=True)
        with contextlib.closing(FileWatch()) as watch:
            return self._run(step, watch)

    def _run(self, step: Step, watch: FileWatch) -> Outcome:
        try:
            child = start_step(step, watch)
        except OSError as error:
            raise EnvironmentFailure(
                f"Cannot start {step.argv[0]}: {error.strerror}.",
                "If it is a Linux program and this is another system, pass --docker."
                if error.errno == errno.ENOEXEC
                else "Check that it is installed, and on a file system that allows execution.",
            ) from error
        with reaper.watching(child.pid):
            ending, output = self._supervisor.finish(
                child, **asdict(step.limits), on_output=step.on_output
            )
        return Outcome(step, ending, child.returncode, output, requests=watch.take())


def start_step(
    step: Step, watch: FileWatch, descriptors: Sequence[int] = ()
) -> subprocess.Popen[bytes]:
    """Raises OSError."""
    step.log_start()
    spawn = partial(start, step.argv, str(step.cwd), {**BASE_ENVIRONMENT, **step.env}, descriptors)
    if step.sandbox is None:
        return spawn()
    return step.sandbox.start(step.cwd, watch, partial(spawn, step.sandbox.thorough))


def tree_cpu_seconds(pid: int) -> float:
    import psutil

    total = 0.0
    with contextlib.suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])  # Its own, and its finished children's.
    return total
