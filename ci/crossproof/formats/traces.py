"""A reference's intermediate tensors, kept small enough to ride in every bundle."""

from collections.abc import Sequence

import numpy as np

from crossproof import records
from crossproof.tensors.spec import Array

MAX_CASE_BYTES = 2 << 20
MAX_BUNDLE_BYTES = 64 << 20
SAMPLE_SIZE = "sample_size"
"""A METRIC of a stored trace: a tensor with more elements than this is cut down to a sample."""

Trace = Sequence[tuple[int, Array]]

_SMALLEST_SAMPLE = 16
_HEADER_BYTES = 64


def encode_within_limit(trace: Trace) -> bytes:
    """Large tensors are sampled rather than dropped, so that every layer is still checked."""
    sizes = np.array([tensor.size for _, tensor in trace], np.int64)
    widths = np.array([tensor.itemsize for _, tensor in trace], np.int64)

    def running_total(count: int) -> Array:
        return _HEADER_BYTES + np.cumsum(np.minimum(sizes, count) * widths + _HEADER_BYTES)

    largest = count = int(sizes.max(initial=0))
    while count > _SMALLEST_SAMPLE and running_total(count)[-1] > MAX_CASE_BYTES:
        count = max(count * 7 // 8, _SMALLEST_SAMPLE)
    fitting = trace[: int(np.count_nonzero(running_total(count) <= MAX_CASE_BYTES))]
    kept = [(number, sample(tensor, count)) for number, tensor in fitting]
    return records.encode_trace(kept, {SAMPLE_SIZE: count} if count < largest else {})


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
