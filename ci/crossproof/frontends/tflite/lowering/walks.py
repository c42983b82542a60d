"""Nested loops over tensors, as a tflite_walk."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from crossproof.frontends.tflite.lowering.operands import Inconsistent, Params, Structs


class Axis(NamedTuple):
    extent: int
    first_step: int
    second_step: int = 0


def merged(axes: Iterable[Axis]) -> list[Axis]:
    """The same positions in the same order, in as few loops as can make them."""
    kept: list[Axis] = []
    for axis in axes:
        span = (axis.extent * axis.first_step, axis.extent * axis.second_step)
        if kept and kept[-1][1:] == span:
            kept[-1] = axis._replace(extent=kept[-1].extent * axis.extent)
        elif axis.extent != 1:
            kept.append(axis)
    return kept


def walk(axes: Iterable[Axis]) -> Params:
    rows = [
        {"count": each.extent, "first_step": each.first_step, "second_step": each.second_step}
        for each in merged(axes)
    ]
    return {"axes": Structs("axis", rows), "rank": len(rows)}


def steps_in(shape: Sequence[int], unit: int = 1) -> list[int]:
    """Of a row-major tensor. An axis of one element gets zero, so that it can be broadcast."""
    return [unit * math.prod(shape[i + 1 :]) * (shape[i] != 1) for i in range(len(shape))]


def broadcast(
    first: Sequence[int], second: Sequence[int], units: tuple[int, int] = (1, 1)
) -> tuple[tuple[int, ...], Params]:
    """The result's shape, and a walk through both operands in its order."""
    try:
        shape = np.broadcast_shapes(first, second)
    except ValueError:
        raise Inconsistent(f"{list(first)} and {list(second)} do not broadcast") from None
    steps = (
        [0] * (len(shape) - len(each)) + steps_in(each, unit)
        for each, unit in zip((first, second), units, strict=True)
    )
    return shape, walk(map(Axis, shape, *steps))
