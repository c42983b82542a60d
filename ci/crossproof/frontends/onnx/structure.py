"""Puts a graph into the plain form that the generator handles, and keeps track of its layers.

A layer is a node's index in the model's file. It travels in the node's name, which is all that
survives the generator's own rewriting.
"""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Sequence

import onnx
from onnx import GraphProto, NodeProto, helper, inliner

from crossproof.base.errors import UsageError
from crossproof.frontends.onnx.graphs import (
    Index,
    all_names,
    fresh_name,
    names_defined,
    names_read,
    replace,
    true_inputs,
    with_nested,
)
from crossproof.frontends.onnx.loading import EXPORT_AGAIN
from crossproof.frontends.onnx.names import rename_each, separate_value_names

OWN_KERNEL = "CrossproofKernel"
"""An operator whose C is in its attribute `statement`. No model may use it."""

_LAYER = re.compile(r"layer(\d+)_")


def layer_of(node_name: str) -> int | None:
    found = _LAYER.search(node_name)
    return int(found[1]) if found else None


def flatten(source: onnx.ModelProto) -> onnx.ModelProto:
    """A copy with its functions inlined, and only the nodes that matter, in running order."""
    model = onnx.ModelProto()
    model.CopyFrom(inliner.inline_local_functions(source) if source.functions else source)
    graph = model.graph
    layers = {name: i for i, node in enumerate(source.graph.node) for name in node.output if name}
    layer = 0
    # A function's inner nodes come before the one that gives its result.
    for top in reversed(graph.node):
        layer = next((layers[name] for name in top.output if name in layers), layer)
        for node in with_nested(top):
            node.name = f"layer{layer}_{_identifier(node.op_type)}"
            if node.domain == "ai.onnx":
                node.domain = ""
    separate_value_names(graph)
    replace(graph.input, true_inputs(graph))
    # Before version 4, a weight that is not also an input is ignored.
    model.ir_version = max(model.ir_version, 4)
    replace(graph.node, _in_running_order(graph.node))
    prune(graph)
    return model


def store_empty_results(graph: GraphProto) -> None:
    """Make constants of them. The generator broadcasts a length of 0 to 1, and reads past it."""
    index = Index.of(graph)
    for node in graph.node:
        name = node.output[0] if len(node.output) == 1 else ""
        if name not in index.stored and index.dtype(name) and 0 in index.shapes.get(name, ()):
            empty = helper.make_tensor("", index.types[name], index.shapes[name], [])
            node.CopyFrom(helper.make_node("Constant", [], [name], node.name, value=empty))


def isolate_outputs(graph: GraphProto) -> None:
    """Leave each output as a node's own result, and drop those with no elements to write."""
    index = Index.of(graph)
    taken = all_names(graph)
    claimed = set()
    replace(graph.output, (out for out in graph.output if math.prod(index.shapes[out.name])))
    for output in graph.output:
        name = output.name
        if name in claimed or name in index.stored or name not in index.producers:
            output.name = fresh_name(f"{name}_copy", taken)
            graph.node.append(helper.make_node("Identity", [name], [output.name]))
        claimed.add(name)
    prune(graph)


def rename_for_c(graph: GraphProto) -> dict[str, str]:
    """Names such as `int` or `expf` would reach the C as they are. Returns the old by the new."""
    names = {"": ""}
    rename_each(graph, lambda name: names.setdefault(name, f"t{len(names)}_{_identifier(name)}"))
    return {renamed: name for name, renamed in names.items()}


def _identifier(name: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", name))[-32:]


def _in_running_order(nodes: Sequence[NodeProto]) -> list[NodeProto]:
    """The file's own order wherever that works."""
    computed = {name for node in nodes for name in node.output}
    waiting = [names_read(node) & computed for node in nodes]
    readers = defaultdict(list)
    for position, names in enumerate(waiting):
        for name in names:
            readers[name].append(position)
    ready = [position for position, names in enumerate(waiting) if not names]
    ordered = []
    while ready:
        node = nodes[heapq.heappop(ready)]
        ordered.append(node)
        for name in node.output:
            for position in readers.pop(name, ()):
                waiting[position].remove(name)
                if not waiting[position]:
                    heapq.heappush(ready, position)
    if len(ordered) < len(nodes):
        stuck = min(set().union(*waiting))
        raise UsageError(f"its graph has a cycle, so '{stuck}' is never computed.", EXPORT_AGAIN)
    return ordered


def prune(graph: GraphProto) -> None:
    needed = {value.name for value in graph.output}
    kept = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            kept.append(node)
            needed |= names_read(node)
    replace(graph.node, reversed(kept))
    if any(tensor.name not in needed for tensor in graph.initializer):
        replace(graph.initializer, (item for item in graph.initializer if item.name in needed))
    defined = names_defined(graph)
    replace(graph.value_info, (value for value in graph.value_info if value.name in defined))
