"""Real numbers into the integers that kernels work with.

Scales are worked out in double, as the pinned TFLite Micro does. Their last bit decides outputs.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from crossproof.frontends.tflite.graph import Operator, Tensor
from crossproof.frontends.tflite.lowering.operands import NoKernel, Params, option, require

_FLOAT_MAX = float(np.finfo(np.float32).max)
_UNBOUNDED = (-math.inf, math.inf)
RELU, RELU6 = (0.0, math.inf), (0.0, 6.0)
_FUSED = {0: _UNBOUNDED, 1: RELU, 2: (-1.0, 1.0), 3: RELU6}
_WIDEST_SHIFT = 30
_WIDEST_SHIFT_OF_64_BITS = 14


def single(value: float) -> float:
    """Rounded to float32."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))


def rounded(values: Any) -> Any:
    """With ties away from zero, as in C."""
    wide = np.asarray(values, np.float64)
    return np.copysign(np.floor(abs(wide) + 0.5), wide).astype(np.asarray(values).dtype)


def scale_of(tensor: Tensor) -> float:
    if not tensor.scale:
        raise NoKernel(f"on {tensor.dtype} with no scale")
    return tensor.scale


def rescale(real: float) -> dict[str, int]:
    fraction, shift = math.frexp(real)
    require(math.isfinite(real) and shift <= _WIDEST_SHIFT, f"its scales multiply by {real:g}")
    multiplier = int(rounded(fraction * 2**31))
    if multiplier == 2**31:
        multiplier, shift = 2**30, shift + 1
    return {"multiplier": multiplier, "shift": shift} if shift >= -31 else rescale(0)


def bounds(output: Tensor, limits: tuple[float, float] = _UNBOUNDED) -> Params:
    if output.dtype == "float32":
        return {"min_f32": max(limits[0], -_FLOAT_MAX), "max_f32": min(limits[1], _FLOAT_MAX)}
    info = np.iinfo(output.dtype)
    ends = (
        each if math.isinf(each) else output.zero_point + rounded(single(each / scale_of(output)))
        for each in limits
    )
    low, high = (int(np.clip(each, info.min, info.max)) for each in ends)
    return {"min": low, "max": high}


def fused_activation(operator: Operator, output: Tensor) -> Params:
    if (limits := _FUSED.get(option(operator, "fusedActivationFunction"))) is None:
        raise NoKernel("with a fused activation other than a ReLU")
    return bounds(output, limits)


def sum_quantisation(
    scales: Sequence[float], offsets: tuple[int, int, int], activation: Params, *, is_wide: bool
) -> Params:
    """A tflite_quant. `offsets` are the input's, the filter's and the output's."""
    rescales = list(map(rescale, scales))
    shifts = np.array([each["shift"] for each in rescales], np.int32)
    is_sound = not is_wide or shifts.max() <= _WIDEST_SHIFT_OF_64_BITS
    require(is_sound, f"its scales multiply by {max(scales):g}")
    return {
        **dict(zip(("input_offset", "filter_offset", "output_offset"), offsets, strict=True)),
        "multiplier": np.array([each["multiplier"] for each in rescales], np.int32),
        "shift": shifts,
        "is_per_channel": len(scales) > 1,
        "is_wide": is_wide,
        "activation": activation,
    }
