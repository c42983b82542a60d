"""Reads the variables of a `sweep`, and the values of each."""

import math
import re
from collections.abc import Sequence
from typing import Any

from crossproof.base.errors import UsageError
from crossproof.base.sweep_names import VALUE, VARIABLE
from crossproof.config.signature import number_in
from crossproof.config.yaml_file import Items, Table

MAX_MODELS = 10_000

_MAX_CHARACTERS = 40
_EXAMPLE = "Write it like `sweep: {N: [1, 3, 16, 17]}`."
_TYPED_RANGE = re.compile(r"(-?\d+) *(?:\.\.+[=<]?|-|:|to|[\u2013\u2026]) *(-?\d+)")


def read_sweep(written: Any, place: str) -> dict[str, tuple[str, ...]]:
    if not (isinstance(written, Table) and written):
        raise UsageError(f"{place}: `sweep` should give each variable its values.", _EXAMPLE)
    for name in written:
        if not VARIABLE.fullmatch(name):
            raise UsageError(
                f"{written.places[name]}: {name[:80]!r} cannot name a variable of a sweep.",
                f"A name is one that C allows, and its values are in brackets. {_EXAMPLE}",
            )
    sweep = {name: _values(name, each, written.places[name]) for name, each in written.items()}
    _refuse_too_many(math.prod(map(len, sweep.values())), place)
    return sweep


def _refuse_too_many(models: int, place: str) -> None:
    if models > MAX_MODELS:
        raise UsageError(
            f"{place}: the sweep makes {models:,} models, and the limit is {MAX_MODELS:,}.",
            "Each is built for every target. Keep the values at which the code takes another path.",
        )


def _values(name: str, written: Any, place: str) -> tuple[str, ...]:
    items = written if isinstance(written, Items) else [written]
    places = written.places if isinstance(written, Items) else [place]
    if not items or written is None:
        raise UsageError(f"{place}: {name} has no values, so nothing would be tested.", _EXAMPLE)
    values: dict[object, str] = {}
    for item, where in zip(items, places, strict=True):
        for text in _span(name, item, where) if isinstance(item, Table) else [item]:
            if (meaning := _meaning(name, text, where)) in values:
                raise UsageError(f"{where}: {name} has the value {text} twice.", "Keep one.")
            values[meaning] = text
        _refuse_too_many(len(values), where)
    return tuple(values.values())


def _meaning(name: str, text: Any, place: str) -> object:
    """What tells one value from another: 16 and 0x10 are the same."""
    if not isinstance(text, str):
        what = "an empty value" if text is None else "a list inside its list"
        raise UsageError(
            f"{place}: {name} has {what}.",
            'A value is a number or a name. For NULL, write "NULL".',
        )
    if ends := _TYPED_RANGE.fullmatch(text):
        raise UsageError(
            f"{place}: {name} has '{text}', which is not how a range is written.",
            f"Write `{name}: {{from: {ends[1]}, to: {ends[2]}}}`, which has both ends.",
        )
    if not VALUE.fullmatch(text) or len(text) > _MAX_CHARACTERS or ".." in text:
        raise UsageError(
            f"{place}: {name} has {text[:80]!r}, which is not one number or one short name.",
            f"Write a list like `{name}: [1, 3, 16]`, or else `{name}: {{from: 1, to: 17}}`.",
        )
    try:
        number = number_in(text)
    except ValueError as error:
        raise UsageError(f"{place}: {name}: {error}.") from error
    return text if number is None else number


def _span(name: str, written: Table, place: str) -> Sequence[str]:
    given = {"step": "1"} | written
    is_whole = all(re.fullmatch(r"-?\d{1,19}", str(each)) for each in given.values())
    if given.keys() != {"from", "to", "step"} or not is_whole:
        raise UsageError(
            f"{place}: the range of {name} should have whole numbers for `from` and `to`.",
            f"Write it like `{name}: {{from: 1, to: 17}}`. It may also have a `step`.",
        )
    first, last, step = (int(given[key]) for key in ("from", "to", "step"))
    if first > last or step < 1:
        raise UsageError(
            f"{place}: the range of {name} is empty.",
            "Put the lower end in `from`, and keep `step` above 0.",
        )
    _refuse_too_many((last - first) // step + 1, place)
    return [str(value) for value in range(first, last + 1, step)]
