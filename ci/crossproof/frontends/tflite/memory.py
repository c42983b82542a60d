"""Gives every tensor that is not a constant, and all scratch memory, its place in one arena."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crossproof.frontends.arena import Arena, Block, plan_arena
from crossproof.frontends.tflite.graph import Subgraph, Tensor
from crossproof.frontends.tflite.schedule import reads
from crossproof.frontends.tflite.steps import Step

ALIGNMENT = 16


@dataclass(frozen=True)
class Memory:
    blocks: Sequence[Block]
    arena: Arena
    block_of: Mapping[Tensor | Step, int]
    """For a step, that of its scratch memory."""


def plan_memory(graph: Subgraph, steps: Sequence[Step]) -> Memory:
    owners: dict[Tensor | Step, Tensor | Step] = {}
    blocks: dict[Tensor | Step, Block] = {}

    def use(tensor: Tensor, time: int) -> None:
        if tensor.data is None:
            owner = owners.setdefault(tensor, tensor)
            times = (0, len(steps)) if tensor.is_variable else (time, time)
            old = blocks.get(owner, Block(tensor.size, *times))
            blocks[owner] = Block(old.size, min(old.first, time), max(old.last, time))

    for tensor in graph.inputs:
        use(tensor, sum(each.is_setup for each in steps))
    for time, step in enumerate(steps):
        operator = step.operator
        for tensor in reads(operator):
            use(tensor, time)
        if step.shares_memory:
            owners[operator.outputs[0]] = owners[operator.given[0]]
        for tensor in operator.outputs:
            use(tensor, time)
        if step.replacement and step.replacement.scratch:
            owners[step], blocks[step] = step, Block(step.replacement.scratch, time, time)
    for tensor in graph.outputs:
        use(tensor, len(steps))
    numbers, listed = {owner: i for i, owner in enumerate(blocks)}, list(blocks.values())
    block_of = {each: numbers[owner] for each, owner in owners.items()}
    return Memory(listed, plan_arena(listed, ALIGNMENT), block_of)
