"""How far each traced tensor is from the reference's."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossproof.base.wording import counted
from crossproof.config.project import Tolerance
from crossproof.formats import traces
from crossproof.judge.compare import (
    DEFAULT_TOLERANCES,
    absolute_errors,
    element_text,
    position_text,
)
from crossproof.judge.tolerance import scale_of
from crossproof.records import Stream
from crossproof.tensors.layers import Layer, Network
from crossproof.tensors.spec import Array, describe, float_info, is_float, widened

_TIE_SHARE = 0.02
_ROUNDING_OPERATORS = ("floor", "ceil", "round")
# Integers go in and come out, by way of a float.
_REQUANTISING_OPERATORS = ("quant", "qlinear", "qgemm")
# The least difference in their inputs can change their results by any amount.
_DECIDING_OPERATOR = re.compile(
    r"(?:\w+::)?(?:arg_?m(?:ax|in)|topk|sort|sign|f?mod|remainder|hardmax|shrink|thresholdedrelu"
    r"|binarizer|nonzero|nonmaxsuppression|unique|equal|(?:greater|less)(?:orequal)?"
    r"|eq|ne|[gl][et]|if|loop|scan)(?:\..*)?"
)
_NOISE = 1e-5
_LEAST = float(np.finfo(np.float32).tiny)


@dataclass(frozen=True)
class TensorError:
    number: int
    layer: Layer | None
    lines: tuple[str, ...]
    """The difference in words."""
    largest: float = np.inf
    relative: float = np.inf
    """The typical error, against how much the reference's values vary."""
    excess: float = np.inf
    """The largest error, in multiples of what rounding could explain."""
    is_noise: bool = False
    """Whether it is well inside what rounding could explain."""
    one_step: bool = False
    """Whether it holds floats that were rounded to whole numbers, and none is off by over one."""
    few: bool = False
    is_unstable: bool = False
    """Whether the reference's own tensor jumps as much when the inputs are nudged."""
    decides: bool = False
    """Whether it is a choice, such as an index, that rounding in its inputs may tip."""
    may_be_steep: bool = False
    """Whether, for all that is known, it enlarges rounding errors beyond its tolerance."""
    has_nan: bool = False
    sampled: bool = False
    scale: float = 1
    """The size of the values that it stands for, up to 1."""
    traced_in: int | None = None
    """The value of `crossproof_layer`, for a tensor whose layer has no name."""

    @property
    def title(self) -> str:
        where = "" if self.traced_in is None else f", in layer {self.traced_in}"
        return str(self.layer) if self.layer else f"traced tensor {self.number}{where}"


@dataclass(frozen=True)
class _Pair:
    number: int
    layer: Layer | None
    whole: Array
    actual: Array
    """`whole`, folded or sampled as the reference's is."""
    expected: Array
    sensitivity: traces.Sensitivity | None
    is_folded: bool
    finest: np.dtype[Any]
    """The most precise type that the model's floats can be taken to have."""


def measure(
    actual: traces.Trace,
    reference: Stream,
    network: Network,
    tolerance: Tolerance,
    *,
    has_floats: bool = True,
) -> Iterator[TensorError]:
    """In running order. `has_floats` is whether any of the model's inputs is one."""
    scales: dict[int, float] = {}
    previous = 1.0
    for pair in _pairs(actual, reference, network):
        reads = [scales.get(number, 1) for number in pair.layer.reads] if pair.layer else [previous]
        has_floats |= is_float(pair.whole.dtype.name)
        error = _wrong_type(pair) or _error(pair, tolerance, max(reads, default=1), has_floats)
        previous = scales[pair.number] = error.scale
        yield error


def _pairs(actual: traces.Trace, reference: Stream, network: Network) -> Iterator[_Pair]:
    """A number that is traced again is matched with its next use."""
    wanted: dict[int, deque[tuple[Array, traces.Sensitivity | None]]] = defaultdict(deque)
    sensitivities = traces.sensitivities_in(reference)
    for (number, tensor), sensitivity in zip(reference.trace, sensitivities, strict=True):
        wanted[number].append((tensor, sensitivity))
    writers: dict[int, deque[Layer]] = defaultdict(deque)
    for each in network.layers:
        for number in each.writes:
            writers[number].append(each)
    sample_size = reference.metrics.get(traces.SAMPLE_SIZE) or None
    folded_size = reference.metrics.get(traces.FOLDED_SIZE) or None
    finest = np.dtype("float32" if network.rounds_to_float32 else "float64")
    for number, tensor in actual:
        layer = writers[number].popleft() if writers[number] else None
        expected, sensitivity = wanted[number].popleft() if wanted[number] else (None, None)
        if expected is not None and (tensor.size or expected.size):
            folded = traces.fold(tensor, folded_size)
            kept = traces.sample(folded, sample_size)
            yield _Pair(
                number, layer, tensor, kept, expected, sensitivity, folded is not tensor, finest
            )


def _wrong_type(pair: _Pair) -> TensorError | None:
    """Engines may shape a tensor differently, and compute 16-bit floats in 32 bits."""
    dtypes = {pair.actual.dtype.name, pair.expected.dtype.name}
    if pair.actual.size == pair.expected.size and (len(dtypes) == 1 or all(map(is_float, dtypes))):
        return None
    line = f"Its result is {_type(pair.whole)}, and the reference's is {_type(pair.expected)}."
    return TensorError(pair.number, pair.layer, (line,))


def _error(pair: _Pair, tolerance: Tolerance, input_scale: float, has_floats: bool) -> TensorError:
    actual, expected = pair.actual.ravel(), pair.expected.ravel()
    errors = absolute_errors(actual, expected).astype(np.float64)
    wide = widened(expected)
    sizes = np.nan_to_num(abs(wide), nan=0, posinf=0)
    reach, largest = float(sizes.max()), float(errors.max())
    moved = pair.sensitivity or traces.Sensitivity(0, 0, 0)
    rtol, atol, noise = 0.0, 0.5, 0.0
    if floats := is_float(expected.dtype.name):
        types = (pair.whole.dtype, expected.dtype, pair.finest)
        coarser = max(types, key=lambda each: DEFAULT_TOLERANCES[each.name])
        rtol, atol = DEFAULT_TOLERANCES[coarser.name]
        # The model's atol is in its outputs' units, which say nothing of a layer's.
        rtol, atol = max(rtol, tolerance.rtol or 0), atol * input_scale
        noise = max(_NOISE, 4 * float(float_info(coarser).eps))
    # Against the tensor's scale, since a sum that nearly cancels is as noisy as its terms.
    allowed = rtol * np.maximum(sizes, scale_of(expected)) + max(atol + moved.noise, _LEAST)
    with np.errstate(over="ignore", invalid="ignore"):
        excess = float((errors / allowed).max())
        values = wide[np.isfinite(wide)]
        spread = float(values.std()) if values.size else 0.0
        spread = max(spread if spread > reach / 1000 else reach, atol, 1e-30)
        relative = float(np.sqrt(np.mean(errors**2)) / spread) if largest else 0.0
    wrong = int(np.count_nonzero(errors > (allowed if excess > 1 else 0)))
    operator = pair.layer.operator.lower() if pair.layer else ""
    rounds = has_floats or tolerance.steps or any(n in operator for n in _REQUANTISING_OPERATORS)
    is_whole = any(name in operator for name in _ROUNDING_OPERATORS) if floats else bool(rounds)
    has_cancelled = not reach or (rtol * reach < largest and excess <= 1)
    is_rare = wrong <= max(1, _TIE_SHARE * actual.size, 2 * moved.jumping * actual.size)
    return TensorError(
        pair.number,
        pair.layer,
        _in_words(pair, errors, wrong, reach),
        largest,
        np.inf if np.isnan(relative) else relative,
        excess=excess,
        is_noise=relative <= noise and excess < 0.5,
        one_step=is_whole and largest == 1,
        few=wrong <= max(1, _TIE_SHARE * actual.size),
        is_unstable=is_rare and 0 < largest <= 1.01 * moved.jump,
        decides=bool(_DECIDING_OPERATOR.fullmatch(operator)) or _is_index(pair, operator),
        may_be_steep=pair.sensitivity is None
        and (floats or (is_whole and pair.whole.itemsize > 2)),
        has_nan=floats and bool(np.isnan(expected).any()),
        sampled=actual.size < pair.whole.size and not pair.is_folded,
        scale=input_scale if has_cancelled else min(reach, 1),
    )


def _is_index(pair: _Pair, operator: str) -> bool:
    """Such as the second result of a max pooling."""
    return pair.whole.dtype == np.int64 and ("max" in operator or "min" in operator)


def _in_words(pair: _Pair, errors: Array, wrong: int, reach: float) -> tuple[str, ...]:
    whole, worst = pair.whole, int(errors.argmax())
    size = f", by up to {errors[worst]:.3g} in values up to {reach:.3g}"
    size = size if np.isfinite(errors[worst]) else ""
    if pair.is_folded:
        first, end = (each * whole.size // errors.size for each in (worst, worst + 1))
        return (
            f"In its {_type(whole)} result, the digests of {wrong:,} of {errors.size:,} stretches "
            f"differ{size}.",
            f"The worst is from [{position_text(whole, first)}] "
            f"to [{position_text(whole, end - 1)}].",
        )
    sampled = errors.size < whole.size
    flat = traces.sample_positions(whole.size, errors.size)[worst] if sampled else worst
    among = counted(errors.size, "sampled element" if sampled else "element")
    got, wanted = (element_text(each, worst) for each in (pair.actual, pair.expected))
    return (
        f"In its {_type(whole)} result, {wrong:,} of {among} differ{size}.",
        f"[{position_text(whole, flat)}] is {got}, expected {wanted}",
    )


def _type(tensor: Array) -> str:
    return describe(tensor.dtype.name, tensor.shape)
