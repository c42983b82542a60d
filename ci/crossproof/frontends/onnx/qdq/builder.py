"""Writes the nodes that take a group's place, in the target's graph or in the reference's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from crossproof.frontends.onnx.graphs import Index, all_names, fresh_name
from crossproof.frontends.onnx.qdq.operands import Operand
from crossproof.frontends.onnx.structure import OWN_KERNEL
from crossproof.tensors.spec import DTYPE_CODES, Array


class NodeWriter:
    """Collects nodes for one graph. Its constants go straight into the graph."""

    def __init__(self, graph: GraphProto, *, for_target: bool) -> None:
        self.nodes: list[NodeProto] = []
        self.index = Index.of(graph)
        self._graph, self._for_target = graph, for_target
        self._taken = all_names(graph)
        self._constants: dict[str, str] = {}

    def fresh(self, wanted: str) -> str:
        return fresh_name(wanted, self._taken)

    def declare(self, operand: Operand) -> None:
        code = DTYPE_CODES[operand.dtype]
        self._graph.value_info.append(
            helper.make_tensor_value_info(operand.name, code, operand.shape)
        )

    def name_of(self, value: Operand | Array | str, label: str = "") -> str:
        if isinstance(value, str):
            return value
        if not isinstance(value, Operand):
            name = self.fresh(label or f"integer{len(self._taken)}")
            self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
            return name
        if value.values is None or value.name in self.index.stored:
            return value.name
        if value.name not in self._constants:
            self._constants[value.name] = self.name_of(value.values, value.name)
        return self._constants[value.name]

    def __call__(self, operator: str, *inputs: Operand | Array | str, **attributes: Any) -> str:
        """Adds a node, and gives the name of its result."""
        result = self.fresh(f"integer{len(self._taken)}")
        names = [self.name_of(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def operator(
        self,
        result: Operand,
        statement: str,
        inputs: Sequence[Operand | Array],
        definition: Callable[[], object],
        *,
        is_elementwise: bool = False,
    ) -> None:
        """`statement` is its C, and `definition` adds its standard operators."""
        if self._for_target:
            names = [self.name_of(each, f"{result.name} scaling") for each in inputs]
            self(OWN_KERNEL, *names, statement=statement, is_elementwise=int(is_elementwise))
        else:
            definition()
        self.nodes[-1].output[0] = result.name

    def counted_from_least(self, operand: Operand, to: int = TensorProto.UINT8) -> str:
        wide = self("Cast", operand, to=TensorProto.INT32)
        return self("Cast", self("Add", wide, np.array(operand.flip, np.int32)), to=to)

    def centred(self, operand: Operand) -> str:
        """As int64, less its zero point."""
        wide = self.counted_from_least(operand, TensorProto.INT64)
        return self("Sub", wide, np.array(operand.zero, np.int64))

    def reshaped(self, name: str, shape: Sequence[int]) -> str:
        return self("Reshape", name, np.array(shape, np.int64))

    def requantise(self, sums: str, channels: Array, result: Operand) -> None:
        """As `qdq_requantise`. Without its last axis, `channels` broadcasts to the sums."""
        bias, multiplier, shift, _ = np.moveaxis(channels.astype(np.int64), -1, 0)
        unit = np.asarray(np.int64(1) << shift)

        def floored(value: str) -> str:
            return self("Div", self("Sub", value, self("Mod", value, unit)), unit)

        product = self(
            "Mul", self("Add", self("Cast", sums, to=TensorProto.INT64), bias), multiplier
        )
        is_odd = self("Mod", floored(product), np.array(2, np.int64))
        rounded = floored(self("Add", self("Add", product, unit // 2 - 1), is_odd))
        # Every opset can clamp floats, and whatever the cast rounds is far outside the limits.
        value = self("Cast", rounded, to=TensorProto.FLOAT)
        low, high = (np.array(each - result.zero, np.float32) for each in result.limits)
        value = self("Min", self("Max", value, low), high)
        value = self("Add", value, np.array(result.zero - result.flip, np.float32))
        self.reshaped(self("Cast", value, to=DTYPE_CODES[result.dtype]), result.shape)


IntegerOperator = Callable[[NodeWriter], None]
"""Adds the nodes that compute a group's result."""


def kernel_call(name: str, input_count: int, *fields: object) -> str:
    """The C that calls `qdq_NAME`. Fields are numbers, or sequences of fields."""

    def braced(field: object) -> str:
        if isinstance(field, list | tuple):
            return f"{{{', '.join(map(braced, field))}}}"
        return str(field)

    inputs = "".join(f"in{index}, " for index in range(input_count))
    params = f"static const qdq_{name}_params params = {braced(fields)};"
    return f"{params}\n    qdq_{name}(&params, {inputs}out);"


def format_of(operand: Operand) -> tuple[int, int]:
    return operand.flip, operand.zero


def result_of(operand: Operand) -> tuple[object, ...]:
    return format_of(operand), *operand.limits
