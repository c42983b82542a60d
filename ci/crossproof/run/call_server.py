"""The driver that keeps one image running, and passes it requests through a pair of pipes."""

import os
import select
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from crossproof import records
from crossproof.base.schema import MAX_SECONDS
from crossproof.execute.deadline import Deadline
from crossproof.execute.resident import Resident, resident
from crossproof.execute.step import Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.formats.results import Failure
from crossproof.run.driver import Ran
from crossproof.run.emulator import Emulator
from crossproof.run.guest_access import GuestAccess, guest_requests, sort_requests
from crossproof.run.invocation import IMAGE, REQUESTS, CaseFolder

_POLL_SECONDS = 0.05


class CallServer:
    """Each case is the next requests for one image, so its runs depend on those before.

    The guest answers each with a whole record stream. After any other ending, close it.
    """

    max_parallel = 1
    cache_tag: str | None = None

    def __init__(self, parent: Path, emulator: Emulator) -> None:
        self._parent = parent
        self._emulator = emulator
        self._cleanup = ExitStack()
        self._guest: _Guest | None = None

    def close(self) -> None:
        self._cleanup.close()

    def run(self, step: Step, case: CaseFolder) -> Ran | Failure:
        start: tuple[str, ...] = ()
        if self._guest is None:
            try:
                self._guest = self._start(step, case)
            except OSError as error:
                message = f"Cannot start {step.argv[0]}: {error.strerror}."
                return Failure(status="error", message=message, cause="environment")
            start = self._emulator.starts_guest_after(IMAGE, case.result)
        step = replace(step, cwd=self._guest.folder)
        outcome, written = self._guest.exchange(step, case.written[REQUESTS])
        asked = guest_requests(outcome.requests, start, case.result)
        return Ran(outcome, written, sort_requests(asked, step, case) if asked else GuestAccess())

    def _start(self, step: Step, case: CaseFolder) -> "_Guest":
        scratch = tempfile.TemporaryDirectory(prefix="case-", dir=self._parent)
        folder = Path(self._cleanup.enter_context(scratch))
        replace(case, written={}).fill(folder)
        pipes = []
        for name in (REQUESTS, case.result):
            os.mkfifo(folder / name)
            # With both ends, so that neither side waits for the other to open it.
            pipes.append(os.open(folder / name, os.O_RDWR | os.O_NONBLOCK))
            self._cleanup.callback(os.close, pipes[-1])
        lasting = replace(step, cwd=folder, limits=replace(step.limits, seconds=MAX_SECONDS))
        return _Guest(folder, self._cleanup.enter_context(resident(lasting, ())), *pipes)


class _Guest:
    def __init__(self, folder: Path, process: Resident, requests: int, answers: int) -> None:
        self.folder = folder
        self._process = process
        self._requests, self._answers = requests, answers
        self._received = bytearray()
        self._next_record = len(records.MAGIC)

    def exchange(self, step: Step, requests: bytes) -> tuple[Outcome, bytes | None]:
        """An answer counts as an exit with status 0."""
        process, unsent, printed = self._process, memoryview(requests), bytearray()
        ready = select.poll()
        for each in (self._answers, process.console):
            ready.register(each, select.POLLIN)
        started, deadline = time.monotonic(), None
        ending, status = Ending.EXITED, None
        while status is None:
            unsent = self._send(unsent, ready)
            ready.poll(1000 * _POLL_SECONDS)
            # Asked in this order, so that nothing written before the end is missed.
            status, answer = process.status(), self._receive()
            printed += _drained(process.console)
            if answer:
                status = 0
            elif len(printed) > step.limits.output_bytes:
                ending, status = Ending.OUTPUT_LIMIT, 0
            elif status is None and time.monotonic() - started > _POLL_SECONDS:
                # Reading a process's CPU time takes longer than most calls do.
                deadline = deadline or Deadline.from_now(step.limits.seconds, process.cpu_seconds)
                if deadline.passed():
                    ending, status = Ending.TIMED_OUT, 0
        output = printed[: step.limits.output_bytes].decode(errors="replace")
        outcome = Outcome(step, ending, status, output, requests=process.files.take())
        return outcome, answer or bytes(self._received) or None

    def _send(self, unsent: memoryview, ready: "select.poll") -> memoryview:
        if unsent:
            with suppress(BlockingIOError):
                unsent = unsent[os.write(self._requests, unsent) :]
            ready.register(self._requests, select.POLLOUT if unsent else 0)
        return unsent

    def _receive(self) -> bytes | None:
        """The stream, once its end marker has come."""
        self._received += _drained(self._answers)
        while self._next_record + records.FRAME.size <= len(self._received):
            kind, length = records.FRAME.unpack_from(self._received, self._next_record)
            if (end := self._next_record + records.FRAME.size + length) > len(self._received):
                break
            self._next_record = end
            if kind == records.Kind.END:
                answer = bytes(self._received[:end])
                del self._received[:end]
                self._next_record = len(records.MAGIC)
                return answer
        return None


def _drained(pipe: int) -> bytes:
    try:
        return os.read(pipe, 1 << 16)
    except BlockingIOError:
        return b""
