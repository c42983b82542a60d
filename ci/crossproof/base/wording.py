"""Phrases that messages share."""

from collections.abc import Iterable, Sequence

from crossproof.base.schema import format_size

_LAST_LINES_SHOWN = 8
_LAST_CHARACTERS_READ = 1 << 18


def amount(size: int) -> str:
    return f"{size:,} bytes ({format_size(size)})" if size >= 1024 else counted(size, "byte")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def at_most(limit: int, lines: Sequence[str]) -> list[str]:
    if len(lines) <= limit + 1:
        return list(lines)
    return [*lines[:limit], f"and {len(lines) - limit:,} more"]


def last_words(console: str) -> str:
    end = console[-_LAST_CHARACTERS_READ:].splitlines()
    lines = [line for line in end if line and "crossproof-fault:" not in line]
    shown = "".join(f"\n  {line[:1000]}" for line in lines[-_LAST_LINES_SHOWN:])
    return f"\nIt printed:{shown}" if shown else ""
