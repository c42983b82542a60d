"""Add, Sub and Mul of two tensors, and any function of one as a table of its 256 results."""

import math
from collections.abc import Sequence

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from crossproof.frontends.onnx.graphs import Index, Shape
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
from crossproof.tensors.spec import DTYPE_CODES, Array

ELEMENTWISE = frozenset(
    {
        *("Abs", "Add", "Atan", "Ceil", "Celu", "Clip", "Cos", "Div", "Elu", "Erf", "Exp", "Floor"),
        *("Gelu", "HardSigmoid", "HardSwish", "Identity", "LeakyRelu", "Log", "Max", "Min", "Mish"),
        *("Mul", "Neg", "PRelu", "Pow", "Reciprocal", "Relu", "Round", "Selu", "Sigmoid", "Sign"),
        *("Sin", "Softplus", "Softsign", "Sqrt", "Sub", "Tanh", "ThresholdedRelu"),
    }
)
_RANK = 5
# The larger factor of a sum. Two bytes times this fit in 31 bits.
_UNIT = 2**21
# Beyond this, rounding the smaller factor could cost a step.
_MAX_GAIN = 1024


def binary(node: NodeProto, index: Index, result: Operand) -> IntegerOperator:
    left, right = (bytes_behind(name, index) for name in node.input)
    multiplies, largest = node.op_type == "Mul", max(left.scale, right.scale)
    require(len(result.shape) <= _RANK and (multiplies or largest / result.scale <= _MAX_GAIN))
    factors, scale = [1, 1], left.scale * right.scale
    if not multiplies:
        scale, sign = largest / _UNIT, -1 if node.op_type == "Sub" else 1
        factors = [round(left.scale / scale), sign * round(right.scale / scale)]
    channel, pairs = channel_table(scale / result.scale), [(left, factors[0]), (right, factors[1])]

    def define(write: NodeWriter) -> None:
        terms = [write("Mul", write.centred(each), np.array(by, np.int64)) for each, by in pairs]
        write.requantise(write("Mul" if multiplies else "Add", *terms), channel, result)

    terms = [(format_of(each), factor, _steps(each.shape)) for each, factor in pairs]
    call = kernel_call(
        "binary", 3, int(multiplies), _padded(result.shape), *terms, result_of(result)
    )
    return lambda write: write.operator(
        result, call, [left, right, channel], lambda: define(write), is_elementwise=True
    )


def _padded(shape: Shape) -> Shape:
    return (1,) * (_RANK - len(shape)) + shape


def _steps(shape: Shape) -> list[int]:
    shape = _padded(shape)
    return [math.prod(shape[at + 1 :]) * (size > 1) for at, size in enumerate(shape)]


def lookup(x: Operand, table: Array, result: Operand) -> IntegerOperator:
    call = f"qdq_lookup({math.prod(x.shape)}, {x.flip}, in0, in1, out);"

    def define(write: NodeWriter) -> None:
        found = write("Gather", table, write.counted_from_least(x, TensorProto.INT32))
        write.reshaped(found, result.shape)

    return lambda write: write.operator(
        result, call, [x, table], lambda: define(write), is_elementwise=True
    )


def table_of(reals: Array, result: Operand) -> Array:
    """As QuantizeLinear. What it makes of NaN is not defined."""
    require(not np.isnan(reals).any())
    with np.errstate(over="ignore"):
        steps = np.rint(reals.astype(np.float32) / np.float32(result.scale))
    table: Array = np.clip(steps + result.zero, *result.limits) - result.flip
    return table.astype(result.dtype)


def every_value(x: Operand) -> Array:
    return (np.arange(256) - x.zero).astype(np.float32) * np.float32(x.scale)


def function_of_one(
    nodes: Sequence[NodeProto], model: onnx.ModelProto, index: Index, result: Operand
) -> IntegerOperator:
    """`nodes` are elementwise and in running order, and read one tensor and any scalars."""
    # Most models have no table, and need not wait for the import.
    from crossproof.frontends.onnx.session import RuntimeRefusal, Session

    made = {node.output[0] for node in nodes}
    sources, values = [], {}
    for name in dict.fromkeys(each for node in nodes for each in node.input):
        if name in made or not name:
            continue
        value = index.constant(name)
        if value is None and dequantised(name, index).values is not None:
            value = dequantised(name, index).real_values().astype(np.float32)
        if value is None:
            sources.append(bytes_behind(name, index))
            values[name] = every_value(sources[-1])
        else:
            require(value.size == 1)
            values[name] = value.reshape(())
    require(len({each.name for each in sources}) == 1)

    output = helper.make_tensor_value_info(nodes[-1].output[0], DTYPE_CODES["float32"], [256])
    stored = [numpy_helper.from_array(value, name) for name, value in values.items()]
    graph = helper.make_graph(nodes, "table", [], [output], stored)
    try:
        session = Session(helper.make_model(graph, opset_imports=model.opset_import))
        (reals,) = session.run({}, [output.name])
    except RuntimeRefusal as error:
        raise StaysInFloat from error
    assert reals is not None
    return lookup(sources[0], table_of(reals, result), result)
