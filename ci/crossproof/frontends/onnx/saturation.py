"""Keeps ONNX Runtime's 8-bit arithmetic exact on every CPU.

On x86 without VNNI it multiplies by int8 weights with an instruction that saturates at 16 bits.
Its uint8 kernels are exact, and adding 128 to an operand and to its zero point changes no product.
Its own switch for this is a graph optimisation, which the reference turns off.
"""

from typing import NamedTuple

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from crossproof.frontends.onnx.graphs import (
    Index,
    all_graphs,
    all_names,
    fresh_name,
    input_at,
    replace,
    subgraphs,
)


class _Operand(NamedTuple):
    """Positions among a node's inputs."""

    data: int
    zero_point: int


_QLINEAR = (_Operand(0, 2), _Operand(3, 5))
_INTEGER = (_Operand(0, 2), _Operand(1, 3))
# The activations, if they arrive quantised, and each set of weights.
_PRODUCTS: dict[str, tuple[_Operand | None, ...]] = {
    "QLinearConv": _QLINEAR,
    "QLinearMatMul": _QLINEAR,
    "QGemm": _QLINEAR,
    "ConvInteger": _INTEGER,
    "MatMulInteger": _INTEGER,
    "MatMulIntegerToFloat": (_Operand(0, 4), _Operand(1, 5)),
    "DynamicQuantizeMatMul": (None, _Operand(1, 3)),
    "DynamicQuantizeLSTM": (None, _Operand(1, 9), _Operand(2, 11)),
    "QAttention": (_Operand(0, 6), _Operand(1, 7)),
}


def avoid_saturation(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same computation, with no product that could saturate."""
    graphs = all_graphs(model.graph)
    if not any(node.op_type in _PRODUCTS for graph in graphs for node in graph.node):
        return model
    typed = onnx.shape_inference.infer_shapes(model)
    if all(opset.domain not in ("", "ai.onnx") for opset in typed.opset_import):
        typed.opset_import.append(helper.make_opsetid("", 13))
    _rewrite(typed.graph, {}, all_names(model.graph))
    return typed


def _rewrite(graph: onnx.GraphProto, outer_types: dict[str, int], taken: set[str]) -> None:
    types = outer_types | Index.of(graph).types
    nodes: list[NodeProto] = []
    for node in graph.node:
        for inner in subgraphs(node):
            _rewrite(inner, types, taken)
        activations, *all_weights = _PRODUCTS.get(node.op_type, (None,))
        for weights in filter(None, all_weights):
            first = _type(node, activations, types) if activations else TensorProto.UINT8
            match first, _type(node, weights, types):
                case TensorProto.UINT8, TensorProto.INT8:
                    nodes += _make_unsigned(node, weights, taken)
                # This one passes its operands to the kernel the other way round.
                case TensorProto.INT8, TensorProto.UINT8 if node.op_type == "ConvInteger":
                    nodes += _make_unsigned(node, _INTEGER[0], taken)
        nodes.append(node)
    replace(graph.node, nodes)


def _type(node: NodeProto, operand: _Operand, types: dict[str, int]) -> int | None:
    # Inference stops at ONNX Runtime's own operators, but a zero point has its operand's type.
    return types.get(input_at(node, operand.data)) or types.get(input_at(node, operand.zero_point))


def _make_unsigned(node: NodeProto, operand: _Operand, taken: set[str]) -> list[NodeProto]:
    added: list[NodeProto] = []

    def add(operator: str, *inputs: str, **attributes: object) -> str:
        name = fresh_name(f"unsigned{len(taken)}", taken)
        added.append(helper.make_node(operator, inputs, [name]))
        added[-1].attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        return name

    offset = add("Constant", value=numpy_helper.from_array(np.array(128, np.int32)))
    for position in operand:
        name = input_at(node, position)
        shifted = add("Add", add("Cast", name, to=TensorProto.INT32), offset) if name else offset
        node.input.extend([""] * (position + 1 - len(node.input)))
        node.input[position] = add("Cast", shifted, to=TensorProto.UINT8)
    return added
