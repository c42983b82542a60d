"""Numbers a model's intermediate tensors, alike for the generated C and for the reference."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from onnx import GraphProto

from crossproof.frontends.onnx.graphs import REARRANGING, Index, names_read, with_nested
from crossproof.frontends.onnx.qdq.groups import Group
from crossproof.frontends.onnx.structure import layer_of
from crossproof.tensors.layers import ArenaPlan, Layer, Network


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


def with_integer_layers(
    network: Network, source: GraphProto, lowered: GraphProto, groups: Sequence[Group]
) -> Network:
    """Each group is one layer, with its main node's number. `lowered` is flattened."""
    numbers, integer = tensor_numbers(source), {each.layer for each in groups}
    nodes = defaultdict(list)
    for node in lowered.node:
        nodes[layer_of(node.name)].append(node)

    def in_integers(layer: Layer) -> Layer:
        read = {name for node in nodes[layer.number] for name in node.input}
        written = {name for node in nodes[layer.number] for name in node.output}
        reads, writes = (
            sorted(numbers[n] for n in each & numbers.keys()) for each in (read, written)
        )
        update = {"reads": tuple(reads), "writes": tuple(writes), "is_exact": True}
        return layer.model_copy(update=update | {"note": "in integers"})

    kept = (each for each in network.layers if each.number in nodes)
    layers = (in_integers(each) if each.number in integer else each for each in kept)
    return network.model_copy(update={"layers": tuple(layers)})


def without_tensors(network: Network, source: GraphProto, names: Set[str]) -> Network:
    """These have become constants, which no layer writes or inherits an error from."""
    gone = {number for name, number in tensor_numbers(source).items() if name in names}
    layers = (
        each.model_copy(update={"reads": tuple(n for n in each.reads if n not in gone)})
        for each in network.layers
        if not (each.writes and gone.issuperset(each.writes))
    )
    return network.model_copy(update={"layers": tuple(layers)})


def with_memory(
    network: Network, arena: ArenaPlan, code: str, old_names: Mapping[str, str]
) -> Network:
    """With the model's own names for what `code` puts in the arena and in flash."""

    by_number = {new.partition("_")[0]: name for new, name in old_names.items()}

    def old(name: str) -> str:
        found = re.search(r"(?<![a-z])t\d+(?=_|$)", name)
        return _text(by_number.get(found[0], name) if found else name)

    tensors = tuple(each.model_copy(update={"name": old(each.name)}) for each in arena.tensors)
    symbols = {
        name + suffix: old(name)
        for name, suffix in re.findall(r"\b(weight\d+_\w*?)(_stored)?(?:\[| = \{)", code)
    }
    titles = {each.number: f"{each.name} ({each.operator})" for each in network.layers}
    for function in re.findall(r"\bvoid (node\d+_layer\d+_\w*)", code):
        symbols[function] = titles.get(layer_of(function) or 0, function)
    plan = arena.model_copy(update={"tensors": tensors}) if tensors else None
    return network.model_copy(update={"arena": plan, "symbols": symbols})


def rounds_to_float32(graph: GraphProto) -> bool:
    """Its types must have been inferred."""
    index = Index.of(graph)
    computing = (
        node for node in graph.node if node.op_type not in (*REARRANGING, "Cast", "Constant")
    )
    return any(index.dtype(name) == "float32" for node in computing for name in node.output)


def _text(name: str | bytes) -> str:
    """Protobuf gives bytes for a name that is not UTF-8. Converters join fused ones with `;`."""
    text = name.decode(errors="replace") if isinstance(name, bytes) else name
    return (text.partition(";")[0] or text)[:120]
