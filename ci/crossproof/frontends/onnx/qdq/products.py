"""Conv, Gemm and MatMul: sums of products, with a bias and a scale for each channel."""

import math
from collections.abc import Callable

import numpy as np
from onnx import NodeProto

from crossproof.frontends.onnx.graphs import Index, attribute, input_at
from crossproof.frontends.onnx.qdq.builder import (
    IntegerOperator,
    NodeWriter,
    format_of,
    kernel_call,
    result_of,
)
from crossproof.frontends.onnx.qdq.operands import (
    Operand,
    StaysInFloat,
    bytes_behind,
    channel_table,
    dequantised,
    require,
)
from crossproof.frontends.onnx.qdq.windows import axes_of, conv_attributes
from crossproof.tensors.spec import Array

# A quantiser multiplies the two scales in float32.
_SAME_SCALE = 1e-6


def conv(node: NodeProto, index: Index, result: Operand) -> IntegerOperator:
    x, weights = (bytes_behind(name, index) for name in node.input[:2])
    rows, columns = axes_of(node, x.shape, result.shape, weights.shape[2:])
    groups, (outputs, depth) = attribute(node, "group", 1), weights.shape[:2]
    channels = _channels(x, weights, 0, _bias(input_at(node, 2), index, outputs), result)
    sizes = x.shape[0], groups, depth, outputs // groups, rows, columns
    formats = format_of(x), (weights.flip, 0), result_of(result)

    def define(write: NodeWriter) -> None:
        image = write.reshaped(write.counted_from_least(x), [*x.shape[:2], rows.size, columns.size])
        shape = [outputs, depth, rows.taps, columns.taps]
        named = conv_attributes(rows, columns) | {"group": groups}
        zero = np.array(x.zero, np.uint8)
        filters = write.reshaped(write.counted_from_least(weights), shape)
        table = channels[:, None, None]
        sums = _less_weight_zeros(
            write, lambda w: write("ConvInteger", image, w, zero, **named), filters, shape, table
        )
        write.requantise(sums, table, result)

    call = kernel_call("conv", 3, *sizes, *formats)
    return lambda write: write.operator(result, call, [x, weights, channels], lambda: define(write))


def matmul(node: NodeProto, index: Index, result: Operand, bias: str = "") -> IntegerOperator:
    """Of a Gemm too. `bias` is what an Add after a MatMul adds."""
    left, right = (bytes_behind(name, index) for name in node.input[:2])
    require(attribute(node, "alpha", 1) == attribute(node, "beta", 1) == 1)
    require(not attribute(node, "transA") and left.shape and len(right.shape) >= 2)
    require(len(right.shape) == 2 or right.shape[:-2] == left.shape[:-2])
    is_transposed, depth = bool(attribute(node, "transB")), left.shape[-1]
    axis = 0 if is_transposed else -1
    batches, columns = math.prod(right.shape[:-2]), right.shape[axis]
    rows = math.prod(left.shape) // (batches * depth)
    require(math.prod(result.shape) == batches * rows * columns)
    channels = _channels(
        left, right, axis, _bias(bias or input_at(node, 2), index, columns), result
    )
    steps = depth * columns, *((1, depth) if is_transposed else (columns, 1))
    formats = format_of(left), (right.flip, 0), result_of(result)

    def define(write: NodeWriter) -> None:
        a = write.reshaped(write.counted_from_least(left), [batches, rows, depth])
        b, shape = write.counted_from_least(right), [batches, depth, columns]
        b = write.reshaped(write("Transpose", b) if is_transposed else b, shape)
        zero = np.array(left.zero, np.uint8)
        sums = _less_weight_zeros(
            write, lambda w: write("MatMulInteger", a, w, zero), b, shape, channels
        )
        write.requantise(sums, channels, result)

    call = kernel_call("matmul", 3, batches, rows, depth, columns, *steps, *formats)
    inputs: list[Operand | Array] = [left, right, channels]
    return lambda write: write.operator(result, call, inputs, lambda: define(write))


def _less_weight_zeros(
    write: NodeWriter,
    product: Callable[[str | Array], str],
    weights: str,
    shape: list[int],
    channels: Array,
) -> str:
    """ONNX Runtime takes only one zero point for all of a convolution's weights."""
    inputs_alone = product(np.ones(shape, np.uint8))
    return write("Sub", product(weights), write("Mul", inputs_alone, channels[..., -1]))


def _bias(name: str, index: Index, count: int) -> Array:
    """Its real value in each channel."""
    if not name:
        return np.zeros(count)
    values = index.constant(name)
    if values is None:
        if (operand := dequantised(name, index)).values is None:
            raise StaysInFloat
        values = operand.real_values()
    require(values.size in (1, count) and values.shape[-1:] in ((), (values.size,)))
    return np.resize(values.astype(np.float64), count)


def _channels(x: Operand, weights: Operand, axis: int, bias: Array, result: Operand) -> Array:
    scales, zeros = weights.along(axis)
    reach = np.full(weights.shape, 255)
    if weights.values is not None:
        reach = np.abs(np.moveaxis(weights.values, axis, -1).astype(int) + weights.flip - zeros)
    require(255 * reach.reshape(-1, len(scales)).sum(axis=0).max() < 2**31)

    in_sums, ratios = bias / (x.scale * scales), x.scale * scales / result.scale
    # A quantiser saturates the bias of a dead channel, which dividing must not carry over the edge.
    biases = np.clip(np.rint(in_sums), -(2**31), 2**31 - 1)
    require((np.abs(biases - in_sums) * ratios <= 0.5 + _SAME_SCALE * abs(in_sums) * ratios).all())
    return channel_table(ratios, biases, zeros)
