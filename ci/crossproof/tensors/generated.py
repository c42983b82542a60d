"""The input sets that crossproof makes up: `ones`, `random` and `edges`.

Every value is the same on every machine. `ranges` go by an input's name or position.
"""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crossproof.base.errors import UsageError
from crossproof.tensors.spec import Array, InputSpec, float_info, is_float, numpy_dtype
from crossproof.tensors.state import position

Range = tuple[float, float]

_WIDE_INTEGER_BOUND = 100
_HUNDREDS = (100.0, 999.0)


@dataclass(frozen=True)
class InputCall:
    """The inputs of one call."""

    tensors: list[Array]
    name: str = ""
    """Only those of `edges` have one."""
    is_beyond_random: bool = False
    """Whether it holds values that `random` never could, and that the model may not be for."""


def ones(specs: Sequence[InputSpec]) -> list[Array]:
    return [np.ones(spec.shape, numpy_dtype(spec.dtype)) for spec in specs]


def random(
    specs: Sequence[InputSpec], seed: int, ranges: Mapping[str, Range], call: int = 0
) -> list[Array]:
    tensors = []
    for index, (spec, bounds) in enumerate(zip(specs, bounds_of(specs, ranges), strict=True)):
        bits = noise(f"{seed}/{index}/{call}" if call else f"{seed}/{index}", spec.shape)
        tensors.append(
            _typed((_floats if is_float(spec.dtype) else _integers)(bits, spec, bounds), spec)
        )
    return tensors


def edges(specs: Sequence[InputSpec], seed: int, ranges: Mapping[str, Range]) -> list[InputCall]:
    """The mixture comes first, since a long model may get only one call."""
    bounds = bounds_of(specs, ranges)
    columns = [
        _edges_of(spec, limits, noise(f"{seed}/{index}/edges", spec.shape))
        for index, (spec, limits) in enumerate(zip(specs, bounds, strict=True))
    ]
    is_beyond = any(
        limits is None and (is_float(spec.dtype) or numpy_dtype(spec.dtype).itemsize > 2)
        for spec, limits in zip(specs, bounds, strict=True)
    )
    distinct: dict[bytes, InputCall] = {}
    for row, name in enumerate(("mixed extremes", "silence", "lowest values", "highest values")):
        tensors = [_typed(column[row], spec) for spec, column in zip(specs, columns, strict=True)]
        content = b"".join(each.tobytes() for each in tensors)
        distinct.setdefault(content, InputCall(tensors, name, is_beyond and name != "silence"))
    return list(distinct.values())


def bounds_of(specs: Sequence[InputSpec], ranges: Mapping[str, Range]) -> list[Range | None]:
    for name in ranges:
        position(specs, name, "`ranges` names no input")
    return [
        ranges.get(spec.name) or ranges.get(str(index)) or spec.range
        for index, spec in enumerate(specs)
    ]


def pinned(specs: Sequence[InputSpec], ranges: Mapping[str, Range]) -> dict[int, Array]:
    """By position, the inputs that `ranges` leaves only one value."""
    bounds_of(specs, ranges)
    written = ((i, ranges.get(spec.name) or ranges.get(str(i))) for i, spec in enumerate(specs))
    single = {index: each for index, each in written if each and each[0] == each[1]}
    return {i: random([specs[i]], 0, {"0": each})[0] for i, each in single.items()}


def at_rest(spec: InputSpec) -> Array:
    return np.full(spec.shape, spec.zero_point, numpy_dtype(spec.dtype))


def noise(stream: str, shape: tuple[int, ...]) -> Array:
    """64 bits for each element. NumPy's generators promise no stable stream between releases."""
    return np.frombuffer(hashlib.shake_128(stream.encode()).digest(8 * math.prod(shape)), "<u8")


def _typed(values: Array, spec: InputSpec) -> Array:
    return values.astype(numpy_dtype(spec.dtype)).reshape(spec.shape)


def _edges_of(spec: InputSpec, bounds: Range | None, bits: Array) -> tuple[Array, ...]:
    """Mixed, silent, lowest and highest."""
    if not is_float(spec.dtype):
        low, high = _integer_bounds(spec, bounds or (-(2**64), 2**64))
        silence, lowest, highest = (
            np.full(bits.shape, value % 2**64, np.uint64)
            for value in (min(max(spec.zero_point, low), high), low, high)
        )
        return np.where(bits & np.uint64(1), lowest, highest), silence, lowest, highest
    if bounds is None:
        large = _floats(bits, spec, _HUNDREDS)
        return np.where(bits & np.uint64(1), -large, large), np.zeros(bits.shape), -large, large
    _floats(bits[:0], spec, bounds)  # Which refuses a range that the type cannot hold.
    low_end, high_end = _inside(bounds, spec)
    silence, lowest, highest = (
        np.full(bits.shape, value) for value in (np.clip(0, low_end, high_end), low_end, high_end)
    )
    return np.where(bits & np.uint64(1), lowest, highest), silence, lowest, highest


def _inside(bounds: Range, spec: InputSpec) -> Range:
    """The nearest values that the type holds. Rounding outwards would leave the range."""
    exact = np.array(bounds)
    ends = exact.astype(numpy_dtype(spec.dtype))
    is_outside = (ends.astype(np.float64) - exact) * (-1, 1) > 0
    low, high = np.where(is_outside, np.nextafter(ends, ends[::-1]), ends).astype(np.float64)
    return low, high


def _floats(bits: Array, spec: InputSpec, bounds: tuple[float, float] | None) -> Array:
    low, high = bounds or (-1.0, 1.0)
    largest = float(float_info(numpy_dtype(spec.dtype)).max)
    if not -largest <= low <= high <= largest:
        raise _impossible(spec, low, high)
    fraction = (bits >> np.uint64(11)) * 2.0**-53
    return np.asarray(np.clip(low * (1 - fraction) + high * fraction, low, high))


def _integer_bounds(spec: InputSpec, bounds: Range) -> tuple[int, int]:
    dtype = numpy_dtype(spec.dtype)
    least, most = (0, 1) if spec.dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    low, high = max(math.ceil(bounds[0]), least), min(math.floor(bounds[1]), most)
    if low > high:
        raise _impossible(spec, *bounds)
    return low, high


def _integers(bits: Array, spec: InputSpec, bounds: Range | None) -> Array:
    # Wide integers stay small, since overflow in a sum of them is undefined in C.
    reach = _WIDE_INTEGER_BOUND if numpy_dtype(spec.dtype).itemsize > 2 else 2**16
    low, high = _integer_bounds(spec, bounds or (-reach, reach))
    span = high - low + 1
    offsets = bits % np.uint64(span) if span < 2**64 else bits
    return np.asarray(offsets + np.uint64(low % 2**64))


def _impossible(spec: InputSpec, low: float, high: float) -> UsageError:
    return UsageError(
        f"The range [{low:g}, {high:g}] does not suit a {spec.dtype} input.",
        "Write it as [lowest, highest], with values that the type can hold.",
    )
