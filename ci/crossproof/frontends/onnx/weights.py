"""Rearranges weights ahead of time, as a converter does, so that no copy of one takes RAM."""

import math

import onnx
from onnx import helper, numpy_helper

from crossproof.frontends.onnx.graphs import REARRANGING, Index, replace
from crossproof.frontends.onnx.structure import prune

# These are exact. The two left out would trade a little RAM for much flash.
_MOVING = (REARRANGING | {"Concat"}) - {"Expand", "Tile"}
_WORTHWHILE_ELEMENTS = 256


def fold_moved_weights(model: onnx.ModelProto) -> set[str]:
    """Returns the tensors that are no longer computed. The graph is flattened."""
    graph, index = model.graph, Index.of(model.graph)
    outputs, moves, made = {value.name for value in graph.output}, [], set[str]()
    for node in graph.node:
        is_constant = all(not name or name in index.stored or name in made for name in node.input)
        is_plain = all(index.dtype(name) and name in index.shapes for name in node.output)
        if node.op_type in _MOVING and is_constant and is_plain and outputs.isdisjoint(node.output):
            moves.append(node)
            made.update(node.output)
    if all(math.prod(index.shapes[name]) < _WORTHWHILE_ELEMENTS for name in made):
        return set()

    # Most models never get here, and need not wait for the import.
    from crossproof.frontends.onnx.session import RuntimeRefusal, Session

    given = {name for node in moves for name in node.input if name} - made
    stored = [numpy_helper.from_array(numpy_helper.to_array(index.stored[n]), n) for n in given]
    names = sorted(made)
    values = [onnx.ValueInfoProto(name=name) for name in names]
    alone = helper.make_graph(moves, "weights", [], values, stored)
    try:
        arrays = Session(helper.make_model(alone, opset_imports=model.opset_import)).run({}, names)
    except RuntimeRefusal:
        return set()
    for name, array in zip(names, arrays, strict=True):
        assert array is not None, "its type is plain"
        graph.initializer.append(numpy_helper.from_array(array, name))
    replace(graph.node, (node for node in graph.node if made.isdisjoint(node.output)))
    replace(graph.value_info, (value for value in graph.value_info if value.name not in made))
    prune(graph)
    return made
