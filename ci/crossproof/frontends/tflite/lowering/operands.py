"""What every lowering uses: its result, and checked access to an operator's parts.

The kernels trust their parameters, so every shape that they rely on is checked here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crossproof.frontends.tflite.graph import Operator, Tensor
from crossproof.tensors.spec import Array

Params = Mapping[str, Any]
"""A struct's members. An ndarray or Structs stands for a pointer, and a list for an array."""

_SUFFIXES = {"int8": "s8", "int16": "s16", "int32": "s32", "float32": "f32"}
USUAL = ("int8", "int16", "float32")


class Inconsistent(Exception):
    """The operator contradicts itself, so the file is corrupt."""


class NoKernel(Exception):
    """The operator may be sound, but no built-in kernel takes this form of it."""


@dataclass(frozen=True)
class Structs:
    type_name: str
    rows: Sequence[Params]


@dataclass(frozen=True)
class KernelCall:
    """All of its names are as in tflite_kernel.h, less the prefix."""

    kernel: str
    params_type: str = ""
    params: Params = field(default_factory=dict)
    input_count: int = 0
    """How many inputs the kernel looks at, of which the last may be absent from the file."""
    is_reshape: bool = False
    """Whether the output can simply share the first input's memory."""
    warning: str = ""


def require(condition: object, what: str) -> None:
    if not condition:
        raise Inconsistent(what)


def operand(operator: Operator, index: int, rank: int | None = None) -> Tensor:
    if (tensor := optional(operator, index)) is None:
        raise Inconsistent(f"it has no input {index}")
    require(rank in (None, len(tensor.shape)), f"its input {index} is {tensor}, not of rank {rank}")
    return tensor


def optional(operator: Operator, index: int) -> Tensor | None:
    return operator.inputs[index] if index < len(operator.inputs) else None


def result(operator: Operator, shape: Sequence[int] | None = None, dtype: str = "") -> Tensor:
    require(len(operator.outputs) == 1, "it should have one output")
    output = operator.outputs[0]
    if shape is not None:
        require_shape(output, shape, "output")
    if dtype:
        require_types(operator, (output, dtype))
    return output


def require_shape(tensor: Tensor, shape: Sequence[int], role: str) -> None:
    """Axes of one element do not move any other, and exporters disagree about them."""
    agrees = [n for n in tensor.shape if n != 1] == [n for n in shape if n != 1]
    require(agrees, f"its {role} is {tensor}, and should have the shape {list(shape)}")


def require_types(operator: Operator, *pairs: tuple[Tensor | None, str]) -> None:
    if any(tensor and tensor.dtype != dtype for tensor, dtype in pairs):
        raise _other_types(operator)


def typed(operator: Operator, name: str, tensor: Tensor, dtypes: Sequence[str] = USUAL) -> str:
    """The kernel for this tensor's type."""
    if tensor.dtype not in dtypes:
        raise _other_types(operator)
    return f"{name}_{_SUFFIXES[tensor.dtype]}"


def _other_types(operator: Operator) -> NoKernel:
    given, made = (
        " and ".join(dict.fromkeys(each.dtype for each in tensors))
        for tensors in (operator.given, operator.outputs)
    )
    return NoKernel(f"from {given} to {made}")


def constant(operator: Operator, index: int) -> Array:
    if (data := operand(operator, index).data) is None:
        raise NoKernel(f"whose input {index} is computed, and not a constant")
    return data


def integers(operator: Operator, index: int, count: int | None = None) -> list[int]:
    data = constant(operator, index)
    require(data.dtype.kind == "i", f"its input {index} should hold integers")
    require(count in (None, data.size), f"its input {index} should hold {count} integers")
    return [int(each) for each in data.flat]


def option(operator: Operator, name: str, default: Any = 0) -> Any:
    value = operator.options.get(name, default)
    require(not isinstance(value, float) or np.isfinite(value), f"its {name} is {value}")
    return value


def axis_in(rank: int, axis: int) -> int:
    require(-rank <= axis < rank, f"its axis is {axis}, in a tensor of rank {rank}")
    return axis % rank
