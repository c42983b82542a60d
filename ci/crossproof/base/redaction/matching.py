"""Finds one value in text that may have quoted, wrapped or cut it."""

import operator
import os
import re
from collections.abc import Iterator
from itertools import takewhile

Span = tuple[int, int]

_SHORTEST = 4
"""Anything shorter is all over any log."""
_SHORTEST_PIECE = 10
# Each is a setting, and also a word that logs and their diagnosis cannot do without.
_COMMON = re.compile(
    r"(?i)true|false|none|auto|default|debug|release|error|warn(ing)?|info|trace|verbose|quiet"
    r"|test|build|main|host|static|shared"
)
_TOKEN = re.compile(r"""[\s\\'"$]+|.""", re.DOTALL)
# What shells, C, JSON, ninja, URLs and XML make of white space and of their own quoting.
_QUOTING = r"""(?:\\[nrt]|%(?:0[9aAdD]|2[0247]|5[cC])|&(?:quot|apos|#\w+);|[\s\\'"$+])+"""
_LINE_BREAK = r"(?:\\?\r?\n[ \t]*)?"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def is_distinctive(value: str) -> bool:
    """Whether text that holds it can be taken to have it from the variable."""
    value = value.strip()
    return len(value) >= _SHORTEST and not _COMMON.fullmatch(value)


def _is_unmistakable(form: str) -> bool:
    """Even inside a longer word, or in a binary file."""
    return len(form) >= (6 if re.search(r"\d[A-Za-z]|[A-Za-z]\d", form) else 8)


class Value:
    def __init__(self, value: str) -> None:
        self.raw = os.fsencode(value.strip())
        self.is_path = value.startswith("/") and os.path.exists(value)  # noqa: PTH110 - never raises
        # As a child's output is decoded.
        self._text = self.raw.decode(errors="replace")
        lines = [line.strip() for line in self._text.splitlines()]
        forms = {value.strip(), self._text, os.path.normpath(value) if self.is_path else value}
        forms |= {line for line in lines if _is_unmistakable(line)}
        self._patterns = [
            each for form in filter(is_distinctive, forms) for each in _patterns(form)
        ]
        # A piece of a path or of a flag says little, and other paths and flags have it too.
        words = [] if self.is_path else [self._text, *self._text.split()]
        self._divisible = {word for word in words if not word.startswith("-")}

    @property
    def shows_in_bytes(self) -> bool:
        return _is_unmistakable(self._text) and bool(self._patterns)

    def spans(self, text: str) -> Iterator[Span]:
        for pattern in self._patterns:
            yield from (match.span() for match in pattern.finditer(text))
        for word in self._divisible:
            yield from _pieces(word, text)

    def cut_off(self, text: str) -> Iterator[Span]:
        """Where text that was cut short ends in the value's beginning."""
        if self._patterns:
            sizes = range(min(len(self._text), _SHORTEST_PIECE), 0, -1)
            yield from ((len(text) - n, len(text)) for n in sizes if text.endswith(self._text[:n]))


def phrase(text: str) -> re.Pattern[str]:
    """Matches a whole setting, such as `LEVEL=1`, which may follow a `-D`."""
    return re.compile(rf"(?:(?<![\w-])|(?<=-D)){re.escape(text)}(?![\w/-]|\.\w)")


def _patterns(form: str) -> Iterator[re.Pattern[str]]:
    if not _is_unmistakable(form):
        # After a flag's letter too, as in -pSECRET.
        before = r"(?:(?<![^\W_])(?<!\d\.)|(?<=(?<!\S)-[A-Za-z]))"
        yield re.compile(rf"{before}{_spelt(form)}(?![^\W_]|\.\d)")
        return
    yield re.compile(re.escape(form))
    if _is_unmistakable(inner := form.strip("\\'\"$ ")):
        yield re.compile(_spelt(inner, between=_LINE_BREAK))


def _spelt(form: str, between: str = "") -> str:
    return between.join(map(_spellings, _TOKEN.findall(form)))


def _spellings(token: str) -> str:
    if token.isascii() and token.isalnum():
        return token
    if token[0].isspace() or token[0] in "\\'\"$":
        return _QUOTING
    encoded = token.encode(errors="surrogateescape")
    escaped = [
        "".join(f"%{byte:02x}" for byte in encoded),
        "".join(rf"\\x{byte:02x}" for byte in encoded),
        "".join(rf"\\{byte:03o}" for byte in encoded),
        rf"\\u{ord(token):04x}",
        *([_ENTITIES[token]] if token in _ENTITIES else []),
    ]
    return rf"(?:(?i:{'|'.join(escaped)})|\\*{re.escape(token)})"


def _pieces(word: str, text: str) -> Iterator[Span]:
    """Long stretches of `word` that stand on their own, as when a tool shortens a line."""
    step = _SHORTEST_PIECE // 2  # So that any long stretch holds one of these anchors whole.
    for offset in range(0, len(word) - step + 1, step) if len(word) > _SHORTEST_PIECE else ():
        found = text.find(anchor := word[offset : offset + step])
        while found >= 0:
            before = _shared(word[:offset][::-1], text[max(found - offset, 0) : found][::-1])
            after = _shared(word[offset:], text[found : found + len(word) - offset])
            start, end = found - before, found + after
            flanks = text[max(start - 1, 0) : start] + text[end : end + 1]
            if end - start >= _SHORTEST_PIECE and not re.search(r"[^\W_]|/", flanks):
                yield start, end
            found = text.find(anchor, end)


def _shared(one: str, other: str) -> int:
    return sum(takewhile(bool, map(operator.eq, one, other)))
