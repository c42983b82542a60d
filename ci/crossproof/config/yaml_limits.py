"""Measures a YAML file from its parser's events, before any of it is built in memory."""

from collections.abc import Iterable

import yaml

from crossproof.base.errors import UsageError

MAX_BYTES = 4 << 20
MAX_DEPTH = 32
MAX_VALUES = 500_000

_CHARACTERS_PER_VALUE = 64


def too_deep(place: str) -> UsageError:
    return UsageError(
        f"{place}: nested more than {MAX_DEPTH} deep.", "Check for an alias inside its own anchor."
    )


def check_size(events: Iterable[yaml.Event], name: str) -> None:
    """An alias counts as all that it stands for, and a long text as several values."""
    total = 0
    anchored: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = 1 + len(event.value) // _CHARACTERS_PER_VALUE
            total += anchored[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            total += anchored.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            anchored[anchor] = total - before
        if len(unclosed) > MAX_DEPTH:
            raise too_deep(_place(event, name))
        if total > MAX_VALUES:
            raise UsageError(
                f"{_place(event, name)}: expands to more than {MAX_VALUES:,} values.",
                "Use fewer aliases, and globs to list many files.",
            )


def _place(event: yaml.Event, name: str) -> str:
    return f"{name}:{event.start_mark.line + 1}" if event.start_mark else name
