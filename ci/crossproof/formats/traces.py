"""A reference's intermediate tensors for one call, as they ride in a bundle.

The file is a record stream: a TRACE for each tensor, and one TENSOR with a row of `Sensitivity`
for each of them, where that was measured.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crossproof import records
from crossproof.tensors.spec import Array, is_float, widened

MAX_CALL_BYTES = 32 << 20
"""Past this, the largest tensors are folded."""
MAX_CASE_BYTES = 4 << 20
"""Once a case's tensors take this much, its later calls go without."""
MAX_SEQUENCE_BYTES = 32 << 20
"""The same, for the frames of a stream."""
MAX_BUNDLE_BYTES = 1 << 30
FOLDED_SIZE = "folded_size"
"""A METRIC: a tensor with more elements than this is folded."""
SAMPLE_SIZE = "sample_size"
"""A METRIC in bundle format 1: a tensor with more elements than this is cut down to a sample."""

Trace = Sequence[tuple[int, Array]]

_SMALLEST_FOLD = 16
_HEADER_BYTES = 64


class Sensitivity(NamedTuple):
    """How a tensor of the reference's moves when the inputs are nudged up and down."""

    noise: float
    """The most that an element moves smoothly, beyond what `rtol` allows it."""
    jump: float
    """The most that one moves all at once, as at a rounding tie."""
    jumping: float
    """The share of the elements that do."""


def folded_size(trace: Trace) -> int | None:
    """The most elements that a tensor can keep. None if all of them fit."""
    sizes = np.array([tensor.size for _, tensor in trace], np.int64)
    whole = np.array([tensor.nbytes for _, tensor in trace], np.int64)
    largest = count = int(sizes.max(initial=0))
    while count > _SMALLEST_FOLD:
        if (np.where(sizes > count, 8 * count, whole) + _HEADER_BYTES).sum() <= MAX_CALL_BYTES:
            break
        count = max(count * 7 // 8, _SMALLEST_FOLD)
    return count if count < largest else None


def fold(tensor: Array, count: int | None) -> Array:
    """A digest: the sum of each of `count` stretches, with scattered signs.

    Every element takes part, and unlike a hash it lets rounding stay small. This is part of the
    bundle's format.
    """
    if count is None or tensor.size <= count:
        return tensor
    signs = 1 - 2 * (np.arange(tensor.size, dtype=np.int64) * 2654435761 >> 15 & 1)
    starts = np.arange(count, dtype=np.int64) * tensor.size // count
    if not is_float(tensor.dtype.name):
        return np.add.reduceat(tensor.ravel().astype(np.int64) * signs, starts)
    values = np.nan_to_num(widened(tensor.ravel()), nan=0, posinf=0, neginf=0)
    with np.errstate(over="ignore"):
        return np.add.reduceat(values * signs, starts)


def encode(trace: Trace, folded_to: int | None, sensitivities: Sequence[Sensitivity]) -> bytes:
    """`trace` is folded already."""
    metrics = {FOLDED_SIZE: folded_to} if folded_to else {}
    return records.encode_trace(trace, metrics, [np.array(sensitivities)] if sensitivities else [])


def sensitivities_in(stream: records.Stream) -> Sequence[Sensitivity | None]:
    """One for each traced tensor."""
    if [each.shape for each in stream.tensors] != [(len(stream.trace), len(Sensitivity._fields))]:
        return [None] * len(stream.trace)
    return [Sensitivity(*row) for row in stream.tensors[0].tolist()]


def sample(tensor: Array, count: int | None) -> Array:
    if count is None or tensor.size <= count:
        return tensor
    return tensor.ravel()[sample_positions(tensor.size, count)]


def sample_positions(size: int, count: int) -> Array:
    """One element from each of `count` equal stretches, with the first and the last among them.

    This is part of the bundle's format. A fixed stride could see one channel and no other.
    """
    edges = np.arange(count + 1, dtype=np.int64) * size // count
    scattered = np.arange(count, dtype=np.int64) * 2654435761 >> 7
    positions: Array = edges[:-1] + scattered % np.diff(edges)
    positions[-1] = size - 1
    return positions
