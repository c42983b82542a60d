"""Writes Python values as C initializers."""

import os
from collections.abc import Iterable

_PLAIN = frozenset(range(0x20, 0x7F)) - set(b'"\\?')
_ESCAPES = [f"\\{byte:o}" for byte in range(256)]
_BYTES_A_LINE = 1024


def string(value: str | bytes) -> str:
    escaped = (chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in os.fsencode(value))
    return f'"{"".join(escaped)}"'


def long_string(content: bytes) -> str:
    """On many lines. It compiles many times faster than a list of numbers."""
    lines = (content[at : at + _BYTES_A_LINE] for at in range(0, len(content), _BYTES_A_LINE))
    return "".join(f'"{"".join([_ESCAPES[byte] for byte in line])}"\n' for line in lines) or '""'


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
