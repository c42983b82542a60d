"""The tables that the int16 kernels interpolate in.

Each entry is moved by half of the error that a straight line makes midway to the next.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from crossproof.frontends.tflite.lowering.quantisation import rounded
from crossproof.tensors.spec import Array

_SPAN = np.float32(65535)


def logistic_table() -> Array:
    def logistic(x: Array) -> Array:
        return np.asarray(65536 / (1 + np.exp(-x / 24)))

    x = np.arange(256.0)
    bulge = logistic(x) - (logistic(x - 0.5) + logistic(x + 0.5)) / 2
    table: Array = rounded(logistic(x) + bulge / 2).astype(np.uint16)
    table[-1] = 65535
    return table


def exp_table() -> Array:
    """On [-10, 0]."""
    step = np.float32(10) / _SPAN
    return _sampled(lambda x: np.exp(x.astype(np.float64)).astype(np.float32), -step * _SPAN, 0)


def one_over_one_plus_table() -> Array:
    """On [0, 1]."""
    return _sampled(lambda x: 1 / (1 + x), 0, np.float32(1) / _SPAN * _SPAN)


def _sampled(function: Callable[[Array], Array], low: Any, high: Any) -> Array:
    """513 entries in Q0.15. Every step is in float32, as TFLite Micro's are."""
    unit = np.float32(2) / _SPAN
    to_steps = np.float32(65536) / (unit * np.float32(32767) + unit * np.float32(32768))
    step = np.float32(high - low) / 512
    x = low + np.arange(513, dtype=np.float32) * step
    exact = function(x) * to_steps
    entries = rounded(exact)
    midway = rounded((exact[1:] + entries[:-1]) / 2)
    entries[:-1] -= rounded((midway - rounded(function(x[:-1] + step / 2) * to_steps)) / 2)
    return np.asarray(entries.clip(-32768, 32767), np.int16)
