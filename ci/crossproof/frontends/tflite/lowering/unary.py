"""Operators on one tensor, element by element: activations, functions and conversions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from crossproof.frontends.tflite.graph import Operator, Tensor
from crossproof.frontends.tflite.lowering.operands import (
    KernelCall,
    NoKernel,
    Params,
    operand,
    option,
    require,
    require_types,
    result,
    typed,
)
from crossproof.frontends.tflite.lowering.quantisation import (
    RELU,
    RELU6,
    bounds,
    rescale,
    rounded,
    scale_of,
)

_INTEGERS = ("int8", "uint8", "int16", "int32")


def function(operator: Operator) -> KernelCall:
    given, _ = _alike(operator)
    return KernelCall(typed(operator, operator.name.lower(), given, ("float32",)))


def relu(operator: Operator) -> KernelCall:
    given, output = _alike(operator)
    if given.dtype == "float32":
        return _clamp(operator, bounds(output, RELU))
    slope = scale_of(given) / scale_of(output)
    return _linear(typed(operator, "rectify", given), given, output, (slope, 0), RELU)


def relu6(operator: Operator) -> KernelCall:
    """TFLite Micro takes the output to be quantised as the input is."""
    given, _ = _alike(operator)
    typed(operator, "clamp", given)
    return _clamp(operator, bounds(given, RELU6))


def leaky_relu(operator: Operator) -> KernelCall:
    (given, output), alpha = _alike(operator), option(operator, "alpha")
    kernel = typed(operator, "rectify", given)
    if given.dtype == "float32":
        return KernelCall(kernel, "linear_params", {"alpha": float(alpha)})
    slopes = (scale_of(given) / scale_of(output), scale_of(given) * alpha / scale_of(output))
    return _linear(kernel, given, output, slopes)


def absolute(operator: Operator) -> KernelCall:
    given, output = _alike(operator)
    if given.dtype == "float32":
        return function(operator)
    kernel, slope = typed(operator, "abs", given), scale_of(given) / scale_of(output)
    return _linear(kernel, given, output, (slope, 0))


def elu(operator: Operator) -> KernelCall:
    given, output = _alike(operator)
    if given.dtype != "int8":
        return function(operator)
    steps = np.arange(-128, 128, dtype=np.float32) - given.zero_point
    with np.errstate(over="ignore", invalid="ignore"):
        x = np.float32(scale_of(given)) * steps
        y = np.where(x < 0, np.exp(x.astype(np.float64)).astype(np.float32) - 1, x)
        table = rounded(y * (1 / np.float32(scale_of(output)))) + output.zero_point
        return KernelCall(
            "lookup_s8", "lookup_params", {"table": table.clip(-128, 127).astype(np.int8)}
        )


def hard_swish(operator: Operator) -> KernelCall:
    given, output = _alike(operator)
    kernel = typed(operator, "hard_swish", given, ("int8", "float32"))
    if given.dtype == "float32":
        return KernelCall(kernel)
    fine = scale_of(given) / 128
    params: dict[str, Any] = {"input_offset": -given.zero_point, "output_offset": output.zero_point}
    for name, scale in (("gate", 3 / 32768), ("output", scale_of(output))):
        wide = rescale(fine / scale)
        params[name] = {**wide, "multiplier": min((wide["multiplier"] + 2**15) >> 16, 2**15 - 1)}
    require(params["output"]["shift"] <= 0, "its output's scale is too fine for its input's")
    return KernelCall(kernel, "hard_swish_params", params)


def quantize(operator: Operator) -> KernelCall:
    given = operand(operator, 0)
    output = _one_of(operator, result(operator, given.shape), _INTEGERS)
    if len(output.scales) > 1:
        raise NoKernel("with a scale for each channel")
    if given.dtype == "float32":
        scale_of(_one_of(operator, output, _INTEGERS[:3]))
        return KernelCall("quantize_f32")
    slope = scale_of(_one_of(operator, given, _INTEGERS)) / scale_of(output)
    return _linear("requantize", given, output, (slope, slope))


def dequantize(operator: Operator) -> KernelCall:
    given = _one_of(operator, operand(operator, 0), _INTEGERS[:3])
    result(operator, given.shape, "float32")
    if len(given.scales) != 1:
        raise NoKernel("with other than one scale")
    return KernelCall("dequantize")


def _one_of(operator: Operator, tensor: Tensor, dtypes: Sequence[str]) -> Tensor:
    require_types(operator, (tensor, tensor.dtype if tensor.dtype in dtypes else dtypes[0]))
    return tensor


def _alike(operator: Operator) -> tuple[Tensor, Tensor]:
    given = operand(operator, 0)
    return given, result(operator, given.shape, given.dtype)


def _clamp(operator: Operator, activation: Params) -> KernelCall:
    kernel = typed(operator, "clamp", operand(operator, 0))
    return KernelCall(kernel, "linear_params", {"activation": activation})


def _linear(
    kernel: str,
    given: Tensor,
    output: Tensor,
    slopes: tuple[float, float],
    limits: tuple[float, float] = (-math.inf, math.inf),
) -> KernelCall:
    params = {
        "input_offset": -given.zero_point,
        "output_offset": output.zero_point,
        "positive": rescale(slopes[0]),
        "negative": rescale(slopes[1]),
        "activation": bounds(output, limits),
    }
    return KernelCall(kernel, "linear_params", params)
