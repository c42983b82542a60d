"""From printed digits to the values that they could stand for."""

import math
import re
import sys
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from crossproof.config.standalone import ConsoleRules
from crossproof.tensors.spec import Array, is_float, numpy_dtype

_DECIMAL = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?", re.ASCII)
_HEXADECIMAL = re.compile(r"[+-]?0x[0-9a-f]+(?:\.[0-9a-f]*)?(?:p[+-]?\d{1,4})?", re.ASCII)
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)")
_LONGEST_NUMBER = 400
_PRINTF_PRECISION = 6


class Unreadable(Exception):
    """A printout cannot be read as outputs. Its text is a sentence that says why."""


def is_number(word: str) -> bool:
    forms, lower = (_DECIMAL, _HEXADECIMAL, _NOT_FINITE), word[:_LONGEST_NUMBER].lower()
    return lower in ("true", "false") or any(form.fullmatch(lower) for form in forms)


def read_numbers(words: Sequence[str], dtype: str, rules: ConsoleRules) -> Array:
    """Three rows: each number, and the least and greatest values that print like it."""
    if too_long := [word for word in words if len(word) > _LONGEST_NUMBER]:
        raise _not_a(too_long[0], "a number")
    words = [word.lower() for word in words]
    if not is_float(dtype):
        return np.array([[_integer(word, dtype) for word in words]] * 3, dtype)
    values = np.array([_float(word) for word in words], np.float64)
    units = _last_places(words, rules.float_format)
    if rules.truncates:
        below, above = units * (np.signbit(values) | (values == 0)), units * ~np.signbit(values)
    else:
        below = above = units / 2
    with np.errstate(all="ignore"):
        nearest = values.astype(numpy_dtype(dtype))
        # The margin covers the rounding in this arithmetic.
        spacing = 2 * abs(np.spacing(values / 2))
        margin = np.where(units > spacing, spacing, 0)
        largest = np.where(np.isfinite(values), sys.float_info.max, np.inf)
        low = _towards(np.maximum(values - below - margin, -largest), nearest)
        high = _towards(np.minimum(values + above + margin, largest), nearest)
    return np.stack([nearest, low, high])


def _towards(bounds: Array, inside: Array) -> Array:
    """The last value of the type on the way from `inside` to each bound."""
    rounded = bounds.astype(inside.dtype)
    wide, start = rounded.astype(np.float64), inside.astype(np.float64)
    overshot = abs(wide - start) > abs(bounds - start)
    return np.where(overshot, np.nextafter(rounded, inside), rounded)


def _not_a(word: str, kind: str) -> Unreadable:
    return Unreadable(f"'{word[:60]}' is not {kind}.")


def _float(word: str) -> float:
    if _NOT_FINITE.fullmatch(word):
        return float(word)
    if _DECIMAL.fullmatch(word):
        # The largest double prints as up to 2e+308, which is past it.
        rounded_up = sys.float_info.max < abs(Decimal(word)) <= Decimal("2e308")
        return math.copysign(sys.float_info.max, float(word)) if rounded_up else float(word)
    if _HEXADECIMAL.fullmatch(word) and "p" in word:
        try:
            return float.fromhex(word)
        except OverflowError:
            pass
    raise _not_a(word, "a number")


def _integer(word: str, dtype: str) -> int:
    word = {"true": "1", "false": "0"}.get(word, word)
    if _DECIMAL.fullmatch(word):
        number = Decimal(word)
    elif _HEXADECIMAL.fullmatch(word) and not {".", "p"} & set(word):
        number = Decimal(int(word, 16))
    else:
        raise _not_a(word, "a number")
    least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not least <= number <= most or number != int(number):
        raise _not_a(word, f"a value of {dtype}")
    return int(number)


def _last_places(words: Sequence[str], declared: str | None) -> Array:
    """What the last digit of each number is worth, counting zeros that were left off its end."""
    numbers = {i: Decimal(word) for i, word in enumerate(words) if _DECIMAL.fullmatch(word)}
    if declared:
        precision = int(declared[2:-1] or 0) if "." in declared else _PRINTF_PRECISION
        finest = -precision if declared.endswith("f") else None
        digits = {"e": precision + 1, "g": max(precision, 1)}.get(declared[-1])
    else:
        # A format keeps so many decimals, or so many digits, and at least the most that is seen.
        # Which of the two it is cannot be told, so the coarser reading holds for each number.
        finest = min((int(each.as_tuple().exponent) for each in numbers.values()), default=None)
        digits = max((len(each.as_tuple().digits) for each in numbers.values()), default=None)
    units = np.zeros(len(words))
    for index, number in numbers.items():
        places = [] if finest is None else [finest]
        if number and digits:
            places.append(number.adjusted() + 1 - digits)
        if places and (number or "e" not in words[index]):  # 0.0e+00 is exactly zero.
            units[index] = 10.0 ** min(max(places), sys.float_info.max_10_exp)
    return units
