"""Average pooling, means, sums and Softmax."""

import math

import numpy as np
from onnx import NodeProto, TensorProto

from crossproof.frontends.onnx.graphs import Index, Shape, attribute, input_at
from crossproof.frontends.onnx.qdq.builder import (
    IntegerOperator,
    NodeWriter,
    format_of,
    kernel_call,
    result_of,
)
from crossproof.frontends.onnx.qdq.operands import Operand, bytes_behind, channel_table, require
from crossproof.frontends.onnx.qdq.windows import Axis, axes_of, conv_attributes

_ONE = 2**30
"""In the fixed point of `qdq_softmax`."""


def average_pool(node: NodeProto, index: Index, result: Operand) -> IntegerOperator:
    x = bytes_behind(node.input[0], index)
    rows, columns = axes_of(node, x.shape, result.shape, tuple(attribute(node, "kernel_shape")))
    is_padded = any(each.padding or each.end_padding for each in (rows, columns))
    counts_padding = attribute(node, "count_include_pad")
    # What hangs over the padding's end is then counted by some runtimes, and not by others.
    require(not (is_padded and counts_padding and attribute(node, "ceil_mode")))
    divisor = None if is_padded and not counts_padding else rows.taps * columns.taps
    return _pool(x, math.prod(x.shape[:2]), rows, columns, divisor, result)


def reduction(node: NodeProto, index: Index, result: Operand) -> IntegerOperator:
    """GlobalAveragePool, ReduceMean and ReduceSum, over neighbouring axes."""
    x = bytes_behind(node.input[0], index)
    rank = len(x.shape)
    axes = attribute(node, "axes", range(2 * (node.op_type == "GlobalAveragePool"), rank))
    if input_at(node, 1):
        axes = index.constant(node.input[1])
    require(axes is not None and len(axes) and not attribute(node, "noop_with_empty_axes"))
    ordered = sorted(int(axis) % rank for axis in axes)
    require(ordered == list(range(ordered[0], ordered[-1] + 1)))
    outer, size, inner = _split(x.shape, ordered[0], ordered[-1] + 1)
    divisor = 1 if node.op_type == "ReduceSum" else size
    return _pool(x, outer, Axis(size, 1, taps=size), Axis(inner, inner), divisor, result)


def _pool(
    x: Operand, planes: int, rows: Axis, columns: Axis, divisor: int | None, result: Operand
) -> IntegerOperator:
    """With no `divisor`, each sum has the number of its taps that are inside the input."""
    taps = rows.taps * columns.taps
    counts = np.outer(rows.taps_inside, columns.taps_inside)
    require(255 * taps < 2**31 and counts.all())
    channels = channel_table(x.scale / result.scale / (divisor or np.arange(taps + 1).clip(1)))

    def define(write: NodeWriter) -> None:
        image = write.reshaped(write.counted_from_least(x), [planes, 1, rows.size, columns.size])
        ones, zero = np.ones([1, 1, rows.taps, columns.taps], np.uint8), np.array(x.zero, np.uint8)
        sums = write("ConvInteger", image, ones, zero, **conv_attributes(rows, columns))
        write.requantise(sums, channels[0 if divisor else counts], result)

    formats = format_of(x), result_of(result)
    call = kernel_call("pool", 2, planes, rows, columns, int(not divisor), *formats)
    return lambda write: write.operator(result, call, [x, channels], lambda: define(write))


def softmax(node: NodeProto, index: Index, result: Operand, opset: int) -> IntegerOperator:
    x = bytes_behind(node.input[0], index)
    require(x.shape)
    axis = attribute(node, "axis", -1 if opset >= 13 else 1) % len(x.shape)
    sizes = _split(x.shape, axis, axis + 1 if opset >= 13 else len(x.shape))
    powers = np.array([round(_ONE * math.exp(-x.scale * steps)) for steps in range(256)], np.int32)
    channel = channel_table(1 / _ONE / result.scale)

    def define(write: NodeWriter) -> None:
        values = write.reshaped(write.counted_from_least(x, TensorProto.INT32), sizes)
        axes = {"axes": [1]} if opset < 18 else {}
        largest = write("ReduceMax", values, *([] if axes else [np.array([1])]), **axes)
        terms = write("Gather", powers.astype(np.int64), write("Sub", largest, values))
        # Unlike ReduceSum, this is written the same in every opset.
        sums = write("MatMul", np.ones([1, sizes[1]], np.int64), terms)
        shares = write("Div", write("Mul", terms, np.array(_ONE, np.int64)), sums)
        write.requantise(shares, channel, result)

    call = kernel_call("softmax", 3, *sizes, format_of(x), result_of(result))
    return lambda write: write.operator(result, call, [x, powers, channel], lambda: define(write))


def _split(shape: Shape, first: int, end: int) -> Shape:
    return math.prod(shape[:first]), math.prod(shape[first:end]), math.prod(shape[end:])
