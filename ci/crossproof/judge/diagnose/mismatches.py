"""What the wrong elements of an output have in common, and some of them for a plot."""

from collections.abc import Iterator, Sequence

import numpy as np

from crossproof.formats import traces
from crossproof.formats.results import OutputSample
from crossproof.judge.compare import absolute_errors, output_label
from crossproof.judge.tolerance import is_rounding
from crossproof.tensors.spec import Array, OutputSpec, is_float, widened

_OUTPUTS_SAMPLED = 4
_SPREAD_ELEMENTS, _WORST_ELEMENTS = 224, 32
_ENOUGH_FOR_A_PATTERN = 4
_PAINT = 0xCD


def patterns(actual: Array, expected: Array, wrong: Array) -> Iterator[str]:
    """`wrong` holds the flat positions that are out of tolerance."""
    got, wanted = widened(actual.ravel()), widened(expected.ravel())
    stored = actual.ravel()[wrong].view(np.uint8).reshape(wrong.size, -1)
    painted = np.count_nonzero((stored == _PAINT).all(axis=1))
    if is_rounding(actual, expected, wrong):
        yield (
            "These differences are the size of rounding, as from adding in another order. "
            "If that is acceptable, loosen `tolerance`."
        )
    if painted and (actual.itemsize > 1 or painted == wrong.size >= _ENOUGH_FOR_A_PATTERN):
        yield f"{painted:,} hold 0xCD bytes, so were probably copied from uninitialised memory."
    elif _is_a_signedness_error(actual, got[wrong] - wanted[wrong]):
        yield (
            "Every error is a multiple of 256, as when a signed byte is read as unsigned. Plain "
            "`char` is signed in the host build, and unsigned on most chips: use int8_t."
        )
    elif wrong.size >= _ENOUGH_FOR_A_PATTERN and np.isfinite([got, wanted]).all():
        with np.errstate(all="ignore"):
            yield from _shared_by_all(got, wanted, wrong)


def _is_a_signedness_error(actual: Array, gaps: Array) -> bool:
    is_wide_integer = not is_float(actual.dtype.name) and actual.itemsize > 1
    # A gap that is also a multiple of 65,536 has likelier causes.
    return is_wide_integer and not (gaps % 256).any() and bool((gaps % 65536).all())


def _shared_by_all(got: Array, wanted: Array, wrong: Array) -> Iterator[str]:
    is_varied = np.unique(wanted[wrong]).size >= _ENOUGH_FOR_A_PATTERN
    gaps, ratios = got[wrong] - wanted[wrong], got[wrong] / wanted[wrong]
    if not got[wrong].any():
        yield "Every wrong element is zero."
    elif is_varied and np.allclose(np.sort(got), np.sort(wanted), rtol=1e-5, atol=0):
        yield "The values are right and their order is not: check the layout and the strides."
    elif is_varied and np.allclose(gaps, gaps[0], rtol=1e-3, atol=0):
        yield f"Every wrong element is off by {gaps[0]:+.4g}: check a bias or a zero point."
    elif is_varied and np.allclose(ratios - 1, ratios[0] - 1, rtol=1e-3, atol=0):
        yield f"Every wrong element is {ratios[0]:.6g} times the expected one: check a scale."
    if wrong.size <= got.size // 2 and wrong[-1] - wrong[0] == wrong.size - 1:
        if wrong[-1] == got.size - 1:
            yield f"Only the last {wrong.size:,} are wrong: check the loop's remainder."
        elif wrong[0] == 0:
            yield f"Only the first {wrong.size:,} are wrong."


def samples(
    actual: Sequence[Array],
    expected: Sequence[Array],
    specs: Sequence[OutputSpec],
    wrong_outputs: Sequence[int],
) -> tuple[OutputSample, ...]:
    alike = [
        index
        for index in wrong_outputs
        if (actual[index].dtype, actual[index].shape)
        == (expected[index].dtype, expected[index].shape)
    ]
    return tuple(
        _sample(output_label(index, specs[index]), actual[index].ravel(), expected[index].ravel())
        for index in alike[:_OUTPUTS_SAMPLED]
    )


def _sample(label: str, actual: Array, expected: Array) -> OutputSample:
    positions: Array = np.arange(actual.size)
    if actual.size > _SPREAD_ELEMENTS + _WORST_ELEMENTS:
        worst = np.argsort(absolute_errors(actual, expected), kind="stable")[-_WORST_ELEMENTS:]
        positions = np.union1d(traces.sample_positions(actual.size, _SPREAD_ELEMENTS), worst)

    def plotted(tensor: Array) -> tuple[float | None, ...]:
        return tuple(float(x) if np.isfinite(x) else None for x in widened(tensor[positions]))

    return OutputSample(
        name=f"Output {label}",
        positions=tuple(positions.tolist()),
        expected=plotted(expected),
        actual=plotted(actual),
    )
