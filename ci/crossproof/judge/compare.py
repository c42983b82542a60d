"""The diff: dtype, shape and every element."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossproof.base.wording import counted
from crossproof.config.project import Tolerance
from crossproof.tensors.spec import Array, OutputSpec, describe, is_float, widened

# (rtol, atol). In tolerance.py, `atol` becomes a fraction of the size of the data.
DEFAULT_TOLERANCES = {
    "float64": (1e-9, 1e-12),
    "float32": (1e-4, 1e-5),
    "float16": (2e-3, 1e-4),
    "bfloat16": (1.6e-2, 1e-3),
}
_WORST_SHOWN = 3


@dataclass(frozen=True)
class Comparison:
    differences: tuple[str, ...]
    """One paragraph for each output that is wrong."""
    max_abs_error: float | None
    """None if no finite number describes it."""
    wrong_outputs: tuple[int, ...] = ()
    """The index of the output that each paragraph is about."""


def compare(
    actual: Sequence[Array],
    expected: Sequence[Array],
    specs: Sequence[OutputSpec],
    tolerances: Sequence[Tolerance],
) -> Comparison:
    if not len(actual) == len(expected) == len(specs):
        counts = f"The runner gave {len(actual)} outputs, and the reference {len(expected)}"
        return Comparison((f"{counts}; the model declares {len(specs)}.",), None)
    differences, errors = {}, [0.0]
    for index, (got, wanted, spec) in enumerate(zip(actual, expected, specs, strict=True)):
        difference, error = compare_tensor(got, wanted, tolerances[index], spec.step)
        errors.append(error)
        if difference:
            differences[index] = f"Output {output_label(index, spec)}: {difference}"
    largest = max(errors) if np.isfinite(errors).all() else None
    return Comparison(tuple(differences.values()), largest, tuple(differences))


def output_label(index: int, spec: OutputSpec) -> str:
    return f"{index} ({spec.name})" if spec.name else str(index)


def compare_tensor(
    actual: Array, expected: Array, tolerance: Tolerance, step: float | None
) -> tuple[str, float]:
    """How they differ, or nothing if they agree; and the largest absolute error."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        got, wanted = (describe(each.dtype.name, each.shape) for each in (actual, expected))
        return f"it is {got}, and the reference's is {wanted}.", np.inf
    errors, wrong, rule = _judge(actual.ravel(), expected.ravel(), tolerance, step)
    largest = float(errors.max(initial=0))
    if not wrong.size:
        return "", largest
    lines = [f"{wrong.size:,} of {expected.size:,} elements differ ({rule}). The worst:"]
    for flat in wrong[np.argsort(errors[wrong], kind="stable")[::-1][:_WORST_SHOWN]]:
        position = position_text(expected, flat)
        off = f", off by {errors[flat]:.6g}" if np.isfinite(errors[flat]) else ""
        got, wanted = element_text(actual, flat), element_text(expected, flat)
        lines.append(f"  [{position}] is {got}, expected {wanted}{off}")
    untouched = bits_of(actual)[wrong] == bits_of(wrong_values(expected))[wrong]
    if untouched.any():
        count = np.count_nonzero(untouched)
        lines.append(f"  {count:,} still hold the harness's fill, so were probably never written.")
    return "\n".join(lines), largest


def wrong_positions(
    actual: Array, expected: Array, tolerance: Tolerance, step: float | None
) -> Array:
    """The flat positions that are out of tolerance, in two tensors of one type."""
    return _judge(actual.ravel(), expected.ravel(), tolerance, step)[1]


def absolute_errors(actual: Array, expected: Array) -> Array:
    """Infinite where a NaN or an infinity is on one side only."""
    if is_float(expected.dtype.name):
        got, wanted = widened(actual), widened(expected)
        same = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
        with np.errstate(invalid="ignore", over="ignore"):
            return np.where(same, 0, np.nan_to_num(abs(got - wanted), nan=np.inf, posinf=np.inf))
    if expected.dtype == np.bool_:
        actual, expected = bits_of(actual), bits_of(expected)
    # Unsigned, so that the gap between two 64-bit values neither overflows nor rounds.
    return bits_of(np.maximum(actual, expected)) - bits_of(np.minimum(actual, expected))


def wrong_values(expected: Array) -> Array:
    """A tensor in which no element could pass for the expected one."""
    bits = bits_of(expected)
    if is_float(expected.dtype.name):
        all_set = ~np.zeros_like(bits)  # A NaN, in every float type.
        wrong = np.where(np.isnan(widened(expected.ravel())), np.zeros_like(bits), all_set)
    elif expected.dtype == np.bool_:
        wrong = (bits == 0).astype(bits.dtype)
    else:
        wrong = bits ^ bits.dtype.type(1 << (8 * bits.itemsize - 1))
    return wrong.view(expected.dtype).reshape(expected.shape)


def bits_of(array: Array) -> Array:
    return array.ravel().view(f"u{array.itemsize}")


def are_identical(one: Sequence[Array], other: Sequence[Array]) -> bool:
    """Byte for byte, as far as the shorter goes."""
    return all(a.tobytes() == b.tobytes() for a, b in zip(one, other, strict=False))


def position_text(array: Array, flat: int) -> str:
    return ", ".join(map(str, np.unravel_index(flat, array.shape or (1,))))


def element_text(array: Array, flat: int) -> str:
    return str(bits_of(array)[flat] if array.dtype == np.bool_ else array.flat[flat])


def _judge(
    actual: Array, expected: Array, tolerance: Tolerance, step: float | None
) -> tuple[Array, Array, str]:
    """Each element's error, the positions that are wrong, and the rule in words."""
    allowance = _float_allowance if is_float(expected.dtype.name) else _integer_allowance
    allowed, rule = allowance(expected, tolerance, step)
    errors = absolute_errors(actual, expected)
    return errors, np.flatnonzero((errors > allowed) | np.isinf(errors)), rule


def _float_allowance(
    expected: Array, tolerance: Tolerance, step: float | None
) -> tuple[Array, str]:
    default_rtol, default_atol = DEFAULT_TOLERANCES[expected.dtype.name]
    rtol = default_rtol if tolerance.rtol is None else tolerance.rtol
    atol = default_atol if tolerance.atol is None else tolerance.atol
    rule = f"rtol {rtol:g}, atol {atol:g}"
    slack = atol
    if step and tolerance.steps:
        # The margin absorbs the rounding in dequantisation, and is too small for another step.
        rtol, slack = tolerance.rtol or 0, (tolerance.atol or 0) + (tolerance.steps + 0.25) * step
        rule = f"{counted(tolerance.steps, 'step')} of {step:g} allowed"
    wanted = widened(expected)
    with np.errstate(over="ignore"):
        return slack + rtol * np.where(np.isfinite(wanted), abs(wanted), 0), rule


def _integer_allowance(
    expected: Array, tolerance: Tolerance, step: float | None
) -> tuple[Array, str]:
    allowed = min(int(tolerance.steps * step), 2**64 - 1) if step else 0
    rule = f"{counted(tolerance.steps, 'step')} allowed" if allowed else "integers must be equal"
    return np.asarray(allowed, np.uint64), rule
