"""Finds the shapes that depend on the values of the inputs, which generated C cannot follow."""

from collections.abc import Iterator

from onnx import GraphProto, NodeProto

from crossproof.frontends.onnx.graphs import input_at, names_read

SIZED_BY_DATA = {"Compress": (1,), "NonMaxSuppression": (0, 1), "NonZero": (0,), "Unique": (0,)}
# By operator, the positions of the inputs whose values set the shape of its result.
_SHAPE_INPUTS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("BlackmanWindow", "ConstantOfShape", "HammingWindow", "HannWindow"), (0,)),
    **dict.fromkeys(("AffineGrid", "CenterCropPad", "Expand", "OneHot", "Reshape"), (1,)),
    **dict.fromkeys(("Split", "Squeeze", "Tile", "TopK", "Unsqueeze", "Upsample"), (1,)),
    "Col2Im": (1, 2),
    "DFT": (1, 2),
    "MaxUnpool": (2,),
    "MelWeightMatrix": (0, 1),
    "Pad": (1, 3),
    "Range": (0, 1, 2),
    "Resize": (2, 3),
    "Slice": (1, 2, 3, 4),
    "STFT": (1, 3),
}


def shape_operands(node: NodeProto) -> tuple[int, ...]:
    """The positions of the inputs that say what shape to give, and are not the node's data."""
    if node.op_type in SIZED_BY_DATA:
        return ()
    return (1,) if node.op_type.startswith("Reduce") else _SHAPE_INPUTS.get(node.op_type, ())


def data_dependent_nodes(graph: GraphProto) -> Iterator[tuple[NodeProto, str]]:
    """Each node whose result has such a shape, and an input of the model that it depends on."""
    source = {value.name: value.name for value in graph.input}
    for node in graph.node:
        positions = SIZED_BY_DATA.get(node.op_type) or shape_operands(node)
        if deciding := {input_at(node, position) for position in positions} & source.keys():
            yield node, source[min(deciding)]
        read = names_read(node) if node.op_type not in ("Shape", "Size") else set()
        if node.op_type == "CastLike":
            read = {node.input[0]}
        if varying := read & source.keys():
            source.update((name, source[min(varying)]) for name in node.output if name)


def unsteady_shapes(graph: GraphProto, unknown: set[str]) -> dict[str, tuple[str, str]]:
    """Those of the `unknown` shapes that may vary, each with the operator and input to blame."""
    blame = {
        name: (node.op_type, source)
        for node, source in data_dependent_nodes(graph)
        for name in node.output
        if name in unknown
    }
    for node in graph.node:
        if varying := names_read(node) & blame.keys():
            for name in sorted(unknown.intersection(node.output)):
                blame.setdefault(name, blame[min(varying)])
    return blame
