"""A child that stays for many requests, on this machine."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from crossproof.execute import reaper
from crossproof.execute.file_watch import FileWatch
from crossproof.execute.local import start_step, tree_cpu_seconds
from crossproof.execute.step import Step
from crossproof.execute.supervisor import limit_resources


@dataclass(frozen=True)
class Resident:
    pid: int
    files: FileWatch
    console: int
    """What it prints. A read does not block."""
    status: Callable[[], int | None]
    """None while it runs."""

    def cpu_seconds(self) -> float:
        return tree_cpu_seconds(self.pid)

    def printed(self) -> str:
        """Since it was last asked. It blocks once it has printed a pipe's worth."""
        try:
            return os.read(self.console, 1 << 20).decode(errors="replace")
        except BlockingIOError:
            return ""


@contextlib.contextmanager
def resident(step: Step, descriptors: Sequence[int]) -> Iterator[Resident]:
    """It inherits `descriptors`, and is ended with the block. Raises OSError."""
    with (
        contextlib.closing(FileWatch()) as watch,
        start_step(step, watch, descriptors) as child,
        reaper.watching(child.pid),
    ):
        try:
            assert child.stdout is not None
            limit_resources(child.pid, step.limits.seconds, step.limits.file_bytes)
            os.set_blocking(child.stdout.fileno(), False)
            yield Resident(child.pid, watch, child.stdout.fileno(), child.poll)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
