"""Gives each node and each value a name of its own.

ONNX lets nodes share a name, and subgraphs share the names of their values. ONNX Runtime refuses
the first. The generator merges subgraphs into one, and names new values after nodes.
"""

from collections import Counter
from collections.abc import Callable, Mapping

import onnx
from onnx import GraphProto

from crossproof.frontends.onnx.graphs import (
    all_graphs,
    all_names,
    all_nodes,
    fresh_name,
    names_defined,
    replace,
    subgraphs,
)


def separate_node_names(model: onnx.ModelProto) -> None:
    nodes = [node for node in all_nodes(model) if node.name]
    taken, seen = {node.name for node in nodes}, Counter[str]()
    for node in nodes:
        seen[node.name] += 1
        if seen[node.name] > 1:
            node.name = fresh_name(f"{node.name}_{seen[node.name]}", taken)


def separate_value_names(graph: GraphProto) -> None:
    """The outermost graph keeps its names."""
    taken = all_names(graph)
    seen = names_defined(graph)

    def visit(outer: GraphProto) -> None:
        for inner in (each for node in outer.node for each in subgraphs(node)):
            own = names_defined(inner) - {""}
            repeated = sorted(own & seen)
            rename_values(inner, {n: fresh_name(f"{n}_{len(taken)}", taken) for n in repeated})
            seen.update(names_defined(inner))
            visit(inner)

    visit(graph)


def rename_values(graph: GraphProto, names: Mapping[str, str]) -> None:
    """In its subgraphs too."""
    if names:
        rename_each(graph, lambda name: names.get(name, name))


def rename_each(graph: GraphProto, new: Callable[[str], str]) -> None:
    for scope in all_graphs(graph):
        for value in (*scope.input, *scope.output, *scope.value_info):
            value.name = new(value.name)
        for tensor in scope.initializer:
            tensor.name = new(tensor.name)
        for node in scope.node:
            replace(node.input, map(new, node.input))
            replace(node.output, map(new, node.output))
