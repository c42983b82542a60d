"""The geometry of a sliding window, in the two dimensions that the kernels have."""

from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto

from crossproof.frontends.onnx.graphs import Shape, attribute
from crossproof.frontends.onnx.qdq.operands import require
from crossproof.tensors.spec import Array


class Axis(NamedTuple):
    """As `qdq_axis`."""

    size: int
    results: int
    taps: int = 1
    stride: int = 1
    dilation: int = 1
    padding: int = 0

    @property
    def end_padding(self) -> int:
        reach = (self.results - 1) * self.stride + (self.taps - 1) * self.dilation + 1
        return max(reach - self.size - self.padding, 0)

    @property
    def taps_inside(self) -> Array:
        """For each result."""
        origins = np.arange(self.results) * self.stride - self.padding
        places = origins[:, None] + np.arange(self.taps) * self.dilation
        counts: Array = ((places >= 0) & (places < self.size)).sum(axis=1)
        return counts


def axes_of(node: NodeProto, source: Shape, result: Shape, taps: Shape) -> tuple[Axis, Axis]:
    rank = len(taps)
    require(rank in (1, 2) and len(source) == len(result) == rank + 2)
    strides, dilations = (attribute(node, name, [1] * rank) for name in ("strides", "dilations"))
    mode, pads = attribute(node, "auto_pad", b"NOTSET"), attribute(node, "pads", [0] * 2 * rank)
    require(min(pads) >= 0)
    axes = [Axis(1, 1)]
    for at in range(rank):
        axis = Axis(source[2 + at], result[2 + at], taps[at], strides[at], dilations[at])
        halves = {b"SAME_UPPER": axis.end_padding // 2, b"SAME_LOWER": (axis.end_padding + 1) // 2}
        axes.append(axis._replace(padding=halves.get(mode, pads[at])))
    return axes[-2], axes[-1]


def conv_attributes(rows: Axis, columns: Axis) -> dict[str, Any]:
    return {
        "strides": [rows.stride, columns.stride],
        "dilations": [rows.dilation, columns.dilation],
        "pads": [rows.padding, columns.padding, rows.end_padding, columns.end_padding],
    }
