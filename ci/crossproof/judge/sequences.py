"""What only a whole stream shows: its error by call, and how much each call adds to its state."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from crossproof.config.project import Tolerance
from crossproof.formats.bundle.manifest import Runnable
from crossproof.formats.results import CallErrors
from crossproof.judge.compare import DEFAULT_TOLERANCES, compare, output_label
from crossproof.judge.tolerance import scale_of, with_atols
from crossproof.records import Call
from crossproof.tensors.spec import Array, float_info, is_float, widened

_MAX_POINTS = 512
_SHARE_OF_ATOL = 0.5
_NEARLY = 10
"""How many times the tolerance a drift may be, whichever way its errors lean."""
_ULPS, _DEVIATIONS = 4, 5


def call_errors(errors: Sequence[float | None], first_wrong: int | None) -> CallErrors:
    """None stands for NaN or infinity."""
    stride = -(-len(errors) // _MAX_POINTS)
    stretches = (errors[start : start + stride] for start in range(0, len(errors), stride))
    worst = (max(math.inf if each is None else each for each in part) for part in stretches)
    return CallErrors(
        errors=tuple(each if math.isfinite(each) else None for each in worst),
        stride=stride,
        first_wrong=None if first_wrong is None else first_wrong + 1,
    )


def beyond_rounding(
    work: Runnable, free: Sequence[Call], guided: Sequence[Call], expected: Sequence[Call]
) -> str:
    """Why a drift is more than rounding. Empty if it is not.

    `free` fed back its own state. `guided` had the reference's, so its errors are one call's each.
    """
    is_slight = all(_is_nearly_right(work, i, call, expected[i]) for i, call in enumerate(free))
    for _, index in work.state:
        got, wanted = (
            np.stack([widened(call[index]).ravel() for call in calls[: len(guided)]])
            for calls in (guided, expected)
        )
        with np.errstate(invalid="ignore"):
            errors = np.nan_to_num(got - wanted, nan=0, posinf=0, neginf=0)
        sizes, dtype = np.nan_to_num(wanted, nan=0, posinf=0, neginf=0), expected[0][index].dtype
        label = output_label(index, work.signature.outputs[index])
        largest = abs(errors).max(axis=1, initial=0)
        if is_float(dtype.name):
            # `rtol` has no part in it: that much in every call soon makes any error at all.
            atols = [_atol(work, call, index, expected[call][index]) for call in range(len(guided))]
            if np.minimum(largest / atols, _NEARLY).mean() > _SHARE_OF_ATOL:
                return f"a call puts output {label} off by {largest.mean():.2g} on average"
        if not is_slight and (bias := _bias(errors, sizes, dtype)):
            return f"the calls push output {label} the same way, by {bias:.2g} each on average"
    return ""


def _atol(work: Runnable, call: int, index: int, expected: Array) -> float:
    derived = work.atols[call][index] if call < len(work.atols) else None
    plain = DEFAULT_TOLERANCES[expected.dtype.name][1] * scale_of(expected)
    return derived or plain or float(float_info(expected.dtype).smallest_normal)


def _is_nearly_right(work: Runnable, call: int, actual: Call, expected: Call) -> bool:
    specs = work.signature.outputs
    atols = work.atols[call] if call < len(work.atols) else ()
    tolerances = []
    for spec, each in zip(specs, with_atols(work.tolerance, atols, len(specs)), strict=True):
        rtol, atol = DEFAULT_TOLERANCES.get(spec.dtype, (0, 0))
        tolerances.append(
            Tolerance(
                rtol=_NEARLY * (rtol if each.rtol is None else each.rtol),
                atol=_NEARLY * (atol if each.atol is None else each.atol),
                steps=_NEARLY * each.steps,
            )
        )
    return not compare(actual, expected, specs, tolerances).differences


def _bias(errors: Array, values: Array, dtype: np.dtype[Any]) -> float:
    """The largest mean error of an element that neither chance nor its last bits explain, or 0."""
    last_bits = 0.0
    if is_float(dtype.name):
        sizes = np.maximum(abs(values).mean(axis=0), min(abs(values).max(initial=0), 1))
        last_bits = _ULPS * float(float_info(dtype).eps) * sizes
    worst = 0.0
    # Upwards or downwards, and then away from zero or towards it.
    for signed in (errors, errors * np.sign(values)):
        mean = abs(signed.mean(axis=0))
        chance = _DEVIATIONS * signed.std(axis=0) / math.sqrt(len(signed))
        worst = max(worst, float(mean.max(initial=0, where=mean > last_bits + chance)))
    return worst
