"""Reads which lines of a C file each `#if` decides on, and which lines the preprocessor kept."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKENS = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(//[^\n]*|/\*.*?\*/)""", re.DOTALL)
_DIRECTIVE = re.compile(r"\s*#\s*(\w*)\s*(.*)", re.DOTALL)
_LINE_MARKER = re.compile(rb'# (\d+) "((?:\\.|[^"\\])*)"')
# Lines that are meant to be left out, whatever the target.
_ON_PURPOSE = re.compile(r"__cplusplus|^#(el)?if 0$|^#else of #if 1$")
_MAX_CONDITION = 120


@dataclass
class Conditional:
    """What lies between one `#if`, `#elif` or `#else` and the next."""

    condition: str
    opening: str
    """The `#if` that it belongs to."""
    is_on_purpose: bool
    lines: list[int] = field(default_factory=list)
    """Those with code, leaving out any that an inner `#if` decides on."""


def conditionals(text: str) -> list[Conditional]:
    """Only those that have code of their own, and that some target could compile."""
    found: list[Conditional] = []
    stack: list[Conditional] = []
    for number, line in _logical_lines(text):
        directive = _DIRECTIVE.match(line)
        if directive is None:
            if stack and line.strip():
                stack[-1].lines.append(number)
            continue
        word, written = directive[1], " ".join(f"#{directive[1]} {directive[2]}".split())
        opening = stack.pop().opening if stack and word.startswith(("el", "endif")) else written
        if word.startswith(("if", "el")):
            condition = f"#else of {opening}" if word == "else" else written
            is_on_purpose = any(each.is_on_purpose for each in stack) or _ON_PURPOSE.search(
                condition
            )
            stack.append(Conditional(condition[:_MAX_CONDITION], opening, bool(is_on_purpose)))
            found.append(stack[-1])
    return [each for each in found if each.lines and not each.is_on_purpose]


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments. A line that is continued has the number of its start."""
    bare = _TOKENS.sub(lambda found: "\n" * found[1].count("\n") if found[1] else found[0], text)
    start, joined = 1, ""
    for number, line in enumerate(bare.split("\n"), 1):
        joined += line.removesuffix("\\")
        if not line.endswith("\\"):
            yield start, joined
            start, joined = number + 1, ""


def kept_lines(preprocessed: bytes) -> dict[str, set[int]]:
    """For every file that was read, the lines that left any code."""
    kept: dict[bytes, set[int]] = defaultdict(set)
    lines, number = set[int](), 0
    for line in preprocessed.split(b"\n"):
        if marker := _LINE_MARKER.match(line):
            lines, number = kept[marker[2]], int(marker[1])
            continue
        if line.strip():
            lines.add(number)
        number += 1
    # The preprocessor writes a name as a C string.
    return {
        os.fsdecode(name.decode("unicode_escape").encode("latin-1")): each
        for name, each in kept.items()
    }
