"""The diff, where a number on either side may be known only roughly, or not at all.

An element is wrong if no values that print like these would agree, and checked if all of them
would. Between the two it is unchecked, and the result says so.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossproof.base.wording import at_most, counted
from crossproof.config.project import Tolerance
from crossproof.formats.results import Details, PartialCheck
from crossproof.judge.compare import (
    absolute_errors,
    compare_tensor,
    output_label,
    wrong_positions,
)
from crossproof.judge.diagnose.mismatches import samples
from crossproof.run.standalone.printout import Printed
from crossproof.tensors.spec import Array, OutputSpec, widened

_OUTPUTS_SHOWN = 8
_MORE_DIGITS = (
    "Print more digits, or allow that with `tolerance`. If it leaves off trailing zeros, give its "
    "`float_format`."
)


@dataclass(frozen=True)
class Verdict:
    """What a comparison of printed outputs found, before budgets and xfails."""

    status: str
    message: str = ""
    max_abs_error: float | None = None
    partial: PartialCheck | None = None
    warnings: tuple[str, ...] = ()
    details: Details | None = None


@dataclass(frozen=True)
class _Findings:
    """For one output."""

    difference: str
    largest_error: float
    compared: int
    coarse: int
    coarse_bound: float
    """How far off one of the coarse elements could be."""


def compare_printed(
    actual: Sequence[Printed],
    expected: Sequence[Printed],
    specs: Sequence[OutputSpec],
    tolerances: Sequence[Tolerance],
) -> Verdict:
    """Both have the dtypes and shapes of `specs`."""
    outputs = list(zip(actual, expected, specs, tolerances, strict=True))
    found = [_examine(got, wanted, allowed, spec.step) for got, wanted, spec, allowed in outputs]
    largest = max(each.largest_error for each in found)
    error = largest if np.isfinite(largest) else None
    if wrong := [index for index, each in enumerate(found) if each.difference]:
        lines = [f"Output {output_label(i, specs[i])}: {found[i].difference}" for i in wrong]
        whole = [i for i in wrong if found[i].compared == actual[i].values.size]
        plots = samples([x.values for x in actual], [x.values for x in expected], specs, whole)
        message = "\n".join(at_most(_OUTPUTS_SHOWN, lines))
        return Verdict("mismatch", message, error, details=Details(outputs=plots))
    if obstacle := _proves_nothing(actual, expected):
        return Verdict("error", obstacle)

    elements = sum(each.values.size for each in expected)
    compared, coarse = sum(x.compared for x in found), sum(x.coarse for x in found)
    if compared - coarse == elements:
        return Verdict("pass", max_abs_error=error)
    too_coarse = (
        "printed with too few digits for the tolerance, and could be off by up to "
        f"{max(each.coarse_bound for each in found):.2g}"
    )
    if coarse == compared:
        message = f"Nothing could be checked: every number is {too_coarse}.\n{_MORE_DIGITS}"
        return Verdict("error", message, error)
    partial = PartialCheck(elements=elements, unprinted=elements - compared, coarse=coarse)
    parts = [f"Partial check: {compared - coarse:,} of {counted(elements, 'element')}."]
    parts += [f"{partial.unprinted:,} not printed."] * bool(partial.unprinted)
    parts += [f"{coarse:,} {too_coarse}."] * bool(coarse)
    return Verdict("pass", "", error, partial, (" ".join(parts),))


def whole_or_error(verdict: Verdict) -> Verdict:
    """A wrong number may be among those that went unchecked."""
    if (partial := verdict.partial) is None:
        return verdict
    lines = list(verdict.warnings)
    lines += ["Print every element."] * bool(partial.unprinted)
    lines += [_MORE_DIGITS] * bool(partial.coarse)
    lines.append("To accept a partial check, set `partial: true` under `standalone`.")
    return Verdict("error", "\n".join(lines), verdict.max_abs_error)


def _proves_nothing(actual: Sequence[Printed], expected: Sequence[Printed]) -> str:
    pairs = list(zip(actual, expected, strict=True))
    for index, (got, wanted) in enumerate(pairs):
        if not wanted.is_exact and (missing := int((wanted.known & ~got.known).sum())):
            return f"Output {index} lacks {counted(missing, 'element')} that the reference printed."
    shared = [widened(wanted.values[got.known & wanted.known]) for got, wanted in pairs]
    if not any(each.size for each in shared):
        return "It printed no element that could be compared."
    if all(np.isnan(each).all() for each in shared):
        return "The reference is all NaN, so agreeing with it proves nothing."
    return ""


def _nearest(aim: Array, low: Array, high: Array) -> Array:
    """The value between the bounds that is closest to `aim`. With a NaN about, it is `low`."""
    with np.errstate(invalid="ignore"):
        return np.where(aim > high, high, np.where(aim >= low, aim, low))


def _examine(got: Printed, wanted: Printed, tolerance: Tolerance, step: float | None) -> _Findings:
    both = np.flatnonzero(got.known & wanted.known)
    values, low, high = (each.ravel()[both] for each in (got.values, got.low, got.high))
    aim, least, most = (each.ravel()[both] for each in (wanted.values, wanted.low, wanted.high))
    nearest = _nearest(aim, low, high)
    wrong = wrong_positions(nearest, _nearest(nearest, least, most), tolerance, step)
    difference = ""
    if wrong.size:
        shown = wanted.values.copy()
        shown.flat[both[wrong]] = values[wrong]
        difference = compare_tensor(shown, wanted.values, tolerance, step)[0] or "it differs."
        if both.size < shown.size:
            difference += f"\n  It printed only {both.size:,} of the elements."
    extremes = ((low, most), (high, least))
    coarse = np.union1d(*(wrong_positions(*pair, tolerance, step) for pair in extremes))
    return _Findings(
        difference=difference,
        largest_error=float(absolute_errors(values, aim).max(initial=0)),
        compared=both.size,
        coarse=coarse.size,
        coarse_bound=max(float(absolute_errors(*x)[coarse].max(initial=0)) for x in extremes),
    )
