"""Puts the integer operators into the target's graph, and says what is left in float."""

from collections.abc import Sequence

from onnx import GraphProto, NodeProto

from crossproof.frontends.onnx.graphs import REARRANGING, Index, names_read, replace
from crossproof.frontends.onnx.qdq.builder import NodeWriter
from crossproof.frontends.onnx.qdq.groups import Group
from crossproof.frontends.onnx.structure import layer_of, prune
from crossproof.tensors.spec import is_float

_NOT_ARITHMETIC = ("Constant", "DequantizeLinear", "QuantizeLinear", "Shape", "Size")


def lower_for_target(graph: GraphProto, groups: Sequence[Group], source: GraphProto) -> None:
    """`graph` is flattened."""
    write, by_result = NodeWriter(graph, for_target=True), {each.result: each for each in groups}
    for node in graph.node:
        if (group := by_result.get(node.output[0])) is None:
            write.nodes.append(node)
            continue
        first = len(write.nodes)
        group.operator(write)
        for added in write.nodes[first:]:
            added.name = f"layer{group.layer}_{source.node[group.layer].op_type}"
    replace(graph.node, write.nodes)
    prune(graph)


def layers_in_float(graph: GraphProto) -> list[int]:
    """Those of a flattened graph that compute on dequantised values."""
    index = Index.of(graph)
    dequantised = {node.output[0] for node in graph.node if node.op_type == "DequantizeLinear"}

    def is_arithmetic(node: NodeProto) -> bool:
        return node.op_type not in _NOT_ARITHMETIC and is_float(
            index.dtype(node.output[0]) or "bool"
        )

    layers: list[int | None] = []
    for node in filter(is_arithmetic, graph.node):
        if dequantised & names_read(node):
            dequantised.update(node.output)
            layers += [] if node.op_type in REARRANGING else [layer_of(node.name)]
    return [each for each in dict.fromkeys(layers) if each is not None]
