"""The input sets that crossproof makes up: `ones` and `random`."""

import hashlib
import math
from collections.abc import Mapping, Sequence

import numpy as np

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.tensors.spec import Array, InputSpec, float_info, is_float, numpy_dtype

_WIDE_INTEGER_BOUND = 100


def ones(specs: Sequence[InputSpec]) -> list[Array]:
    return [np.ones(spec.shape, numpy_dtype(spec.dtype)) for spec in specs]


def random(
    specs: Sequence[InputSpec], seed: int, ranges: Mapping[str, tuple[float, float]]
) -> list[Array]:
    """The same values on every machine. `ranges` goes by an input's name or position."""
    known = [spec.name for spec in specs if spec.name] + [str(i) for i in range(len(specs))]
    for name in ranges:
        if name not in known:
            raise UsageError(f"`ranges` names no input '{name}'.", choices_remedy(name, known))
    return [
        _draw(
            spec, ranges.get(spec.name) or ranges.get(str(index)) or spec.range, f"{seed}/{index}"
        )
        for index, spec in enumerate(specs)
    ]


def _draw(spec: InputSpec, bounds: tuple[float, float] | None, stream: str) -> Array:
    # Not numpy's generators: they promise no stable stream from one release to the next.
    noise = hashlib.shake_128(stream.encode()).digest(8 * math.prod(spec.shape))
    bits = np.frombuffer(noise, "<u8")
    draw = _floats if is_float(spec.dtype) else _integers
    return draw(bits, spec, bounds).astype(numpy_dtype(spec.dtype)).reshape(spec.shape)


def _floats(bits: Array, spec: InputSpec, bounds: tuple[float, float] | None) -> Array:
    low, high = bounds or (-1.0, 1.0)
    largest = float(float_info(numpy_dtype(spec.dtype)).max)
    if not -largest <= low <= high <= largest:
        raise _impossible(spec, low, high)
    fraction = (bits >> np.uint64(11)) * 2.0**-53
    return np.asarray(np.clip(low * (1 - fraction) + high * fraction, low, high))


def _integers(bits: Array, spec: InputSpec, bounds: tuple[float, float] | None) -> Array:
    dtype = numpy_dtype(spec.dtype)
    least, most = (0, 1) if spec.dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if bounds is None:
        # Wide integers stay small, since overflow in a sum of them is undefined in C.
        wide = dtype.itemsize > 2
        bounds = (-_WIDE_INTEGER_BOUND, _WIDE_INTEGER_BOUND) if wide else (least, most)
    low, high = max(math.ceil(bounds[0]), least), min(math.floor(bounds[1]), most)
    if low > high:
        raise _impossible(spec, *bounds)
    span = high - low + 1
    offsets = bits % np.uint64(span) if span < 2**64 else bits
    return np.asarray(offsets + np.uint64(low % 2**64))


def _impossible(spec: InputSpec, low: float, high: float) -> UsageError:
    return UsageError(
        f"The range [{low:g}, {high:g}] does not suit a {spec.dtype} input.",
        "Write it as [lowest, highest], with values that the type can hold.",
    )
