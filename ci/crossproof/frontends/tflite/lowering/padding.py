"""Operators that pad, fill, or trade space for depth or for batches."""

from dataclasses import replace
from itertools import product

import numpy as np

from crossproof.frontends.tflite.graph import Operator
from crossproof.frontends.tflite.lowering.operands import (
    KernelCall,
    constant,
    integers,
    operand,
    option,
    optional,
    require,
    result,
)
from crossproof.frontends.tflite.lowering.views import View, ends_of, moves
from crossproof.tensors.spec import Array, numpy_dtype

_SYMMETRIC = 1
_PADS_WITH_ZERO = (
    "TFLite Micro never sets the value that SPACE_TO_BATCH_ND pads with. In a zeroed arena it is "
    "0, here too, where LiteRT has the zero point. So the model may not compute what it should."
)


def pad(operator: Operator) -> KernelCall:
    given, output = ends_of(operator)
    margins = _margins(operator, given, output)
    inside = [slice(at, at + n) for (at, _), n in zip(margins, given.array.shape, strict=True)]
    value = constant(operator, 2) if optional(operator, 2) else _zero(operator)
    require(value.size == 1 and value.dtype == given.array.dtype, "it pads with no one value")
    return moves([(given, output[inside])], fill=value)


def mirror_pad(operator: Operator) -> KernelCall:
    given, output = ends_of(operator)
    skipped = int(option(operator, "mode") != _SYMMETRIC)
    thirds = []
    for (before, after), n in zip(
        _margins(operator, given, output), given.array.shape, strict=True
    ):
        require(max(before, after) + skipped <= n, "its margins are wider than its input")
        # Of the input reversed, in which neither margin runs off the start.
        head = (slice(n - skipped - before, n - skipped), True, slice(before))
        tail = (slice(skipped, skipped + after), True, slice(before + n, None))
        thirds.append([head, (slice(None), False, slice(before, before + n)), tail])
    pairs = []
    for parts in product(*thirds):
        turned = given[[slice(None, None, -1 if is_reversed else 1) for _, is_reversed, _ in parts]]
        pairs.append((turned[[each[0] for each in parts]], output[[each[2] for each in parts]]))
    return moves(pairs)


def _margins(operator: Operator, given: View, output: View) -> list[tuple[int, int]]:
    flat = integers(operator, 1, 2 * given.array.ndim)
    margins = list(zip(flat[::2], flat[1::2], strict=True))
    shape = tuple(n + sum(each) for n, each in zip(given.array.shape, margins, strict=True))
    require(min(flat, default=0) >= 0 and shape == output.array.shape, "its margins do not add up")
    return margins


def _zero(operator: Operator) -> Array:
    output = result(operator)
    return np.array(output.zero_point, numpy_dtype(output.dtype))


def fill(operator: Operator) -> KernelCall:
    operand(operator, 1)
    value, output = View.of(operator.inputs, 1), View.of([result(operator)])
    spread = np.broadcast_to(value.reshaped().array, output.array.shape)
    return moves([(replace(value, array=spread), output)])


def zeros_like(operator: Operator) -> KernelCall:
    return moves([], fill=np.zeros((), numpy_dtype(result(operator).dtype)))


def shape_of(operator: Operator) -> KernelCall:
    shape = operand(operator, 0).shape
    result(operator, [len(shape)], "int32")
    return moves([], fill=np.array(shape, np.int32))


def depth_and_space(operator: Operator) -> KernelCall:
    """DEPTH_TO_SPACE and SPACE_TO_DEPTH."""
    step = 1 if operator.name == "DEPTH_TO_SPACE" else -1
    (deep, wide), block = ends_of(operator)[::step], option(operator, "blockSize")
    require(deep.array.ndim == wide.array.ndim == 4, "its tensors are not images")
    (batches, height, width, _), depth = deep.array.shape, wide.array.shape[3]
    deep = deep.reshaped(batches, height, width, block, block, depth).transposed(0, 1, 3, 2, 4, 5)
    source, target = (deep, wide.reshaped(*deep.array.shape))[::step]
    return moves([(source, target)])


def batches_and_space(operator: Operator) -> KernelCall:
    """BATCH_TO_SPACE_ND and SPACE_TO_BATCH_ND, which Keras puts round a dilated convolution."""
    step = 1 if operator.name == "BATCH_TO_SPACE_ND" else -1
    (many, wide), blocks = ends_of(operator)[::step], integers(operator, 1)
    margins, batches = integers(operator, 2, 2 * len(blocks)), wide.array.shape[:1]
    require(
        many.array.ndim == wide.array.ndim == len(blocks) + 2, "its blocks do not suit its rank"
    )
    is_sound = min(blocks, default=1) > 0 and min(margins, default=0) >= 0
    padded = [n + sum(margins[2 * i : 2 * i + 2]) for i, n in enumerate(wide.array.shape[1:-1])]
    tiled = [n * block for n, block in zip(many.array.shape[1:-1], blocks, strict=True)]
    require(is_sound and padded == tiled, "its blocks and margins do not add up")
    many = many.reshaped(*blocks, *batches, *many.array.shape[1:])
    pairs = []
    for phases in np.ndindex(*blocks):
        spread, packed = [slice(None)], [slice(None)]
        for axis, (phase, block) in enumerate(zip(phases, blocks, strict=True)):
            skipped, start = divmod(phase - margins[2 * axis], block)
            count = len(range(start, wide.array.shape[1 + axis], block))
            spread.append(slice(start, None, block))
            packed.append(slice(-skipped, count - skipped))
        source, target = (many[[*phases, *packed]], wide[spread])[::step]
        pairs.append((source, target))
    if step > 0 or not any(margins):
        return moves(pairs)
    call = moves(pairs, fill=np.zeros((), many.array.dtype))
    return replace(call, warning=_PADS_WITH_ZERO) if result(operator).zero_point else call
