"""What only a whole stream shows: its error by call, and how much each call adds to its state."""

import math
from collections.abc import Sequence

import numpy as np

from crossproof.formats.bundle.manifest import Runnable
from crossproof.formats.results import CallErrors
from crossproof.judge.compare import DEFAULT_TOLERANCES, absolute_errors, output_label
from crossproof.judge.tolerance import scale_of
from crossproof.records import Call
from crossproof.tensors.spec import is_float

_MAX_POINTS = 512
_SHARE_OF_ATOL = 0.5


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


def unsteady_state(work: Runnable, actual: Sequence[Call], expected: Sequence[Call]) -> str:
    """Why the state's error in a typical call is more than rounding. Empty if it is not.

    `rtol` has no part in it: that much in every call soon makes any error at all.
    """
    for _, index in work.state:
        errors, shares = [], []
        for call, (got, wanted) in enumerate(zip(actual, expected, strict=False)):
            errors.append(float(absolute_errors(got[index], wanted[index]).max(initial=0)))
            allowed = 0.0
            if is_float(dtype := wanted[index].dtype.name):
                derived = work.atols[call][index] if call < len(work.atols) else None
                allowed = derived or DEFAULT_TOLERANCES[dtype][1] * scale_of(wanted[index])
            shares.append(errors[-1] > _SHARE_OF_ATOL * allowed)
        if np.mean(shares) > 0.5:
            label = output_label(index, work.signature.outputs[index])
            typical = np.median(errors)
            return f"one typically puts output {label} off by {typical:.2g}, more than rounding"
    return ""
