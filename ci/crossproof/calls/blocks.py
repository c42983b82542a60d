"""Keeps each array and struct that a test has passed at one address, as ctypes would.

A library may keep a pointer from one call to the next, and nothing says when it does. So each
parameter's latest arguments stay in step with the test's, and many more stay where they are.
"""

import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from crossproof.calls import requests
from crossproof.calls.allocator import ALIGNMENT, Allocator
from crossproof.calls.encoding import PassedArray, PassedValues
from crossproof.calls.requests import Location

# A guard is as wide as its array within these, so that a write which is whole rows out is seen.
_LEAST_BAND, _MOST_BAND = 4 << 10, 64 << 10
_BAND_ON_A_SMALL_CHIP, _BANDS_IN_A_BUDGET = 256, 512
_IN_STEP, _IN_PLACE = 4, 256
_KEPT_MISALIGNMENT = 16  # NumPy aligns its own arrays to this, so any less comes from a slice.


@dataclass(eq=False)
class Block:
    """The target's copy of one struct or list, or of arrays that overlap."""

    key: Hashable
    size: int
    band: int = 0
    """The size of the guard on either side."""
    arrays: Sequence[PassedArray] = ()
    values: PassedValues | None = None
    content: bytes | None = None
    """What the target was last known to hold."""
    index: int = 0
    span: range = range(0)
    """With its guards. Empty until it is placed."""
    address: int = 0
    location: Location = Location(0, 0)  # noqa: RUF009 - immutable
    was_writable: bool = False
    """Whether any call has had a pointer through which it may be changed, and may have kept it."""
    parameters: set[Hashable] = field(default_factory=set)

    @property
    def passed(self) -> Sequence[PassedArray | PassedValues]:
        return [self.values] if self.values else self.arrays

    @property
    def is_const(self) -> bool:
        return all(each.is_const for each in self.passed)

    @property
    def name(self) -> str:
        return min(self.passed, key=lambda each: each.is_const).name

    def part(self, array: PassedArray) -> slice:
        return slice(array.start - self.arrays[0].start, array.stop - self.arrays[0].start)

    def array_bytes(self) -> bytes:
        if len(self.arrays) == 1:
            return self.arrays[0].bytes.tobytes()
        joined = np.zeros(self.size, np.uint8)
        for each in self.arrays:
            joined[self.part(each)] = each.bytes
        return joined.tobytes()


class Blocks:
    """The blocks of one run of an image. The requests that they need are added to `orders`."""

    def __init__(self, allocator: Allocator, budget: int, margin: int, orders: list[bytes]) -> None:
        """Beyond `budget` bytes, old blocks give way. Each has at least `margin` on either side."""
        self._allocator, self._budget, self._margin = allocator, budget, margin
        self._orders = orders
        self._by_key: dict[Hashable, Block] = {}
        self._by_parameter: dict[Hashable, dict[Block, None]] = {}
        self._held = 0
        self._indices = itertools.count()

    def __iter__(self) -> Iterator[Block]:
        return iter(self._by_key.values())

    def last_content(self, key: Hashable) -> bytes | None:
        return self._by_key[key].content if key in self._by_key else None

    def for_call(
        self, function: int, arrays: Sequence[PassedArray], values: Iterable[PassedValues]
    ) -> list[Block]:
        blocks = []
        for group in _overlapping(arrays):
            start, stop = group[0].start, max(each.stop for each in group)
            # Empty slices of one array have one address, and are still apart.
            blocks.append(self._block((start, stop, group[0].name * (start == stop)), stop - start))
            blocks[-1].arrays = group
        for passed in values:
            blocks.append(self._block(passed.key, len(passed.encoded.data)))
            blocks[-1].values = passed
        uses = [((function, each.name), block) for block in blocks for each in block.passed]
        for parameter, block in uses:
            latest = self._by_parameter.setdefault(parameter, {})
            latest[block] = latest.pop(block, None)
            block.parameters.add(parameter)
            block.was_writable |= not block.is_const
        for parameter, _ in uses:
            if len(latest := self._by_parameter[parameter]) > _IN_PLACE:
                self._forget(parameter, next(iter(latest)))
        self._make_room(set(blocks))
        for block in blocks:
            if not block.span:
                self.place(block)
        return blocks

    def unfreeze(self, passed: Iterable[Block]) -> None:
        """After a call. A `const` parameter binds only the function that has it."""
        for each in (each for block in passed if block.was_writable for each in block.passed):
            each.is_const = False

    def in_step(self) -> list[Block]:
        latest = (itertools.islice(reversed(e), _IN_STEP) for e in self._by_parameter.values())
        return list(dict.fromkeys(itertools.chain.from_iterable(latest)))

    def place(self, block: Block) -> None:
        shift = block.arrays[0].start % _KEPT_MISALIGNMENT if block.arrays else 0
        margin = max(block.band, self._margin)
        block.span = self._allocator.allocate(shift + block.size + 2 * margin)
        block.address = block.span.start + margin + shift
        block.location = self._allocator.location(block.address)
        block.index = next(self._indices)
        self._orders.append(requests.guard(block.location, block.size, block.index, block.band))

    def _block(self, key: Hashable, size: int) -> Block:
        if key not in self._by_key:
            room = max(self._budget // _BANDS_IN_A_BUDGET, _BAND_ON_A_SMALL_CHIP)
            band = min(max(size, _LEAST_BAND), _MOST_BAND, room) // ALIGNMENT * ALIGNMENT
            self._by_key[key] = Block(key, size, band)
            self._held += size + 2 * band
        return self._by_key[key]

    def _make_room(self, wanted: set[Block]) -> None:
        """Takes from the parameter that has the most, so that frames never push out a state."""
        while self._held > self._budget:
            oldest = ((key, next(iter(each), None)) for key, each in self._by_parameter.items())
            spare = [(key, block) for key, block in oldest if block and block not in wanted]
            if not spare:
                return
            self._forget(*max(spare, key=lambda e: (len(self._by_parameter[e[0]]), e[1].size)))

    def _forget(self, parameter: Hashable, block: Block) -> None:
        del self._by_parameter[parameter][block]
        block.parameters.remove(parameter)
        if not block.parameters:
            del self._by_key[block.key]
            self._held -= block.size + 2 * block.band
            self._allocator.free(block.span)
            self._orders.append(requests.release(block.location, block.size))


def _overlapping(arrays: Sequence[PassedArray]) -> list[list[PassedArray]]:
    """In the order of the arguments, so that no address on the target depends on the host's."""
    groups: list[list[PassedArray]] = []
    end = 0
    for each in sorted((e for e in arrays if e.stop > e.start), key=lambda e: (e.start, -e.stop)):
        if each.start >= end:
            groups.append([])
        groups[-1].append(each)
        end = max(end, each.stop)
    groups += ([each] for each in arrays if each.stop == each.start)
    order = {each: index for index, each in enumerate(arrays)}
    return sorted(groups, key=lambda group: min(map(order.__getitem__, group)))
