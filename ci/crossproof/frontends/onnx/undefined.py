"""Finds values on which ONNX does not say what an operator gives, so that runtimes may differ."""

from collections.abc import Mapping, Sequence

import numpy as np
from onnx import NodeProto

from crossproof.frontends.onnx.graphs import DTYPE_NAMES, REARRANGING, attribute, describe_node
from crossproof.tensors.spec import Array, is_float, widened

# These only move, compare or convert integers, or work on their bits.
_NEVER_OVERFLOWING = REARRANGING | {
    *("ArgMax", "ArgMin", "BitShift", "BitwiseAnd", "BitwiseNot", "BitwiseOr", "BitwiseXor"),
    *("Cast", "CastLike", "Clip", "Concat", "Equal", "Greater", "GreaterOrEqual", "Less"),
    *("LessOrEqual", "Max", "Min", "Pad", "ReduceMax", "ReduceMin", "Relu", "Shape", "Sign"),
    *("Size", "Slice", "TopK", "Where"),
}
# Of a 32-bit integer's range. Two such values may not even be added.
_HUGE = 2.0**30


def first_undefined(nodes: Sequence[NodeProto], values: Mapping[str, Array]) -> str:
    """Empty if there is none. `values` has the inputs, and whatever else is known, by name."""
    for position, node in enumerate(nodes):
        operands = [values[name] for name in node.input if name in values]
        if node.input and (problem := _problem(node, operands, values)):
            return f"{node.op_type} at {describe_node(node, position)} {problem}"
    return ""


def _problem(node: NodeProto, operands: Sequence[Array], values: Mapping[str, Array]) -> str:
    if node.op_type in ("Cast", "CastLike") and node.input[0] in values:
        result = values.get(node.output[0])
        to = DTYPE_NAMES.get(attribute(node, "to", 0), "") if result is None else result.dtype.name
        if not _fits(values[node.input[0]], to):
            return f"is given a float that {to} cannot hold"
    if node.op_type not in _NEVER_OVERFLOWING and any(map(_is_huge, operands)):
        return "is given integers so large that it may overflow"
    if node.op_type not in REARRANGING and any(_has_nan(each) for each in operands):
        return "is given NaN"
    return ""


def _fits(source: Array, to: str) -> bool:
    if not is_float(source.dtype.name) or "int" not in to:
        return True
    limits, whole = np.iinfo(to), np.trunc(widened(source))
    return bool(((whole >= limits.min) & (whole < limits.max + 1.0)).all())


def _is_huge(tensor: Array) -> bool:
    is_wide = tensor.dtype.kind in "iu" and tensor.itemsize > 2
    return is_wide and bool((abs(widened(tensor)) >= _HUGE).any())


def _has_nan(tensor: Array) -> bool:
    return is_float(tensor.dtype.name) and bool(np.isnan(tensor).any())
