"""Small questions about ONNX graphs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from crossproof.tensors.spec import DTYPE_CODES, Array

DTYPE_NAMES = {code: name for name, code in DTYPE_CODES.items()}

REARRANGING = frozenset(
    {
        "DepthToSpace",
        "Expand",
        "Flatten",
        "Gather",
        "GatherElements",
        "GatherND",
        "Identity",
        "Reshape",
        "Slice",
        "SpaceToDepth",
        "Split",
        "Squeeze",
        "Tile",
        "Transpose",
        "Unsqueeze",
    }
)
"""Operators whose outputs hold nothing but elements of their first input."""

Shape = tuple[int, ...]


def subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    for item in node.attribute:
        if item.HasField("g"):
            yield item.g
        yield from item.graphs


def all_graphs(graph: GraphProto) -> Iterator[GraphProto]:
    yield graph
    for node in graph.node:
        for inner in subgraphs(node):
            yield from all_graphs(inner)


def with_nested(node: NodeProto) -> Iterator[NodeProto]:
    yield node
    for inner in subgraphs(node):
        for child in inner.node:
            yield from with_nested(child)


def all_nodes(model: onnx.ModelProto) -> Iterator[NodeProto]:
    """Those of its functions too, at any depth."""
    tops = [*model.graph.node, *(node for function in model.functions for node in function.node)]
    return (node for top in tops for node in with_nested(top))


def all_tensors(model: onnx.ModelProto) -> Iterator[TensorProto]:
    """Every stored tensor: initializers and attributes, at any depth."""
    yield from model.graph.initializer
    for node in all_nodes(model):
        for inner in subgraphs(node):
            yield from inner.initializer
        for item in node.attribute:
            if item.HasField("t"):
                yield item.t
            yield from item.tensors


def names_read(node: NodeProto) -> set[str]:
    """A node's inputs, and whatever its subgraphs take from outside themselves."""
    names = set(node.input)
    for inner in subgraphs(node):
        used = {value.name for value in inner.output}.union(*map(names_read, inner.node))
        names |= used - names_defined(inner)
    return names - {""}


def names_defined(graph: GraphProto) -> set[str]:
    return {
        *(value.name for value in graph.input),
        *(tensor.name for tensor in graph.initializer),
        *(tensor.values.name for tensor in graph.sparse_initializer),
        *(name for node in graph.node for name in node.output),
    }


def all_names(graph: GraphProto) -> set[str]:
    """Those defined in it and in its subgraphs."""
    return set().union(*map(names_defined, all_graphs(graph)))


def fresh_name(wanted: str, taken: set[str]) -> str:
    """A name that is not in `taken`, and is added to it."""
    while wanted in taken:
        wanted += "_"
    taken.add(wanted)
    return wanted


def true_inputs(graph: GraphProto) -> list[ValueInfoProto]:
    """Old exporters list the weights as inputs too."""
    weights = {tensor.name for tensor in graph.initializer}
    return [value for value in graph.input if value.name not in weights]


def replace(field: Any, items: Iterable[Any]) -> None:
    """Set a repeated field, perhaps from its own items."""
    kept = list(items)
    del field[:]
    field.extend(kept)


def attribute(node: NodeProto, name: str, default: Any = None) -> Any:
    found = (helper.get_attribute_value(item) for item in node.attribute if item.name == name)
    return next(found, default)


def input_at(node: NodeProto, position: int) -> str:
    """Empty if it is left out."""
    return node.input[position] if position < len(node.input) else ""


def static_shape(value: ValueInfoProto) -> Shape | None:
    tensor = value.type.tensor_type
    # Zero is also what a size that is not set reads as.
    sizes = [dim.dim_value or (0 if dim.HasField("dim_value") else -1) for dim in tensor.shape.dim]
    return tuple(sizes) if tensor.HasField("shape") and min(sizes, default=0) >= 0 else None


def describe_node(node: NodeProto, index: int) -> str:
    return f"node {index} '{node.name}'" if node.name else f"node {index}"


@dataclass(frozen=True)
class Index:
    """What is known of a graph's tensors, by name. It does not look into subgraphs."""

    producers: dict[str, NodeProto]
    stored: dict[str, TensorProto]
    shapes: dict[str, Shape]
    types: dict[str, int]

    @classmethod
    def of(cls, graph: GraphProto) -> "Index":
        producers = {name: node for node in graph.node for name in node.output if name}
        index = cls(producers, {tensor.name: tensor for tensor in graph.initializer}, {}, {})
        for node in graph.node:
            if node.op_type == "Constant" and (tensor := _constant_tensor(node)):
                index.stored[node.output[0]] = tensor
        for value in (*graph.input, *graph.value_info, *graph.output):
            if value.type.tensor_type.elem_type:
                index.types[value.name] = value.type.tensor_type.elem_type
            if (shape := static_shape(value)) is not None:
                index.shapes[value.name] = shape
        for name, tensor in index.stored.items():
            index.types[name], index.shapes[name] = tensor.data_type, tuple(tensor.dims)
        return index

    def dtype(self, name: str) -> str:
        """Empty unless it is known and plain."""
        return DTYPE_NAMES.get(self.types.get(name, 0), "")

    def constant(self, name: str) -> Array | None:
        return numpy_helper.to_array(self.stored[name]) if name in self.stored else None


def _constant_tensor(node: NodeProto) -> TensorProto | None:
    for item in node.attribute:
        if item.HasField("t"):
            tensor: TensorProto = item.t
            return tensor
        if item.name.startswith(("value_int", "value_float")):
            dtype = np.int64 if "int" in item.name else np.float32
            return numpy_helper.from_array(np.array(helper.get_attribute_value(item), dtype))
    return None
