"""The default `atol`, which follows the data.

Rounding errors are in proportion to the values that were added up, so `atol` is a fraction of the
tensor's size. That says too little where a sum cancels, or a function is steep. So the reference
also runs on inputs that are nudged by the same fraction, up and then down. Whatever that does to
a tensor, rounding could do too.
"""

import re
from collections.abc import Sequence

import numpy as np

from crossproof.config.project import Tolerance
from crossproof.formats.traces import Sensitivity
from crossproof.judge.compare import DEFAULT_TOLERANCES, absolute_errors
from crossproof.records import Call
from crossproof.tensors import generated
from crossproof.tensors.layers import Network
from crossproof.tensors.spec import Array, OutputSpec, float_info, is_float, widened

# A normal distribution's largest value is about 15 times its lower quartile.
_WIDEST_SPREAD = 32
_SMOOTH_SHARE_OF_OUTPUT, _SMOOTH_SHARE_OF_INPUT = 1e-2, 1e-3
_UNSETTLED_SHARE, _WORST_ROUNDING = 0.03, 8
_ENOUGH_FOR_A_SCALE = 16
_ULPS_OF_ONE = 4
# Runtimes approximate these to within an absolute error, however small the result.
_APPROXIMATED = re.compile(
    r"sigmoid|logistic|(?<!hard)tanh|erf|(?<!r)elu|softplus|mish|swish|lstm|gru|rnn", re.IGNORECASE
)


def scale_of(tensor: Array) -> float:
    """Its largest magnitude, unless a few values, such as a mask's -1e9, dwarf the rest."""
    sizes = abs(widened(tensor.ravel()))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    largest = float(sizes.max(initial=0))
    if largest <= 1:
        return largest
    quartile = float(np.partition(sizes, sizes.size // 4)[sizes.size // 4])
    return min(largest, max(1, _WIDEST_SPREAD * quartile))


def input_scale(inputs: Call) -> float:
    """Integers count as 1, since nothing says what they stand for."""
    scales = (scale_of(each) if is_float(each.dtype.name) else 1 for each in inputs)
    return max(scales, default=1)


def nudged(inputs: Call, bounds: Sequence[generated.Range | None], direction: int) -> list[Array]:
    """Each float moves by its type's fraction, with a sign of its own, and within its bounds."""

    def nudge(index: int, tensor: Array) -> Array:
        if not is_float(tensor.dtype.name):
            return tensor
        signs = 1 - 2.0 * (generated.noise(f"nudge/{index}", tensor.shape) & np.uint64(1))
        step = max(DEFAULT_TOLERANCES[tensor.dtype.name][1], float(float_info(tensor.dtype).eps))
        values = widened(tensor)
        with np.errstate(over="ignore", invalid="ignore"):
            moved = (values * (1 + direction * step * signs.reshape(tensor.shape))).astype(
                tensor.dtype
            )
        low, high = bounds[index] or (-np.inf, np.inf)
        return np.where((widened(moved) > low) & (widened(moved) < high), moved, tensor)

    return [nudge(index, tensor) for index, tensor in enumerate(inputs)]


def sensitivity(plain: Array, up: Array, down: Array, input_size: float) -> Sensitivity:
    """A smooth function moves as far one way as the other. A step moves only one way."""
    if not (plain.size and plain.shape == up.shape == down.shape):
        return Sensitivity(0, 0, 0)
    one, other = (absolute_errors(each, plain).ravel().astype(np.float64) for each in (up, down))
    less, more = np.minimum(one, other), np.maximum(one, other)
    noise, is_jump = 0.0, more > 0
    if is_float(plain.dtype.name):
        rtol, scale = DEFAULT_TOLERANCES[plain.dtype.name][0], scale_of(plain)
        most = max(_SMOOTH_SHARE_OF_OUTPUT * scale, _SMOOTH_SHARE_OF_INPUT * input_size)
        # Half of `rtol`, since one nudge gives only a rough idea.
        is_smooth = (less <= most) & (less > rtol / 2 * abs(widened(plain.ravel())))
        noise = float(less.max(initial=0, where=is_smooth))
        is_jump = more > rtol * scale + 4 * np.minimum(less, most)
        if (
            _UNSETTLED_SHARE * scale <= more.max()
            and max(scale, more.max()) <= _SMOOTH_SHARE_OF_INPUT * input_size
        ):
            # It has cancelled, and all three runs gave nothing but their own rounding.
            noise = _WORST_ROUNDING * max(scale, float(more.max()))
    jump = float(more.max(initial=0, where=is_jump))
    return Sensitivity(noise, jump, float(is_jump.mean()))


def default_atol(
    expected: Array,
    spec: OutputSpec,
    tolerance: Tolerance,
    inputs: Call,
    noise: float | None,
    network: Network,
) -> float | None:
    """None where `tolerance` says it all. `noise` is None if the reference was not nudged."""
    if not is_float(expected.dtype.name) or tolerance.atol is not None:
        return None
    if tolerance.steps and spec.step:
        return None
    fraction, info = DEFAULT_TOLERANCES[expected.dtype.name][1], float_info(expected.dtype)
    scale, of_inputs = scale_of(expected), input_scale(inputs)
    floors = [fraction * scale, noise or 0, float(info.smallest_normal)]
    is_even = all((each == each.flat[0]).all() for each in inputs if each.size)
    has_cancelled = scale <= 4 * (noise or 0) or (is_even and scale <= fraction)
    if has_cancelled:
        floors.append(fraction * max(of_inputs, 1))
    floats = [each for each in inputs if is_float(each.dtype.name) and each.size]
    if floats and not any(each.any() for each in floats):
        # No nudge moves silence, so how far the biases cancel in later layers is not known.
        floors.append(DEFAULT_TOLERANCES[expected.dtype.name][0] * scale)
    if noise is None and expected.size < _ENOUGH_FOR_A_SCALE:
        floors.append(fraction)
    if network.rounds_to_float32 and expected.dtype == np.float64:
        floors.append(sum(DEFAULT_TOLERANCES["float32"]) * scale)
    operators = (*(each.operator for each in network.layers), *network.inner_operators)
    if any(map(_APPROXIMATED.search, operators)):
        floors.append(min(fraction, _ULPS_OF_ONE * float(info.eps)))
    if noise is None:
        floors.append(min(fraction, _ULPS_OF_ONE * float(info.eps) * min(of_inputs, 1)))
    atol = float(f"{max(floors):.2g}")
    # A written `rtol` would mean nothing beside an `atol` that had grown with the data.
    return atol if tolerance.rtol is None else min(atol, fraction)


def with_atols(
    tolerance: Tolerance, atols: Sequence[float | None], outputs: int
) -> list[Tolerance]:
    """One for each output."""
    return [
        tolerance if atol is None else tolerance.model_copy(update={"atol": atol})
        for atol in (*atols, *[None] * outputs)[:outputs]
    ]


def is_rounding(actual: Array, expected: Array, wrong: Array) -> bool:
    """Whether the wrong elements are as near as two correct implementations often come."""
    if not is_float(expected.dtype.name):
        return False
    rtol, fraction = DEFAULT_TOLERANCES[expected.dtype.name]
    errors = absolute_errors(actual.ravel()[wrong], expected.ravel()[wrong])
    allowed = 2 * (fraction * scale_of(expected) + rtol * abs(widened(expected.ravel()[wrong])))
    return bool((np.isfinite(errors) & (errors <= allowed)).all())
