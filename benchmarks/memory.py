"""The memory of a process tree."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

_SECONDS_APART = 0.05
_FORKED_WITHOUT_EXEC = 0x40  # In the flags of /proc/PID/stat.


class PeakMemory(threading.Thread):
    """A sampler of a tree's summed proportional set sizes, in which a shared page counts once."""

    def __init__(self, root: int) -> None:
        super().__init__(daemon=True)
        self._root = root
        self._done = threading.Event()
        self._peak = 0

    def run(self) -> None:
        earlier: set[int] = set()
        while not self._done.wait(_SECONDS_APART):
            tree = set(_tree(self._root))
            self._peak = max(self._peak, sum(_size(pid, pid not in earlier) for pid in tree))
            earlier = tree

    def finish(self) -> int:
        """In bytes."""
        self._done.set()
        self.join()
        return self._peak


def _tree(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                for child in (thread / "children").read_text().split():
                    yield from _tree(int(child))


def _size(pid: int, is_new: bool) -> int:
    with contextlib.suppress(OSError, IndexError):
        flags = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[6])
        # Between vfork and exec a child reports all of its parent's memory as its own.
        if not (is_new and flags & _FORKED_WITHOUT_EXEC):
            rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
            return 1024 * int(rollup.split("\nPss:")[1].split()[0])
    return 0
