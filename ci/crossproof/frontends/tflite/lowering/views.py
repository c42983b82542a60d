"""Copies between parts of tensors, which are described by slicing NumPy arrays of no memory."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crossproof.frontends.tflite.graph import Operator, Tensor
from crossproof.frontends.tflite.lowering.operands import (
    KernelCall,
    Params,
    Structs,
    operand,
    require,
    result,
)
from crossproof.frontends.tflite.lowering.walks import Axis, merged, walk
from crossproof.tensors.spec import Array, numpy_dtype


@dataclass(frozen=True)
class View:
    """Some of a tensor's elements, in some order."""

    index: int
    """Among the operator's inputs, or among its outputs."""
    array: Array
    """It has the right address and strides, and is never read."""
    origin: int

    @staticmethod
    def of(tensors: Sequence[Tensor | None], index: int = 0) -> "View":
        tensor = tensors[index]
        assert tensor
        array = np.empty(tensor.shape, numpy_dtype(tensor.dtype))  # Its pages are never touched.
        return View(index, array, array.ctypes.data)

    def __getitem__(self, key: Any) -> "View":
        return replace(self, array=self.array[(*key, ...)])

    def reshaped(self, *shape: int) -> "View":
        """Only for a view of a whole tensor."""
        require(
            min(shape, default=1) > 0 and math.prod(shape) == self.array.size,
            "its shapes do not agree",
        )
        return replace(self, array=self.array.reshape(shape))

    def transposed(self, *axes: int) -> "View":
        return replace(self, array=self.array.transpose(axes))

    @property
    def start(self) -> int:
        return self.array.ctypes.data - self.origin


def ends_of(operator: Operator) -> tuple[View, View]:
    """All of its first input, and all of its one output."""
    return View.of([operand(operator, 0)]), View.of([result(operator)])


def moves(
    pairs: Iterable[tuple[View, View]], *, axis: int = 0, fill: Array | None = None
) -> KernelCall:
    """A tflite_move that copies the first of each pair to the second."""
    copies = [_copy(*pair) for pair in pairs if pair[0].array.size or pair[1].array.size]
    params = {"axis": axis, "copy_count": len(copies), "copies": Structs("copy", copies)}
    if fill is not None:
        pattern = np.frombuffer(fill.tobytes(), np.uint8)
        pattern = pattern[:1] if (pattern == pattern[0]).all() else pattern
        params |= {"fill": pattern, "fill_size": pattern.size}
    return KernelCall("move", "move_params", params)


def _copy(source: View, target: View) -> Params:
    given, made = source.array.squeeze(), target.array.squeeze()
    require(given.dtype == made.dtype, f"it would turn {given.dtype} into {made.dtype}")
    require(given.shape == made.shape, f"it would put {list(given.shape)} into {list(made.shape)}")
    every_byte = Axis(given.itemsize, 1, 1)
    axes = merged([*map(Axis, given.shape, given.strides, made.strides), every_byte])
    size = axes.pop().extent if axes and axes[-1][1:] == (1, 1) else 1
    return {
        "input": source.index,
        "output": target.index,
        "input_start": source.start,
        "output_start": target.start,
        "size": size,
        "walk": walk(axes),
    }
