"""Puts a stopped QEMU's guest memory back as it was. Linux knows which pages the guest touched."""

import ctypes
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_PAGE = os.sysconf("SC_PAGE_SIZE")
_MAPPING = re.compile(r"^([0-9a-f]+)-([0-9a-f]+) rw.*?^VmFlags:([^\n]*)", re.MULTILINE | re.DOTALL)
_NOT_COPIED_ON_FORK = "dc"  # QEMU asks this for guest memory, and for nothing else.
# The top byte of a pagemap entry says whether the page is present, or swapped out.
_IS_IN_USE = bytes(byte >= 0x40 for byte in range(256))
_RUN_OF_ONES = re.compile(b"\x01\x01*")  # With `+`, it takes ten times as long to find a start.
_MAX_BYTES = 64 << 20
_SET_NO_HUGE_PAGES, _GET_NO_HUGE_PAGES = 41, 42  # For prctl.
_ONE_CHANGE = threading.Lock()


@contextmanager
def small_pages() -> Iterator[None]:
    """For children started in the block. QEMU asks for pages of 2 MiB, which are slow to wipe."""
    if sys.platform != "linux":
        yield
        return
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    with _ONE_CHANGE:
        before = prctl(_GET_NO_HUGE_PAGES, 0, 0, 0, 0)
        prctl(_SET_NO_HUGE_PAGES, 1, 0, 0, 0)
        try:
            yield
        finally:
            prctl(_SET_NO_HUGE_PAGES, before > 0, 0, 0, 0)


class GuestMemory:
    """A QEMU's guest memory as it was at the start. Raises OSError where /proc denies access."""

    def __init__(self, pid: int, cleanup: ExitStack) -> None:
        process = Path("/proc", str(pid))
        self._memory = cleanup.enter_context((process / "mem").open("r+b", buffering=0)).fileno()
        self._pagemap = cleanup.enter_context((process / "pagemap").open("rb", 0)).fileno()
        self._blocks = [
            range(int(start, 16), int(end, 16))
            for start, end, flags in _MAPPING.findall((process / "smaps").read_text("latin-1"))
            if _NOT_COPIED_ON_FORK in flags.split()
        ]
        pages = (at for run in self._touched() for at in run[::_PAGE])
        contents = ((at, os.pread(self._memory, _PAGE, at)) for at in pages)
        self._not_blank = {at: content for at, content in contents if content.strip(b"\0")}

    def restore(self) -> None:
        for run in self._touched():
            self._write(run.start, bytes(len(run)))
        for at, content in self._not_blank.items():
            self._write(at, content)

    def _write(self, at: int, data: bytes) -> None:
        if os.pwrite(self._memory, data, at) != len(data):
            raise OSError("a short write")

    def _touched(self) -> list[range]:
        runs = [run for block in self._blocks for run in self._touched_in(block)]
        if sum(map(len, runs)) > _MAX_BYTES:
            raise OSError("a new emulator would be quicker")
        return runs

    def _touched_in(self, block: range) -> Iterator[range]:
        size = len(block) // _PAGE * 8
        entries = os.pread(self._pagemap, size, block.start // _PAGE * 8)
        if len(entries) != size:
            raise OSError("a short read")
        for run in _RUN_OF_ONES.finditer(entries[7::8].translate(_IS_IN_USE)):
            yield block[run.start() * _PAGE : run.end() * _PAGE]
