"""MEAN, SUM, REDUCE_MAX, REDUCE_MIN, ARG_MAX and ARG_MIN."""

import math
from collections.abc import Sequence
from typing import Any

from crossproof.frontends.tflite.graph import Operator
from crossproof.frontends.tflite.lowering.operands import (
    KernelCall,
    Params,
    axis_in,
    integers,
    operand,
    result,
    typed,
)
from crossproof.frontends.tflite.lowering.quantisation import (
    rescale,
    scale_of,
)
from crossproof.frontends.tflite.lowering.walks import Axis, steps_in, walk


def add_up(operator: Operator) -> KernelCall:
    given, is_mean = operand(operator, 0), operator.name == "MEAN"
    name = "mean" if is_mean and given.dtype == "float32" else "sum"
    kernel, params = typed(operator, name, given), _walks(operator, integers(operator, 1))
    output = result(operator, dtype=given.dtype)
    if given.dtype != "float32":
        scale = rescale(scale_of(given) / scale_of(output))
        params |= {
            "input_offset": -given.zero_point,
            "output_offset": output.zero_point,
            "output": _divided(scale, params["count"]) if is_mean else scale,
        }
    return KernelCall(kernel, "reduce_params", params)


def _divided(scale: Params, count: int) -> Params:
    bits = min(count.bit_length() - 1, 31 + scale["shift"])
    return {"multiplier": (scale["multiplier"] << bits) // count, "shift": scale["shift"] - bits}


def choose(operator: Operator) -> KernelCall:
    given, gives_index = operand(operator, 0), operator.name.startswith("ARG")
    kernel = typed(operator, operator.name.lower(), given, ("int8", "float32"))
    result(operator, dtype="int32" if gives_index else given.dtype)
    axes = integers(operator, 1, 1 if gives_index else None)
    return KernelCall(kernel, "reduce_params", _walks(operator, axes))


def _walks(operator: Operator, axes: Sequence[int]) -> dict[str, Any]:
    shape = operand(operator, 0).shape
    chosen = {axis_in(len(shape), each) for each in axes}
    every = list(enumerate(map(Axis, shape, steps_in(shape))))
    kept = [axis for index, axis in every if index not in chosen]
    reduced = [axis for index, axis in every if index in chosen]
    result(operator, [each.extent for each in kept])
    count = math.prod(each.extent for each in reduced)
    return {"kept": walk(kept), "reduced": walk(reduced), "count": count}
