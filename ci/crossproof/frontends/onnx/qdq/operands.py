"""The quantised tensors on either side of a group, and the fixed-point scaling between them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from onnx import NodeProto

from crossproof.frontends.onnx.graphs import Index, Shape, attribute, input_at
from crossproof.tensors.spec import Array

BYTE_TYPES = ("int8", "uint8")
# With a bias a sum has 33 bits, and its product with the multiplier must fit in 63.
_MULTIPLIER_BITS = 30
_MAX_SHIFT = 62


class StaysInFloat(Exception):
    """A group has no integer operator."""


def require(condition: object) -> None:
    if not condition:
        raise StaysInFloat


@dataclass(frozen=True)
class Operand:
    """A quantised tensor. Its integers count from the type's least, so int8 and uint8 are alike."""

    name: str
    dtype: str
    shape: Shape
    scales: Array
    zeros: Array
    axis: int
    """The one that they vary along, if there are several."""
    values: Array | None = None
    """Set for a constant."""
    limits: tuple[int, int] = (0, 255)

    @property
    def flip(self) -> int:
        return 128 * (self.dtype == "int8")

    @property
    def scale(self) -> float:
        require(len(set(self.scales)) == 1)
        return float(self.scales[0])

    @property
    def zero(self) -> int:
        require(len(set(self.zeros)) == 1)
        return int(self.zeros[0])

    def has_format_of(self, other: "Operand") -> bool:
        return (self.dtype, self.scale, self.zero) == (other.dtype, other.scale, other.zero)

    def along(self, axis: int) -> tuple[Array, Array]:
        """A scale and a zero point for each index of that axis."""
        if self.axis != axis % len(self.shape):
            return np.full(self.shape[axis], self.scale), np.full(self.shape[axis], self.zero)
        return np.resize(self.scales, self.shape[axis]), np.resize(self.zeros, self.shape[axis])

    def clipped(self, low: float, high: float) -> Self:
        with np.errstate(over="ignore"):
            ends = np.rint(np.array([low, high], np.float32) / np.float32(self.scale))
        require(low <= high)
        least, most = np.clip(ends + self.zero, 0, 255).astype(int).tolist()
        return replace(self, limits=(least, most))

    def real_values(self) -> Array:
        assert self.values is not None
        return (self.values.astype(np.float64) + self.flip - self.spread(self.zeros)) * (
            self.spread(self.scales)
        )

    def spread(self, by_channel: Array) -> Array:
        return by_channel.reshape([-1 if at == self.axis else 1 for at in range(len(self.shape))])


def quantised_side(node: NodeProto, index: Index) -> Operand:
    """The integers that a QuantizeLinear writes, or a DequantizeLinear reads."""
    name = node.output[0] if node.op_type == "QuantizeLinear" else node.input[0]
    scales = index.constant(node.input[1])
    zeros = index.constant(input_at(node, 2)) if input_at(node, 2) else np.zeros(1)
    shape, dtype = index.shapes.get(name), index.dtype(name)
    if scales is None or zeros is None or shape is None or 0 in shape:
        raise StaysInFloat
    require(scales.dtype == np.float32 and scales.ndim <= 1 and not attribute(node, "block_size"))
    require(dtype in (*BYTE_TYPES, "int32") and np.isfinite(scales).all() and (scales > 0).all())
    axis = attribute(node, "axis", 1) % max(len(shape), 1)
    require({scales.size, zeros.size} <= {1, shape[axis] if shape else 1})
    zeros = zeros.ravel().astype(np.int64) + 128 * (dtype == "int8")
    values = index.constant(name)
    return Operand(name, dtype, shape, scales.ravel().astype(np.float64), zeros, axis, values)


def dequantised(name: str, index: Index) -> Operand:
    """The integers behind a float tensor."""
    node = index.producers.get(name)
    if node is None or node.op_type != "DequantizeLinear":
        raise StaysInFloat
    operand, maker = quantised_side(node, index), index.producers.get(node.input[0])
    # Quantisation-aware training leaves weights in float, behind a QuantizeLinear.
    if maker is None or maker.op_type != "QuantizeLinear":
        return operand
    if (floats := index.constant(maker.input[0])) is not None:
        return replace(operand, values=_quantised(floats, quantised_side(maker, index)))
    return operand


def bytes_behind(name: str, index: Index) -> Operand:
    operand = dequantised(name, index)
    require(operand.dtype in BYTE_TYPES)
    return operand


def _quantised(floats: Array, like: Operand) -> Array:
    require(like.dtype in BYTE_TYPES and np.isfinite(floats).all())
    steps = np.rint(floats / like.spread(like.scales).astype(np.float32))
    result: Array = np.clip(steps + like.spread(like.zeros), 0, 255) - like.flip
    return result.astype(like.dtype)


def channel_table(ratios: Array | float, biases: Array | int = 0, zeros: Array | int = 0) -> Array:
    """A `qdq_channel` for each ratio of a sum's scale to the result's."""
    ratios = np.atleast_1d(ratios)
    shifts = np.minimum(_MULTIPLIER_BITS - np.frexp(ratios)[1], _MAX_SHIFT)
    require((shifts > 0).all() and (np.abs(np.asarray(biases) + 0.5) < 2**31).all())
    multipliers = np.minimum(np.rint(np.ldexp(ratios, shifts)), 2**_MULTIPLIER_BITS - 1)
    columns = np.broadcast_arrays(biases, multipliers, shifts, zeros)
    return np.stack(columns, axis=-1).astype(np.int32)
