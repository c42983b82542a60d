"""Finds the values that each input may take, by following what operators need back to it."""

import math
from collections.abc import Iterator

import numpy as np
from onnx import GraphProto, NodeProto

from crossproof.frontends.onnx.graphs import (
    REARRANGING,
    Index,
    attribute,
    input_at,
    subgraphs,
)
from crossproof.tensors.spec import is_float

Range = tuple[float, float]

_POSITIVE = (1 / 64, math.inf)
_NOT_NEGATIVE = (0.0, math.inf)

# By operator, then by the position of the input.
_FIXED: dict[str, dict[int, Range]] = {
    "Acos": {0: (-1, 1)},
    "Acosh": {0: (1, math.inf)},
    "Asin": {0: (-1, 1)},
    "Atanh": {0: (-63 / 64, 63 / 64)},
    "BatchNormalization": {4: _POSITIVE},
    "DequantizeLinear": {1: _POSITIVE},
    "Dropout": {1: (0, 0.5)},
    "Log": {0: _POSITIVE},
    "QGemm": dict.fromkeys((1, 4, 7), _POSITIVE),
    "QLinearAdd": dict.fromkeys((1, 4, 6), _POSITIVE),
    "QLinearConv": dict.fromkeys((1, 4, 6), _POSITIVE),
    "QLinearMatMul": dict.fromkeys((1, 4, 6), _POSITIVE),
    "QLinearMul": dict.fromkeys((1, 4, 6), _POSITIVE),
    "QuantizeLinear": {1: _POSITIVE},
    "ReduceLogSum": {0: _POSITIVE},
    "Sqrt": {0: _NOT_NEGATIVE},
}
# Their result lies within any range that their first input does.
_WITHIN_INPUT = REARRANGING | {
    "AveragePool",
    "Cast",
    "CastLike",
    "GlobalAveragePool",
    "GlobalMaxPool",
    "MaxPool",
    "ReduceMax",
    "ReduceMean",
    "ReduceMin",
}


def input_ranges(graph: GraphProto) -> dict[str, Range]:
    """For each input where what `random` draws by default would not do."""
    index = Index.of(graph)
    needs: dict[str, Range] = {}
    _collect(graph, index, needs)
    drawn = {
        value.name: _drawable(needs[value.name], index.dtype(value.name))
        for value in graph.input
        if value.name in needs
    }
    return {name: bounds for name, bounds in drawn.items() if bounds}


def _collect(graph: GraphProto, index: Index, needs: dict[str, Range]) -> None:
    for node in reversed(graph.node):
        for inner in subgraphs(node):
            own = Index.of(inner)
            visible = Index(
                {}, index.stored | own.stored, index.shapes | own.shapes, index.types | own.types
            )
            _collect(inner, visible, needs)
        found = [*_FIXED.get(node.op_type, {}).items(), *_own_needs(node, index)]
        for output in node.output if node.op_type == "Split" else node.output[:1]:
            if output in needs:
                found += _passed_back(node, needs[output], index)
        for position, (low, high) in found:
            name = input_at(node, position)
            old_low, old_high = needs.get(name, (low, high))
            low, high = max(low, old_low), min(high, old_high)
            if name and low <= high:
                needs[name] = (low, high)


def _own_needs(node: NodeProto, index: Index) -> Iterator[tuple[int, Range]]:
    shape = index.shapes.get(input_at(node, 0), ())
    second_shape = index.shapes.get(input_at(node, 1), ())
    second = index.constant(input_at(node, 1)) if node.op_type in ("OneHot", "Pow") else None
    dtype = index.dtype(input_at(node, 0))
    integer = "int" in dtype

    def size(axis: int) -> int:
        return shape[axis] if -len(shape) <= axis < len(shape) else 0

    match node.op_type:
        case "Gather" | "GatherElements" | "Scatter" | "ScatterElements":
            yield 1, (0, size(attribute(node, "axis", 0)) - 1)
        case "GatherBlockQuantized":
            yield 1, (0, size(attribute(node, "gather_axis", 0)) - 1)
        case "GatherND" | "ScatterND" if second_shape:
            first = attribute(node, "batch_dims", 0)
            yield 1, (0, min(shape[first : first + second_shape[-1]], default=0) - 1)
        case "ArrayFeatureExtractor":
            yield 1, (0, size(-1) - 1)
        case "NegativeLogLikelihoodLoss" | "SoftmaxCrossEntropyLoss":
            yield 1, (0, size(1) - 1)
        case "OneHot" if second is not None and second.size == 1:
            yield 0, (0, int(second.item()) - 1)
        case "EmbedLayerNormalization" | "QEmbedLayerNormalization":
            for ids, table in ((0, 2), (1, 4)):
                yield ids, (0, (index.shapes.get(input_at(node, table)) or (0,))[0] - 1)
            yield 7, (0, 1)
        case "RotaryEmbedding" if not node.domain and second_shape:
            yield 3, (0, second_shape[0] - 1)
        case "RoiAlign":
            yield 2, (0, size(0) - 1)
        case "MaxUnpool":
            yield 1, (0, math.prod(index.shapes.get(node.output[0], (0,))) - 1)
        case "LSTM" | "GRU" | "RNN":
            yield 4, (1, size(attribute(node, "layout", 0)))
        case "ReverseSequence":
            yield 1, (1, size(attribute(node, "time_axis", 0)))
        case "CumSum" | "CumProd":
            yield 1, (0, len(shape) - 1)
        case "Trilu":
            yield 1, (-size(-2), size(-1))
        case "Div" | "Mod" if integer:
            yield 1, (1, 100)
        case "BitShift" if integer:
            yield 1, (0, np.iinfo(dtype).bits - 1)
        case "Pow":
            if integer:  # Overflow is undefined.
                yield 0, (-10, 10)
            if integer or "int" in index.dtype(input_at(node, 1)):
                yield 1, (0, 4)
            elif second is None or np.any(second.astype(np.float64) % 1):
                yield 0, _POSITIVE


def _passed_back(node: NodeProto, need: Range, index: Index) -> Iterator[tuple[int, Range]]:
    low, high = need
    match node.op_type:
        case operator if operator in _WITHIN_INPUT:
            yield 0, need
        case "Floor" | "Ceil" | "Round":
            yield 0, (float(np.ceil(low)), float(np.floor(high)))
        case "Concat":
            yield from ((position, need) for position in range(len(node.input)))
        case "Where":
            yield from ((1, need), (2, need))
        case "Relu":
            yield 0, (low if low > 0 else -math.inf, high)
        case "Abs" if high < math.inf:
            yield 0, (low if low > 0 else -high, high)
        case "Neg":
            yield 0, (-high, -low)
        case "Add" | "Sub" | "Mul" | "Div":
            for position in (0, 1):
                other = index.constant(input_at(node, 1 - position))
                if other is not None and other.size:
                    # Each extreme of the constant gives a range, and the caller intersects them.
                    for value in (float(other.min()), float(other.max())):
                        if bounds := _solve(node.op_type, position, value, need):
                            yield position, bounds


def _solve(operator: str, position: int, constant: float, need: Range) -> Range | None:
    """The range of the operand at `position` that keeps the result within `need`."""
    if not math.isfinite(constant):
        return None
    match operator, position:
        case "Add", _:
            ends = [end - constant for end in need]
        case "Sub", 0:
            ends = [end + constant for end in need]
        case "Sub", 1:
            ends = [constant - end for end in need]
        case "Mul", _ if constant:
            ends = [end / constant for end in need]
        case "Div", 0 if constant:
            ends = [end * constant for end in need]
        case _:
            return None
    return min(ends), max(ends)


def _drawable(need: Range, dtype: str) -> Range | None:
    """Close an open end, and round inwards to what the type can hold."""
    if dtype in ("bool", ""):
        return None
    if is_float(dtype):
        usual = (-1.0, 1.0)
    else:
        limits = np.iinfo(dtype)
        usual = (limits.min, limits.max) if limits.bits <= 16 else (max(limits.min, -100), 100)
    low, high = need
    if low <= usual[0] and usual[1] <= high and math.inf in (-low, high):
        return None
    room = (usual[1] - usual[0]) / 2
    if high == math.inf:
        high = max(usual[1], low + room)
    if low == -math.inf:
        low = min(usual[0], high - room)
    if not is_float(dtype):
        low, high = max(math.ceil(low), limits.min), min(math.floor(high), limits.max)
    return (low, high) if low <= high else None
