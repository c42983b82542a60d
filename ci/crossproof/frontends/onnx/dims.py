"""Gives each dynamic dimension of a model's inputs a size."""

from collections.abc import Mapping

import onnx

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.frontends.onnx.graphs import true_inputs


def pin_dims(graph: onnx.GraphProto, sizes: Mapping[str, int]) -> None:
    """`INPUT:AXIS` goes before the dimension's name, and that before the default of 1."""
    dynamic = {
        f"{value.name}:{axis}": dim
        for value in true_inputs(graph)
        for axis, dim in enumerate(value.type.tensor_type.shape.dim)
        if not dim.HasField("dim_value") or dim.dim_value < 0
    }
    known = {*dynamic, *(dim.dim_param for dim in dynamic.values() if dim.dim_param)}
    for key in sizes:
        if key not in known:
            raise UsageError(
                f"`dims` sets '{key}', which is not a dynamic dimension of its inputs.",
                choices_remedy(key, known) if known else "It has none: remove `dims`.",
            )
    for key, dim in dynamic.items():
        dim.dim_value = sizes.get(key, sizes.get(dim.dim_param, 1))
