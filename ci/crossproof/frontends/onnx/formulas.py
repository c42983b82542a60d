"""Writes standard nodes in the place of one that the generator lacks."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from crossproof.frontends.onnx.graphs import attribute, fresh_name
from crossproof.frontends.serve import Unsupported
from crossproof.tensors.spec import Array

OPSET = 13
"""The oldest that these nodes are valid in."""
_TRANSFORMS = {"NONE": "Identity", "SOFTMAX": "Softmax", "LOGISTIC": "Sigmoid"}


class Formula:
    """Values are names. An array in a value's place becomes a constant."""

    def __init__(self, node: NodeProto, taken: set[str]) -> None:
        self.original = node
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken = taken

    def __call__(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result = self._fresh()
        # The name carries the layer's number.
        self.nodes.append(
            helper.make_node(operator, names, [result], self.original.name, **attributes)
        )
        return result

    def constant(self, array: Array) -> str:
        self.constants.append(numpy_helper.from_array(array, self._fresh()))
        return self.constants[-1].name

    def _fresh(self) -> str:
        count = len(self.nodes) + len(self.constants)
        return fresh_name(f"{self.original.output[0]}_{count}", self._taken)

    def finish(self, *results: str) -> None:
        for name, result in zip(self.original.output, results, strict=True):
            self.nodes.append(helper.make_node("Identity", [result], [name], self.original.name))

    def floats(self, name: str, *default: float) -> Array:
        return np.array(attribute(self.original, name) or default, np.float32)

    def integers(self, name: str, *default: int) -> Array:
        return np.array(attribute(self.original, name) or default, np.int64)

    def word(self, name: str, default: str) -> str:
        return str(attribute(self.original, name, default.encode()), errors="replace")

    def refusal(self, form: str) -> Unsupported:
        return Unsupported(f"unsupported form of {self.original.op_type}: {form}")

    def transformed(self, scores: str) -> str:
        if (name := self.word("post_transform", "NONE")) not in _TRANSFORMS:
            raise self.refusal(f"post_transform {name}")
        return self(_TRANSFORMS[name], scores)

    def given(self) -> str:
        return self("Cast", self.original.input[0], to=TensorProto.FLOAT)

    def rows(self) -> str:
        """The input as a matrix, even if it is one row."""
        return self("Flatten", self.given(), axis=-1)


def ints(*values: int) -> Array:
    return np.array(values, np.int64)
