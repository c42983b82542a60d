"""Reads YAML into plain data that remembers its lines.

Every scalar stays text until the schema says what it is. So `1e-4` is a number where a number is
wanted, and a model named `no` or `010` keeps its name.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from crossproof.base import git_lfs
from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.base.schema import format_size
from crossproof.base.text_encoding import decode_text
from crossproof.config.yaml_errors import ALIAS_REMEDY, BACKSLASH_REMEDY, syntax_error

_NULLS = ("", "~", "null", "Null", "NULL")
_STANDARD_TAG = "tag:yaml.org,2002:"
_CHARACTERS_PER_VALUE = 64
_UNUSABLE = re.compile(r"[\x00\ud800-\udfff]")  # No path, argument or variable can hold these.
_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

MAX_BYTES = 4 << 20
MAX_DEPTH = 32
MAX_VALUES = 500_000
"""An alias counts as all that it stands for, and a long text as several values."""


class Table(dict[str, Any]):
    """A mapping with the `file:line` of each key."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[str, str] = {}
        self.blank: set[str] = set()
        """Keys with nothing after the colon, as opposed to a written `null`."""


class Items(list[Any]):
    """A list with the `file:line` of each item."""

    def __init__(self) -> None:
        super().__init__()
        self.places: list[str] = []


def read_yaml(path: Path) -> Table:
    name = shown(path)
    text = _read_text(path, name)
    try:
        data = _parse(text, name)
    except yaml.MarkedYAMLError as error:
        raise syntax_error(error, name, text) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UsageError(f"{name}:{line}: has a control character.", "Remove it.") from error
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{name}: a \\U escape names no character.", BACKSLASH_REMEDY) from error
    if not isinstance(data, Table):
        raise UsageError(
            f"{name}:1: expected `key: value` lines.", "See `crossproof docs configuration`."
        )
    return data


def _parse(text: str, name: str) -> Any:
    try:
        return _Reader(yaml.parse(text, _FAST_LOADER), name).document()
    except yaml.YAMLError:
        # libyaml refuses `{shape:[4]}`, and its errors do not say what it found.
        return _Reader(yaml.parse(text, yaml.SafeLoader), name).document()


def _read_text(path: Path, name: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.", "Check the path.") from error
    if len(data) > MAX_BYTES:
        raise UsageError(
            f"{name} is over the limit of {format_size(MAX_BYTES)}.",
            "Use globs to list many models.",
        )
    git_lfs.refuse_pointer(data, name)
    try:
        return decode_text(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}:{line}: is not UTF-8 text.", "Save it as UTF-8.") from error


class _Anchored(NamedTuple):
    value: Any
    values: int
    depth: int
    text: str | None = None
    """A scalar as it was written."""


class _Reader:
    """Builds the data from the parser's events, and stops as soon as it is past a limit."""

    def __init__(self, events: Iterator[Any], name: str) -> None:
        self._events = events
        self._place_of_line = cache(lambda line: f"{name}:{line + 1}")
        self._anchors: dict[str, _Anchored | None] = {}
        self._values = self._deepest = 0

    def document(self) -> Any:
        next(self._events)
        if isinstance(next(self._events), yaml.StreamEndEvent):
            return Table()
        data = self._read(next(self._events), depth=0)
        next(self._events)
        if not isinstance(following := next(self._events), yaml.StreamEndEvent):
            place = self._place(following)
            raise UsageError(f"{place}: starts a second YAML document.", "Remove the --- line.")
        return data

    def _place(self, event: Any) -> str:
        return self._place_of_line(event.start_mark.line)

    def _text(self, event: Any) -> str | None:
        """A scalar, or the one that an alias stands for, as it was written."""
        is_alias = isinstance(event, yaml.AliasEvent)
        anchored = self._anchors[event.anchor] if is_alias else None
        return anchored.text if anchored else getattr(event, "value", None)

    def _read(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag not in (None, "!") and not event.tag.startswith(_STANDARD_TAG):
            raise UsageError(
                f"{self._place(event)}: unknown tag {event.tag}.",
                "Put quotes round a value that starts with !.",
            )
        if event.anchor is None:
            return self._value(event, depth)
        if event.anchor in self._anchors:
            problem = f"{self._place(event)}: the anchor &{event.anchor} is repeated."
            raise UsageError(problem, "Rename one of them.")
        self._anchors[event.anchor] = None
        values, deepest, self._deepest = self._values, self._deepest, depth
        value = self._value(event, depth)
        self._anchors[event.anchor] = _Anchored(
            value, self._values - values, self._deepest - depth, self._text(event)
        )
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            problem = f"{self._place(event)}: found undefined alias {event.anchor!r}."
            raise UsageError(problem, ALIAS_REMEDY)
        # One that is inside its own anchor nests without end.
        anchored = self._anchors[event.anchor] or _Anchored(None, 0, MAX_DEPTH + 1)
        self._count(event, anchored.values, depth + anchored.depth)
        return anchored.value

    def _count(self, event: Any, values: int, depth: int) -> None:
        self._values, self._deepest = self._values + values, max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise UsageError(
                f"{self._place(event)}: nested more than {MAX_DEPTH} deep.",
                "Check for an alias inside its own anchor.",
            )
        if self._values > MAX_VALUES:
            raise UsageError(
                f"{self._place(event)}: expands to more than {MAX_VALUES:,} values.",
                "Use fewer aliases, and globs to list many files.",
            )

    def _value(self, event: Any, depth: int) -> Any:
        self._count(event, 1 + len(getattr(event, "value", "")) // _CHARACTERS_PER_VALUE, depth)
        if isinstance(event, yaml.MappingStartEvent):
            return self._table(depth)
        if isinstance(event, yaml.SequenceStartEvent):
            items = Items()
            for item in self._children():
                items.append(self._read(item, depth + 1))
                items.places.append(self._place(item))
            return items
        if unusable := _UNUSABLE.search(event.value):
            fault = "is not text" if unusable[0] == "\0" else "names no character"
            raise UsageError(
                f"{self._place(event)}: {event.value[:80]!r} has an escape that {fault}.",
                BACKSLASH_REMEDY,
            )
        if _is_plain(event):
            return None if event.value in _NULLS else event.value
        return None if event.tag == f"{_STANDARD_TAG}null" else event.value

    def _children(self) -> Iterator[Any]:
        return takewhile(lambda each: not isinstance(each, yaml.CollectionEndEvent), self._events)

    def _table(self, depth: int) -> Table:
        table = Table()
        merged: list[Table] = []
        for key_event in self._children():
            self._read(key_event, depth + 1)
            place, key = self._place(key_event), self._text(key_event)  # Even one named `null`.
            if key is None:
                raise UsageError(f"{place}: a key must be plain text.", "Check the brackets.")
            value = self._read(value_event := next(self._events), depth + 1)
            if key == "<<" and _is_plain(key_event):
                merged += _to_merge(value, merged, place)
            elif key in table:
                raise UsageError(
                    f"{place}: '{key}' is repeated from {table.places[key]}.", "Keep one of them."
                )
            else:
                table[key], table.places[key] = value, place
                if value is None and not self._text(value_event):
                    table.blank.add(key)
        for other in merged:
            for name in [name for name in other if name not in table]:
                table[name], table.places[name] = other[name], other.places[name]
                table.blank |= other.blank & {name}
        return table


def _is_plain(event: Any) -> bool:
    """Whether it is a scalar with no quotes and no tag."""
    return isinstance(event, yaml.ScalarEvent) and event.implicit[0]


def _to_merge(value: Any, earlier: list[Table], place: str) -> list[Table]:
    tables: list[Table] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, Table) for item in tables):
        raise UsageError(f"{place}: << takes mappings.", "Point it at a mapping.")
    # YAML readers disagree on which of two << lines wins.
    if both := set().union(*tables) & set().union(*earlier):
        raise UsageError(
            f"{place}: << is repeated, and both give '{min(both)}'.",
            "Write `<<: [*first, *second]`, where the first wins.",
        )
    return tables
