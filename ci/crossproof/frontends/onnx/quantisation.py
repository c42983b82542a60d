"""Recognises quantised outputs."""

import math

import numpy as np
from onnx import NodeProto

from crossproof.frontends.onnx.graphs import REARRANGING, Index, input_at

_NARROW_INTEGERS = ("int8", "uint8", "int16", "uint16")


def output_step(name: str, index: Index) -> float | None:
    """None unless the output is known to be quantised: a step would excuse a wrong label."""
    node = _origin(name, index)
    if node is None:
        return None
    if node.op_type == "DequantizeLinear":
        scale = index.constant(input_at(node, 1))
        if scale is None or not scale.size or index.dtype(node.input[0]) not in _NARROW_INTEGERS:
            return None
        # With a scale for each channel, only the smallest lets no channel off lightly.
        step = float(np.abs(scale.astype(np.float64)).min())
        return step if 0 < step < math.inf else None
    quantises = node.op_type.startswith("QLinear") or node.op_type in (
        "DynamicQuantizeLinear",
        "QGemm",
        "QuantizeLinear",
    )
    return 1 if quantises and index.dtype(name) in _NARROW_INTEGERS else None


def _origin(name: str, index: Index) -> NodeProto | None:
    """The node whose first result holds this tensor's values, however they were moved since."""
    while node := index.producers.get(name):
        first = name == node.output[0]
        if not (node.op_type in REARRANGING or (node.op_type == "MaxPool" and first)):
            return node if first else None
        name = node.input[0]
    return None
