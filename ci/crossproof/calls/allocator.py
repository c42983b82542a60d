"""Hands out the memory that a running image has reserved for arguments."""

from bisect import insort
from collections.abc import Callable

from crossproof.calls.requests import Location

ALIGNMENT = 64
"""Enough for the widest vector."""
_LEAST_RESERVATION = 8 << 10


class Allocator:
    """First fit. The image can give no reservation back, so each is asked for only when needed."""

    def __init__(self, reserve: Callable[[int], int], step: int, *, is_contiguous: bool) -> None:
        """Reservations double until they are `step` bytes. Contiguous ones grow downwards."""
        self._reserve, self._step, self._is_contiguous = reserve, step, is_contiguous
        self._reservations: list[range] = []
        self._free: list[tuple[int, int]] = []

    def allocate(self, size: int) -> range:
        size = -(-max(size, 1) // ALIGNMENT) * ALIGNMENT
        spare = 0
        if self._is_contiguous and self._free and self._free[0][0] == self._reservations[-1].start:
            spare = self._free[0][1] - self._free[0][0]
        while not (found := self._take(size)):
            self._grow(size + ALIGNMENT - spare)
            spare = 0
        return found

    def free(self, span: range) -> None:
        insort(self._free, (span.start, span.stop))
        joined = self._free[:1]
        for start, stop in self._free[1:]:
            if start == joined[-1][1]:
                joined[-1] = joined[-1][0], stop
            else:
                joined.append((start, stop))
        self._free = joined

    def location(self, address: int) -> Location:
        for index, each in enumerate(self._reservations):
            if address in each:
                return Location(index, address - each.start)
        return Location.absolute(address)

    def _take(self, size: int) -> range | None:
        for index, (start, stop) in enumerate(self._free):
            first = -(-start // ALIGNMENT) * ALIGNMENT
            if first + size <= stop:
                rest = [(start, first), (first + size, stop)]
                self._free[index : index + 1] = [each for each in rest if each[0] < each[1]]
                return range(first, first + size)
        return None

    def _grow(self, least: int) -> None:
        total = sum(map(len, self._reservations))
        size = max(least, min(total, self._step), _LEAST_RESERVATION)
        size = -(-size // ALIGNMENT) * ALIGNMENT
        # Others may touch by chance, and would not in a replay.
        start = self._reserve(size if self._is_contiguous else size + ALIGNMENT)
        self._reservations.append(range(start, start + size))
        self.free(self._reservations[-1])
