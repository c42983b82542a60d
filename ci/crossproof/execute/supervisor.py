"""Sees one child process to its end. Runs in containers too: see docker/program.py."""

import contextlib
import math
import os
import resource
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from enum import Enum

from crossproof.execute.deadline import CallWatch, Deadline

_POLL_SECONDS = 0.05


class Ending(Enum):
    EXITED = "exited"
    TIMED_OUT = "timed out"
    OUTPUT_LIMIT = "output-limit"


class Cancelled(BaseException):
    """The run was interrupted. Like KeyboardInterrupt, `except Exception` lets it through."""


def start(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    descriptors: Sequence[int] = (),
    thoroughly_watched: bool = False,
) -> subprocess.Popen[bytes]:
    """In a process group of its own. Raises OSError."""
    return subprocess.Popen(
        argv,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=descriptors,
        # To close them, an older Python opens /proc with its lock held, and no thread could answer
        # the watch. Our own descriptors close at the exec anyway.
        close_fds=not thoroughly_watched,
        start_new_session=True,
    )


class Supervisor:
    """Collects children's output, and ends them at their limits. Safe to share between threads."""

    def __init__(self, tree_cpu_seconds: Callable[[int], float]) -> None:
        self._tree_cpu_seconds = tree_cpu_seconds
        self.cancelled = threading.Event()

    def finish(
        self,
        child: subprocess.Popen[bytes],
        seconds: float,
        output_bytes: int,
        file_bytes: int | None,
        calls: int = 1,
        stream: str = "",
        on_output: Callable[[bytes], None] | None = None,
    ) -> tuple[Ending, str]:
        """Returns how the child ended and what it printed. Its whole group is then gone."""
        output = bytearray()
        with child:
            try:
                limit_resources(child.pid, seconds * calls, file_bytes)
                deadline = Deadline(seconds, lambda: self._tree_cpu_seconds(child.pid))
                ending = self._watch(
                    child, deadline, CallWatch(stream, calls), output_bytes, output, on_output
                )
            finally:
                # Also after a clean exit: the child may have left children of its own.
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
        return ending, output[:output_bytes].decode(errors="replace")

    def _watch(
        self,
        child: subprocess.Popen[bytes],
        deadline: Deadline,
        calls: CallWatch,
        most: int,
        output: bytearray,
        on_output: Callable[[bytes], None] | None,
    ) -> Ending:
        assert child.stdout is not None
        pause = 0.0002
        with selectors.DefaultSelector() as pipe:
            pipe.register(child.stdout, selectors.EVENT_READ)
            while not self.cancelled.is_set():
                # Asked before the read, so that nothing printed before the exit is missed.
                exited = child.poll() is not None
                if pipe.get_map() and pipe.select(0 if exited else _POLL_SECONDS):
                    chunk = os.read(child.stdout.fileno(), 1 << 16)
                    output += chunk
                    if on_output:
                        on_output(chunk)
                    if not chunk:
                        pipe.unregister(child.stdout)
                elif exited:
                    return Ending.EXITED
                elif not pipe.get_map():
                    time.sleep(pause)
                    pause = min(pause * 1.5, _POLL_SECONDS)
                if len(output) > most:
                    return Ending.OUTPUT_LIMIT
                if not exited and calls.has_started_another():
                    deadline.renew()
                if not exited and deadline.passed():
                    return Ending.TIMED_OUT
        raise Cancelled


def limit_resources(pid: int, seconds: float, file_bytes: int | None) -> None:
    if not hasattr(resource, "prlimit"):
        return
    # The CPU limit ends a spinning child even if we are killed and cannot.
    wanted = {
        resource.RLIMIT_CPU: math.ceil(seconds * (os.cpu_count() or 1)) + 10,
        resource.RLIMIT_CORE: 0,
    }
    if file_bytes is not None:
        wanted[resource.RLIMIT_FSIZE] = file_bytes
    for which, value in wanted.items():
        # The child may be gone already, or the limit may be lower as it is.
        with contextlib.suppress(OSError, ValueError):
            resource.prlimit(pid, which, (value, value))
