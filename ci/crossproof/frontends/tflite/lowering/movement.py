"""Operators that join, cut and reorder tensors, and leave their values alone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from crossproof.frontends.tflite.graph import Operator
from crossproof.frontends.tflite.lowering.operands import (
    KernelCall,
    NoKernel,
    axis_in,
    integers,
    operand,
    option,
    require,
    require_types,
    result,
)
from crossproof.frontends.tflite.lowering.views import View, ends_of, moves
from crossproof.frontends.tflite.lowering.walks import broadcast

_ALL = slice(None)


def reshape(operator: Operator) -> KernelCall:
    given, output = ends_of(operator)
    size = given.array.size
    return replace(moves([(given.reshaped(size), output.reshaped(size))]), is_reshape=True)


def transpose(operator: Operator) -> KernelCall:
    given, output = ends_of(operator)
    rank = given.array.ndim
    axes = [axis_in(rank, each) for each in integers(operator, 1, rank)]
    require(len(set(axes)) == rank, f"{axes} is no permutation")
    return moves([(given.transposed(*axes), output)])


def reverse(operator: Operator) -> KernelCall:
    given, output = ends_of(operator)
    rank = given.array.ndim
    axes = {axis_in(rank, each) for each in integers(operator, 1)}
    return moves(
        [(given[[slice(None, None, -1 if i in axes else 1) for i in range(rank)]], output)]
    )


def broadcast_to(operator: Operator) -> KernelCall:
    given, output = ends_of(operator)
    shape, _ = broadcast(given.array.shape, output.array.shape)
    return moves([(replace(given, array=np.broadcast_to(given.array, shape)), output)])


def plain_slice(operator: Operator) -> KernelCall:
    given, output = ends_of(operator)
    starts, sizes = (integers(operator, index, given.array.ndim) for index in (1, 2))
    require(min(starts, default=0) >= 0, f"it begins at {starts}")
    parts = [slice(at, None if n == -1 else at + n) for at, n in zip(starts, sizes, strict=True)]
    return moves([(given[parts], output)])


def strided_slice(operator: Operator) -> KernelCall:
    given, output = ends_of(operator)
    if any(option(operator, name) for name in ("ellipsisMask", "newAxisMask", "offset")):
        raise NoKernel("with an ellipsis, a new axis or an offset")
    starts = integers(operator, 1)
    ends, steps = (integers(operator, index, len(starts)) for index in (2, 3))
    require(len(starts) <= given.array.ndim and all(steps), "its strides do not suit its input")
    parts = []
    for axis, (start, end, step) in enumerate(zip(starts, ends, steps, strict=True)):
        open_start, open_end, shrinks = (
            option(operator, name) >> axis & 1
            for name in ("beginMask", "endMask", "shrinkAxisMask")
        )
        if shrinks:
            at = 0 if open_start else axis_in(given.array.shape[axis], start)
            parts.append(slice(at, at + 1))
        else:
            parts.append(slice(None if open_start else start, None if open_end else end, step))
    return moves([(given[parts], output)])


def join(operator: Operator) -> KernelCall:
    """CONCATENATION and PACK. TFLite Micro copies the bytes, whatever their scales."""
    if option(operator, "fusedActivationFunction"):
        raise NoKernel("with a fused activation")
    whole = View.of([result(operator)])
    axis = axis_in(whole.array.ndim, option(operator, "axis"))
    parts = [
        View.of(operator.inputs, i) for i in range(len(operator.inputs)) if operand(operator, i)
    ]
    places = _cut(whole, axis, parts, is_stacked=operator.name == "PACK")
    return moves(zip(parts, places, strict=True), axis=axis)


def split(operator: Operator) -> KernelCall:
    """SPLIT, SPLIT_V and UNPACK. The outputs' shapes say where to cut."""
    index, axis_index = {"SPLIT": (1, 0), "SPLIT_V": (0, 2), "UNPACK": (0, None)}[operator.name]
    written = (
        option(operator, "axis") if axis_index is None else integers(operator, axis_index, 1)[0]
    )
    axis = axis_in(len(operand(operator, index).shape), written)
    parts = [View.of(operator.outputs, i) for i in range(len(operator.outputs))]
    places = _cut(View.of(operator.inputs, index), axis, parts, is_stacked=axis_index is None)
    return moves(zip(places, parts, strict=True), axis=axis)


def _cut(whole: View, axis: int, parts: Sequence[View], *, is_stacked: bool) -> list[View]:
    rank = whole.array.ndim - is_stacked
    require(all(each.array.ndim == rank for each in parts), "its tensors differ in rank")
    sizes = [1 if is_stacked else each.array.shape[axis] for each in parts]
    require(sum(sizes) == whole.array.shape[axis], "its parts do not add up to the whole")
    ends = zip(accumulate(sizes), sizes, strict=True)
    return [whole[[*[_ALL] * axis, slice(end - size, end)]] for end, size in ends]


def gather(operator: Operator) -> KernelCall:
    given, indices = operand(operator, 0), operand(operator, 1)
    require_types(operator, (indices, "int32"))
    axis, shared = (
        axis_in(len(given.shape), option(operator, "axis")),
        option(operator, "batchDims"),
    )
    shared += len(indices.shape) * (shared < 0)
    is_sound = 0 <= shared <= axis and given.shape[:shared] == indices.shape[:shared]
    require(is_sound, f"{given} and {indices} do not share {shared} axes")
    shape = (*given.shape[:axis], *indices.shape[shared:], *given.shape[axis + 1 :])
    result(operator, shape, given.dtype)
    params = {
        "batches": math.prod(given.shape[:shared]),
        "outer": math.prod(given.shape[shared:axis]),
        "axis_size": given.shape[axis],
        "slice_size": given.size // math.prod(given.shape[: axis + 1]),
    }
    return KernelCall("gather", "gather_params", params)
