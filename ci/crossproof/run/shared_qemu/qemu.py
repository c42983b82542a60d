"""One QEMU, driven through its gdb server, that is reset and wiped for each image."""

import os
import re
import shutil
import socket
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from crossproof.execute.resident import resident
from crossproof.execute.step import Step
from crossproof.run.guest_access import sort_requests
from crossproof.run.invocation import CaseFolder
from crossproof.run.shared_qemu.gdb_remote import GdbRemote, Unexpected, monitor, writes
from crossproof.run.shared_qemu.guest_memory import GuestMemory, small_pages
from crossproof.run.shared_qemu.image import CLEAN_EXIT, LoadableImage

_CONTROL_SECONDS = 10
_MAX_RESULT_BYTES = 16 << 20


class Qemu:
    """A running QEMU. After Unexpected or OSError, it is fit only to be closed."""

    def __init__(self, parent: Path, step: Step, case: CaseFolder, first: LoadableImage) -> None:
        self.cases_run = 0
        self._layout = first.layout
        self._code: Sequence[range] = ()
        with ExitStack() as cleanup:
            name = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="warm-", dir=parent))
            self._folder = Path(name)
            replace(case, copied={}, written={}).fill(self._folder)
            ours, theirs = socket.socketpair()
            self._gdb = GdbRemote(cleanup.enter_context(ours))
            with theirs, small_pages():
                serve = ["-chardev", f"socket,id=gdb,fd={theirs.fileno()}", "-gdb", "chardev:gdb"]
                waiting = replace(step, argv=[*step.argv, "-S", *serve], cwd=self._folder)
                self._step = waiting
                self._process = cleanup.enter_context(resident(waiting, [theirs.fileno()]))
            self._registers = self._ask("g")
            self._load({at: bytes(len(data)) for at, data in first.contents.items()})
            self._memory = GuestMemory(self._process.pid, cleanup)
            self._gdb.order([f"Z2,{first.layout.stack_bottom:x},4"], _CONTROL_SECONDS)
            if self._process.printed():
                raise Unexpected("each case's log should have this")
            self._process.files.take()  # QEMU's own.
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def load(self, case: CaseFolder, image: LoadableImage) -> bool:
        """False if QEMU still has code of the last case's, such as what it generated in RAM."""
        if self.cases_run:
            self._reset(image)
        self.cases_run += 1
        for entry in list(os.scandir(self._folder)):
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
        case.fill(self._folder)
        self._load(image.contents)
        self._code = image.code
        return self.cases_run == 1 or not self._has_translated_code()

    def run(self, case: CaseFolder, seconds: float) -> tuple[str, bytes]:
        """What a loaded program that exits cleanly printed, and the result that it wrote."""
        (stop,) = self._gdb.ask(["c"], seconds)
        if not (stop.startswith("T") and "watch:" in stop and self._mark() == CLEAN_EXIT):
            raise Unexpected(stop)
        if not sort_requests(self._process.files.take(), self._step, case).is_repeatable:
            raise Unexpected("it asked for a file that it was not given")
        result = self._folder / case.result
        if result.stat().st_size > _MAX_RESULT_BYTES:
            raise Unexpected("too large a result")
        return self._process.printed(), result.read_bytes()

    def _reset(self, following: LoadableImage) -> None:
        self._gdb.order([monitor("system_reset")], _CONTROL_SECONDS)
        self._ask("qAttached")  # QEMU resets after it has answered, and before it reads again.
        # QEMU does not see memory being wiped, and would go on running the code that was there.
        # It drops its translation of whatever a debugger overwrites.
        left_over = map(following.unloaded_part, self._code)
        self._load({each.start: bytes(len(each)) for each in left_over})
        self._memory.restore()
        if self._ask("g") != self._registers or self._mark().strip("0"):
            raise Unexpected("the last case is not gone")

    def _load(self, contents: Mapping[int, bytes]) -> None:
        packets = [each for at, data in contents.items() for each in writes(at, data)]
        self._gdb.order(packets, _CONTROL_SECONDS)

    def _has_translated_code(self) -> bool:
        report = self._gdb.output_of(monitor("info jit"), _CONTROL_SECONDS)
        if not (match := re.search(r"TB hash buckets +(\d+)/", report)):
            raise Unexpected(report)
        return int(match[1]) > 0

    def _mark(self) -> str:
        return self._ask(f"m{self._layout.stack_bottom:x},8")

    def _ask(self, packet: str) -> str:
        return self._gdb.ask([packet], _CONTROL_SECONDS)[0]
