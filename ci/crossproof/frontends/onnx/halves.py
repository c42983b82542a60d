"""Computes float16 and bfloat16 in float32, since many cross compilers have neither type."""

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from crossproof.frontends.onnx.graphs import (
    Index,
    all_graphs,
    all_names,
    all_tensors,
    attribute,
    fresh_name,
    input_at,
    replace,
    subgraphs,
)
from crossproof.frontends.serve import Unsupported

HALF_DTYPES = ("float16", "bfloat16")
ROUND_TO = "crossproof_round_to"
"""An attribute of an Identity node: its result is then rounded in place to this element type."""

_HALVES = (TensorProto.FLOAT16, TensorProto.BFLOAT16)
_TYPE_ATTRIBUTES = frozenset(
    {
        "dtype",
        "output_datatype",
        "output_dtype",
        "precision",
        "softmax_precision",
        "stash_type",
        "to",
    }
)


def widen_halves(model: onnx.ModelProto) -> bool:
    """Returns whether there were any."""
    _keep_rounding(model.graph, {}, all_names(model.graph))
    found = False
    for tensor in all_tensors(model):
        if tensor.data_type in _HALVES:
            wide = numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(numpy_helper.from_array(wide, tensor.name))
            found = True
    for graph in all_graphs(model.graph):
        for value in (*graph.input, *graph.value_info, *graph.output):
            for kind in (value.type, value.type.sequence_type.elem_type):
                if kind.tensor_type.elem_type in _HALVES:
                    kind.tensor_type.elem_type = TensorProto.FLOAT
                    found = True
        for item in (item for node in graph.node for item in node.attribute):
            if item.name in _TYPE_ATTRIBUTES and item.i in _HALVES:
                item.i = TensorProto.FLOAT
                found = True
    return found


def _keep_rounding(graph: GraphProto, outer_types: dict[str, int], taken: set[str]) -> None:
    """Follow each explicit cast to a half with a node that rounds as the cast did."""
    index = Index.of(graph)
    types = outer_types | index.types
    nodes: list[NodeProto] = []
    for node in graph.node:
        for inner in subgraphs(node):
            _keep_rounding(inner, types, taken)
        nodes.append(node)
        ends = (attribute(node, "to"), types.get(input_at(node, 0)))
        if node.op_type == "BitCast" and any(end in _HALVES for end in ends):
            raise Unsupported("BitCast to or from float16 or bfloat16 is not supported")
        if node.op_type not in ("Cast", "CastLike"):
            continue
        to = attribute(node, "to") or types.get(node.input[-1])
        if to in _HALVES:
            result = node.output[0]
            node.output[0] = fresh_name(f"{result}_unrounded", taken)
            if result in index.shapes:
                graph.value_info.append(
                    helper.make_tensor_value_info(node.output[0], to, index.shapes[result])
                )
            nodes.append(helper.make_node("Identity", node.output, [result], node.name))
            nodes[-1].attribute.append(helper.make_attribute(ROUND_TO, to))
    if len(nodes) > len(graph.node):
        replace(graph.node, nodes)
