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
def filled_with_junk(test_module: object = None) -> Iterator[None]:
    """Numba knows NumPy's functions by their identity, so under it they stay as they are."""
    makers: tuple[object, ...] = () if "numba" in sys.modules else (np.empty, np.empty_like)
    bound = [
        (names, name, value)
        for names in (vars(np), getattr(test_module, "__dict__", {}))
        for name, value in names.items()
        if id(value) in map(id, makers)
    ]
    for names, name, make in bound:
        names[name] = _filling(make)
    try:
        yield
    finally:
        for names, name, make in bound:
            names[name] = make


def _filling(make: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(make)
    def filled(*arguments: Any, **options: Any) -> Any:
        array = make(*arguments, **options)
        is_plain = type(array) is np.ndarray and array.dtype.kind in "biufcV"
        if is_plain and not array.dtype.hasobject and 0 < array.nbytes <= _MOST_BYTES:
            content = array.ravel("K").view(np.uint8)
            content.fill(_JUNK)
            if array.dtype == bool:  # It has no wrong value, so each run of places gets both.
                content[::2], content[1::2] = array.size // 2 % 2, 1 - array.size // 2 % 2
        return array

    return filled
