"""Decides where each intermediate tensor lives: in one arena, or in another tensor's memory."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto

from crossproof.frontends.arena import Block, plan_arena

ALIGNMENT = 16


class Sharing(Enum):
    """What an operator allows of its first result."""

    NONE = auto()
    VIEW = auto()
    """It has the very bytes of the first input, so the operator need not run."""
    IN_PLACE = auto()
    """Each element follows from the same one of its inputs, so it may overwrite any of them."""


@dataclass(frozen=True)
class Operation:
    reads: Sequence[str]
    writes: Sequence[str]
    sharing: Sharing = Sharing.NONE
    alike: Sequence[str] = ()
    """Those of `reads` that have the first result's type and number of elements."""


@dataclass(frozen=True)
class Layout:
    size: int
    blocks: Mapping[str, tuple[int, Block]]
    """The offset and lifetime of each tensor that has a place of its own in the arena."""
    homes: Mapping[str, str]
    """For each tensor, whose memory it has: one of `blocks`, or an input, output or constant."""
    skipped: Set[int]
    """The operations that have nothing to do."""


def plan_layout(
    operations: Sequence[Operation], sizes: Mapping[str, int], outputs: Set[str]
) -> Layout:
    """`sizes` has the bytes of the tensors to place. Any other has memory of its own already."""
    last_read = {name: time for time, each in enumerate(operations) for name in each.reads}
    last_read |= dict.fromkeys(outputs, len(operations))
    homes: dict[str, str] = {}
    blocks: dict[str, Block] = {}
    outputs_by_block: dict[str, str] = {}
    skipped = set()

    def donor(operation: Operation, time: int) -> str | None:
        result = operation.writes[0]
        for home in (homes.get(name, name) for name in operation.alike):
            is_ours = home in blocks and home not in outputs_by_block
            if operation.sharing is Sharing.VIEW and (is_ours or result in sizes):
                return home
            if operation.sharing is Sharing.IN_PLACE and is_ours and blocks[home].last == time:
                return home
        return None

    for time, operation in enumerate(operations):
        for position, name in enumerate(operation.writes):
            if name not in sizes and name not in outputs:
                continue
            last = max(time, last_read.get(name, time))
            home = None if position else donor(operation, time)
            homes[name] = home or name
            if home and operation.sharing is Sharing.VIEW:
                skipped.add(time)
            if home in blocks:
                old = blocks[home]
                blocks[home] = Block(old.size, old.first, max(old.last, last))
                if name in outputs:
                    outputs_by_block[home] = name
            elif not home and name in sizes:
                blocks[name] = Block(sizes[name], time, last)

    # What ends up as an output is computed in the output's buffer from the start.
    placed = {name: block for name, block in blocks.items() if name not in outputs_by_block}
    arena = plan_arena(list(placed.values()), ALIGNMENT)
    return Layout(
        size=arena.size,
        blocks=dict(zip(placed, zip(arena.offsets, placed.values(), strict=True), strict=True)),
        homes={name: outputs_by_block.get(homes[name], homes[name]) for name in sizes},
        skipped=skipped,
    )
