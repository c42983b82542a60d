"""Numbers a model's intermediate tensors, alike for the generated C and for the reference."""

from onnx import GraphProto

from crossproof.frontends.onnx.graphs import REARRANGING, Index, names_read, with_nested
from crossproof.tensors.layers import Layer, Network


def tensor_numbers(graph: GraphProto) -> dict[str, int]:
    """Each node's results, in the order of the file."""
    computing = (node for node in graph.node if node.op_type != "Constant")
    names = [name for node in computing for name in node.output if name]
    return {name: number for number, name in enumerate(names)}


def network_of(graph: GraphProto) -> Network:
    numbers = tensor_numbers(graph)
    layers = (
        Layer(
            number=index,
            operator=_text(node.op_type),
            name=_text(node.name or next(iter(node.output), "")),
            reads=tuple(sorted(numbers[name] for name in names_read(node) if name in numbers)),
            writes=tuple(numbers[name] for name in node.output if name in numbers),
        )
        for index, node in enumerate(graph.node)
        if node.op_type != "Constant"
    )
    outputs = tuple(numbers.get(value.name) for value in graph.output)
    inner = {each.op_type for node in graph.node for each in with_nested(node) if each is not node}
    return Network(
        layers=tuple(layers), outputs=outputs, inner_operators=tuple(sorted(map(_text, inner)))
    )


def rounds_to_float32(graph: GraphProto) -> bool:
    """Its types must have been inferred."""
    index = Index.of(graph)
    computing = (
        node for node in graph.node if node.op_type not in (*REARRANGING, "Cast", "Constant")
    )
    return any(index.dtype(name) == "float32" for node in computing for name in node.output)


def _text(name: str | bytes) -> str:
    """Protobuf gives bytes for a name that is not UTF-8. Converters can make very long ones."""
    return (name.decode(errors="replace") if isinstance(name, bytes) else name)[:120]
