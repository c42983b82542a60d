"""Writes Python values as C initializers."""

import os
from collections.abc import Iterable

_PLAIN = frozenset(range(0x20, 0x7F)) - set(b'"\\?')


def string(value: str | bytes) -> str:
    escaped = (chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in os.fsencode(value))
    return f'"{"".join(escaped)}"'


def braces(items: Iterable[object]) -> str:
    return f"{{{', '.join(map(str, items)) or 0}}}"


def array(element_type: str, items: Iterable[str]) -> str:
    rows = "".join(f"\n    {item}," for item in items)
    return f"(const {element_type}[]){{{rows}\n}}" if rows else "NULL"


def struct(**members: str | int) -> str:
    """A string is C already."""
    return braces(
        f".{name} = {value if isinstance(value, str) else int(value)}"
        for name, value in members.items()
    )
