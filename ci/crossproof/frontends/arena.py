"""Plans one arena for blocks of memory whose lifetimes are known ahead of time."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Block:
    size: int
    first: int
    last: int
    """It is in use in both of these steps, and in those between."""

    def meets(self, other: "Block") -> bool:
        return self.first <= other.last and other.first <= self.last


@dataclass(frozen=True)
class Arena:
    offsets: tuple[int, ...]
    size: int


def plan_arena(blocks: Sequence[Block], alignment: int) -> Arena:
    """The best of a few greedy plans, since no one order suits every network."""
    orders = (
        lambda i: (-blocks[i].size, blocks[i].first),
        lambda i: (-blocks[i].size * (blocks[i].last - blocks[i].first + 1), blocks[i].first),
        lambda i: (blocks[i].first, -blocks[i].size),
        lambda i: (-blocks[i].last, -blocks[i].size),
    )
    plans = (_first_fit(blocks, sorted(range(len(blocks)), key=key), alignment) for key in orders)
    return min(plans, key=lambda each: each.size)


def _first_fit(blocks: Sequence[Block], order: Sequence[int], alignment: int) -> Arena:
    offsets: dict[int, int] = {}
    for index in order:
        block, offset = blocks[index], 0
        taken = ((at, blocks[i].size) for i, at in offsets.items() if blocks[i].meets(block))
        for start, size in sorted(taken):
            if offset + block.size <= start:
                break
            offset = max(offset, -(-(start + size) // alignment) * alignment)
        offsets[index] = offset
    size = max((at + blocks[index].size for index, at in offsets.items()), default=0)
    return Arena(tuple(offsets[index] for index in range(len(blocks))), size)
