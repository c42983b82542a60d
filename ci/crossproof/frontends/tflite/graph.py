"""A .tflite model, as it is once read and found to hold together."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from crossproof.tensors.spec import DTYPE_CODES, Array, describe, numpy_dtype


@dataclass(frozen=True, eq=False)
class Tensor:
    number: int
    name: str
    dtype: str
    """NumPy's name, or else the schema's in lower case, such as `resource`."""
    shape: tuple[int, ...]
    scales: tuple[float, ...] = ()
    zero_points: tuple[int, ...] = ()
    data: Array | None = None
    is_variable: bool = False

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def size(self) -> int:
        """In bytes."""
        return self.count * numpy_dtype(self.dtype).itemsize

    @property
    def is_plain(self) -> bool:
        """Whether it is an array of numbers that the harness has a type for."""
        return self.dtype in DTYPE_CODES

    @property
    def scale(self) -> float:
        return self.scales[0] if self.scales else 0.0

    @property
    def zero_point(self) -> int:
        return self.zero_points[0] if self.zero_points else 0

    def __str__(self) -> str:
        return describe(self.dtype, self.shape)


@dataclass(frozen=True, eq=False)
class Operator:
    number: int
    name: str
    """Such as CONV_2D, or a custom operator's own."""
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    """By the schema's names, in camel case. Empty where the file has none."""
    is_custom: bool = False

    @property
    def given(self) -> list[Tensor]:
        return [each for each in self.inputs if each]


def traced_by(operator: Operator) -> list[Tensor]:
    """Its outputs, then the variable tensors that it updates. A resource variable has no number."""
    if operator.name == "ASSIGN_VARIABLE":
        return []
    updates = operator.name in ("SVDF", "UNIDIRECTIONAL_SEQUENCE_LSTM")
    return [*operator.outputs, *(each for each in operator.given if updates and each.is_variable)]


@dataclass(frozen=True)
class Subgraph:
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    operators: tuple[Operator, ...]


@dataclass(frozen=True)
class TfliteModel:
    subgraphs: tuple[Subgraph, ...]
    """The first is the one that runs."""
    aliases: Mapping[Tensor, str]
    """The names that the model's signature gives to inputs and outputs."""
