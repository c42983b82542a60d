"""How far each traced tensor is from the reference's."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from crossproof.base.wording import counted
from crossproof.config.project import Tolerance
from crossproof.formats import traces
from crossproof.judge.compare import DEFAULT_TOLERANCES, absolute_errors, element_text, widened
from crossproof.records import Stream
from crossproof.tensors.layers import Layer, Network
from crossproof.tensors.spec import Array, describe, float_info, is_float

_TIE_SHARE = 0.02
_ROUNDING_OPERATORS = ("floor", "ceil", "round")
_NOISE = 1e-5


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
    """Whether it holds whole numbers, and none is off by more than one."""
    few: bool = False
    sampled: bool = False
    scale: float = 1
    """The size of the values that it stands for, up to 1."""

    @property
    def title(self) -> str:
        return str(self.layer) if self.layer else f"traced tensor {self.number}"


@dataclass(frozen=True)
class _Pair:
    number: int
    layer: Layer | None
    whole: Array
    actual: Array
    """The elements of `whole` that the reference's has too."""
    expected: Array


def measure(
    actual: traces.Trace, reference: Stream, network: Network, tolerance: Tolerance
) -> Iterator[TensorError]:
    """In running order."""
    scales: dict[int, float] = {}
    previous = 1.0
    for pair in _pairs(actual, reference, network):
        reads = [scales.get(number, 1) for number in pair.layer.reads] if pair.layer else [previous]
        error = _wrong_type(pair) or _error(pair, tolerance, max(reads, default=1))
        previous = scales[pair.number] = error.scale
        yield error


def _pairs(actual: traces.Trace, reference: Stream, network: Network) -> Iterator[_Pair]:
    """A number that is traced again is matched with its next use."""
    wanted: dict[int, deque[Array]] = defaultdict(deque)
    for number, tensor in reference.trace:
        wanted[number].append(tensor)
    writers: dict[int, deque[Layer]] = defaultdict(deque)
    for each in network.layers:
        for number in each.writes:
            writers[number].append(each)
    sample_size = reference.metrics.get(traces.SAMPLE_SIZE) or None
    for number, tensor in actual:
        layer = writers[number].popleft() if writers[number] else None
        expected = wanted[number].popleft() if wanted[number] else None
        if expected is not None and (tensor.size or expected.size):
            yield _Pair(number, layer, tensor, traces.sample(tensor, sample_size), expected)


def _wrong_type(pair: _Pair) -> TensorError | None:
    """Engines may shape a tensor differently, and compute 16-bit floats in 32 bits."""
    dtypes = {pair.actual.dtype.name, pair.expected.dtype.name}
    if pair.actual.size == pair.expected.size and (len(dtypes) == 1 or all(map(is_float, dtypes))):
        return None
    line = f"Its result is {_type(pair.whole)}, and the reference's is {_type(pair.expected)}."
    return TensorError(pair.number, pair.layer, (line,))


def _error(pair: _Pair, tolerance: Tolerance, input_scale: float) -> TensorError:
    actual, expected = pair.actual.ravel(), pair.expected.ravel()
    errors = absolute_errors(actual, expected).astype(np.float64)
    values = widened(expected)
    values = values[np.isfinite(values)]
    reach, largest = float(abs(values).max(initial=0)), float(errors.max())
    rtol, atol, noise = 0.0, 0.5, 0.0
    if floats := is_float(expected.dtype.name):
        coarser = max(actual.dtype, expected.dtype, key=lambda each: DEFAULT_TOLERANCES[each.name])
        rtol, atol = DEFAULT_TOLERANCES[coarser.name]
        # The model's atol is in its outputs' units, which say nothing of a layer's.
        rtol, atol = max(rtol, tolerance.rtol or 0), atol * input_scale
        noise = max(_NOISE, 4 * float(float_info(coarser).eps))
    # Against the tensor's scale, since a sum that nearly cancels is as noisy as its terms.
    allowed = max(rtol * reach + atol, float(np.finfo(np.float64).tiny))
    wrong = int(np.count_nonzero(errors > (allowed if largest > allowed else 0)))
    with np.errstate(over="ignore", invalid="ignore"):
        spread = float(values.std()) if values.size else 0.0
        spread = max(spread if spread > reach / 1000 else reach, atol, 1e-30)
        relative = float(np.sqrt(np.mean(errors**2)) / spread) if largest else 0.0
    operator = pair.layer.operator.lower() if pair.layer else ""
    is_whole = not floats or any(name in operator for name in _ROUNDING_OPERATORS)
    has_cancelled = not reach or rtol * reach < largest <= allowed
    return TensorError(
        pair.number,
        pair.layer,
        _in_words(pair, errors, wrong, reach),
        largest,
        np.inf if np.isnan(relative) else relative,
        excess=largest / allowed,
        is_noise=relative <= noise and largest < allowed / 2,
        one_step=is_whole and largest == 1,
        few=wrong <= max(1, _TIE_SHARE * actual.size),
        sampled=actual.size < pair.whole.size,
        scale=input_scale if has_cancelled else min(reach, 1),
    )


def _in_words(pair: _Pair, errors: Array, wrong: int, reach: float) -> tuple[str, ...]:
    whole, worst = pair.whole, int(errors.argmax())
    sampled = errors.size < whole.size
    flat = traces.sample_positions(whole.size, errors.size)[worst] if sampled else worst
    position = ", ".join(map(str, np.unravel_index(flat, whole.shape)))
    among = counted(errors.size, "sampled element" if sampled else "element")
    size = f", by up to {errors[worst]:.3g} in values up to {reach:.3g}"
    got, wanted = (element_text(each, worst) for each in (pair.actual, pair.expected))
    return (
        f"In its {_type(whole)} result, {wrong:,} of {among} differ"
        f"{size if np.isfinite(errors[worst]) else ''}.",
        f"[{position}] is {got}, expected {wanted}",
    )


def _type(tensor: Array) -> str:
    return describe(tensor.dtype.name, tensor.shape)
