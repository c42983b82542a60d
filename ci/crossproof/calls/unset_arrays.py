"""Keeps an output that a function never wrote from being right by chance.

NumPy hands freed memory out again as it is, so a new `np.empty` often holds the last test's
answers, or the expected ones.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import numpy as np

_JUNK = 0xCD  # As on the bare-metal targets.
_MOST_BYTES = 64 << 20  # A larger array comes fresh from the system, and may never be touched.


@contextmanager
def filled_with_junk() -> Iterator[None]:
    """Numba knows NumPy's functions by their identity, so under it they stay as they are."""
    names = () if "numba" in sys.modules else ("empty", "empty_like")
    originals = {name: getattr(np, name) for name in names}
    vars(np).update({name: _filling(each) for name, each in originals.items()})
    try:
        yield
    finally:
        vars(np).update(originals)


def _filling(make: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(make)
    def filled(*arguments: Any, **options: Any) -> Any:
        array = make(*arguments, **options)
        is_plain = type(array) is np.ndarray and array.dtype.kind in "iufcV"
        if is_plain and not array.dtype.hasobject and 0 < array.nbytes <= _MOST_BYTES:
            array.ravel("K").view(np.uint8).fill(_JUNK)
        return array

    return filled
