"""Finds the outputs that a graph fixes by definition, whatever values its inputs hold."""

import math

from onnx import GraphProto, NodeProto

from crossproof.frontends.onnx.graphs import Index, attribute, names_read

_READING_ONLY_A_SHAPE = ("EyeLike", "Shape", "Size")
_CANCELLING = ("BitwiseXor", "Div", "Mod", "Sub", "Xor")
_NORMALISING = ("Hardmax", "LogSoftmax", "Softmax")


def fixed_outputs(graph: GraphProto) -> tuple[int, ...]:
    index = Index.of(graph)

    def has_elements(name: str) -> bool:
        return math.prod(index.shapes.get(name, ())) > 0

    varying = {value.name for value in graph.input if has_elements(value.name)}
    for node in graph.node:
        if varying & names_read(node) and not _ignores_values(node, index):
            varying.update(filter(has_elements, node.output))
    return tuple(at for at, value in enumerate(graph.output) if value.name not in varying)


def _ignores_values(node: NodeProto, index: Index) -> bool:
    if node.op_type in _CANCELLING:
        return len(set(node.input)) == 1
    if node.op_type == "Mul":  # How exporters write zeros_like. A tensor of zeros is dead weights.
        factors = (index.constant(name) for name in node.input)
        return any(each is not None and each.size == 1 and not each.any() for each in factors)
    if node.op_type in _NORMALISING:
        shape, axis = index.shapes.get(node.input[0], ()), attribute(node, "axis", -1)
        return isinstance(axis, int) and -len(shape) <= axis < len(shape) and shape[axis] == 1
    return node.op_type in _READING_ONLY_A_SHAPE
