"""Finds the groups of a graph that have an integer operator, from each QuantizeLinear backwards."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import onnx
from onnx import NodeProto

from crossproof.frontends.onnx.graphs import Index, attribute, input_at, names_read
from crossproof.frontends.onnx.qdq import elementwise, products, reductions
from crossproof.frontends.onnx.qdq.builder import IntegerOperator
from crossproof.frontends.onnx.qdq.elementwise import ELEMENTWISE
from crossproof.frontends.onnx.qdq.movement import MOVING, movement
from crossproof.frontends.onnx.qdq.operands import (
    BYTE_TYPES,
    Operand,
    StaysInFloat,
    bytes_behind,
    quantised_side,
    require,
)

_BY_OPERATOR = {
    "Add": elementwise.binary,
    "AveragePool": reductions.average_pool,
    "Conv": products.conv,
    "Gemm": products.matmul,
    "GlobalAveragePool": reductions.reduction,
    "MatMul": products.matmul,
    "Mul": elementwise.binary,
    "ReduceMean": reductions.reduction,
    "ReduceSum": reductions.reduction,
    "Sub": elementwise.binary,
}
_MAX_TABLE_DEPTH = 10


@dataclass(frozen=True)
class Group:
    layer: int
    """The position of its main node in the file."""
    result: str
    operator: IntegerOperator


def has_groups(model: onnx.ModelProto) -> bool:
    return {"QuantizeLinear", "DequantizeLinear"} <= {node.op_type for node in model.graph.node}


def find_groups(source: onnx.ModelProto, resolved: Index) -> list[Group]:
    """`resolved` gives the types and shapes. The nodes are those of the file."""
    if not has_groups(source):
        return []
    finder, groups = _Finder(source, resolved), []
    for node in source.graph.node:
        if node.op_type == "QuantizeLinear":
            with suppress(StaysInFloat):
                groups.append(finder.group_ending_in(node))
    return groups


class _Finder:
    def __init__(self, model: onnx.ModelProto, resolved: Index) -> None:
        graph, own = model.graph, Index.of(model.graph)
        standard = ("", "ai.onnx")
        self._model = model
        self._opset = max(
            (o.version for o in model.opset_import if o.domain in standard), default=0
        )
        producers = {name: node for name, node in own.producers.items() if node.domain in standard}
        self._index = Index(producers, own.stored, resolved.shapes, resolved.types)
        self._positions = {name: at for at, node in enumerate(graph.node) for name in node.output}
        self._readers: dict[str, set[int]] = defaultdict(set)
        for at, node in enumerate(graph.node):
            for name in names_read(node):
                self._readers[name].add(at)
        for value in graph.output:
            self._readers[value.name].add(-1)

    def group_ending_in(self, quantise: NodeProto) -> Group:
        require(quantise.output[0] in self._index.producers)
        result, name = quantised_side(quantise, self._index), quantise.input[0]
        require(result.dtype in BYTE_TYPES and self._index.dtype(name) == "float32")
        node = self._index.producers.get(name)
        if node and node.op_type == "DequantizeLinear":
            x = bytes_behind(name, self._index)
            require(x.values is None)
            table = elementwise.table_of(elementwise.every_value(x), result)
            return Group(
                self._positions[result.name], result.name, elementwise.lookup(x, table, result)
            )
        with suppress(StaysInFloat):
            return self._table(name, result)
        node = self._inner(name)
        if node.op_type in ("Relu", "Clip"):
            name, result = node.input[0], result.clipped(*self._limits(node))
        main, operator = self._operator(name, result)
        return Group(self._positions[main], result.name, operator)

    def _inner(self, name: str) -> NodeProto:
        """What computes a float tensor that nothing outside the group reads."""
        require(name in self._index.producers and len(self._readers[name]) == 1)
        return self._index.producers[name]

    def _operator(self, name: str, result: Operand) -> tuple[str, IntegerOperator]:
        node, index = self._inner(name), self._index
        if node.op_type == "Add":
            for product, bias in (node.input, node.input[::-1]):
                if product in index.producers and index.producers[product].op_type == "MatMul":
                    return product, products.matmul(self._inner(product), index, result, bias)
        if node.op_type in MOVING:
            return name, movement(node, index, result, name, self._opset)
        if node.op_type == "Softmax":
            return name, reductions.softmax(node, index, result, self._opset)
        require(node.op_type in _BY_OPERATOR)
        return name, _BY_OPERATOR[node.op_type](node, index, result)

    def _limits(self, node: NodeProto) -> list[float]:
        if node.op_type == "Relu":
            return [0, math.inf]
        limits = [attribute(node, "min", -math.inf), attribute(node, "max", math.inf)]
        for at in range(2):
            if name := input_at(node, 1 + at):
                if (value := self._index.constant(name)) is None:
                    raise StaysInFloat
                limits[at] = value.item()
        return limits

    def _table(self, name: str, result: Operand) -> Group:
        nodes = {
            self._positions[each.output[0]]: each for each in self._elementwise_behind(name, 0)
        }
        inside = {*nodes, self._positions[result.name]}
        require(nodes and all(self._readers[each.output[0]] <= inside for each in nodes.values()))
        ordered = list(nodes.values())
        operator = elementwise.function_of_one(ordered, self._model, self._index, result)
        return Group(self._positions[name], result.name, operator)

    def _elementwise_behind(self, name: str, depth: int) -> Iterator[NodeProto]:
        """Each after those that it reads."""
        node = self._index.producers.get(name)
        if node and node.op_type in ELEMENTWISE:
            require(depth < _MAX_TABLE_DEPTH)
            for each in node.input:
                yield from self._elementwise_behind(each, depth + 1)
            yield node
