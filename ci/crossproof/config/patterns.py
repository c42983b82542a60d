"""Regular expressions that may come from someone else's bundle, and so must not be able to hang."""

import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, Field

MAX_SECONDS = 20
_MAX_INSTRUCTIONS = 1000
_MAX_GROUPS = 16


class TooSlow(Exception):
    """A search ran out of time. Its argument is the pattern."""


@lru_cache(maxsize=128)
def compiled(pattern: str) -> Any:
    """RE2 never backtracks: one search costs at most the text's size times the pattern's."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        expression = re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ValueError(
            f"{reason}. Patterns are RE2's, with no look-around or back-references"
        ) from error
    if expression.programsize > _MAX_INSTRUCTIONS or expression.groups > _MAX_GROUPS:
        raise ValueError("this pattern is too large. Write + in place of a count such as {500}")
    if expression.search(b""):
        raise ValueError(f"'{pattern}' matches even if nothing is printed")
    return expression


def _checked(pattern: str) -> str:
    compiled(pattern)
    return pattern


Pattern = Annotated[str, Field(max_length=1000), AfterValidator(_checked)]


def groups_of(pattern: str) -> list[str]:
    """Each group's name, or "" if it has none."""
    expression = compiled(pattern)
    names = {number: name.decode() for name, number in expression.groupindex.items()}
    return [names.get(number + 1, "") for number in range(expression.groups)]


class Searcher:
    """Searches one text. Finding every match can be quadratic even in RE2, so time is limited."""

    def __init__(self, text: str) -> None:
        self._text = text.encode(errors="replace")
        self._deadline = time.thread_time() + MAX_SECONDS

    def groups(self, pattern: str) -> Iterator[dict[str, str]]:
        """For each match, its groups by name. "" is the one with no name."""
        names = groups_of(pattern)
        return (_by_name(names, match) for match in self._matches(pattern))

    def sections(self, pattern: str) -> Iterator[tuple[dict[str, str], str]]:
        """For each match, its groups, and the whole lines between it and the next."""
        for match, following in pairwise([*self._matches(pattern), None]):
            assert match
            end = match.start() + len(match[0].rstrip())  # A pattern may take in line breaks.
            stop = following and following.end() - len(following[0].lstrip())
            lines = self._text[end:stop].partition(b"\n")[2]
            lines = lines.rpartition(b"\n")[0] if following else lines
            yield _by_name(groups_of(pattern), match), _decoded(lines)

    def lines(self, pattern: str) -> Iterator[str]:
        """Each line in which a match starts."""
        end = -1
        for match in self._matches(pattern):
            if match.start() > end:
                start = self._text.rfind(b"\n", 0, match.start()) + 1
                end = self._text.find(b"\n", match.start())
                end = len(self._text) if end < 0 else end
                yield _decoded(self._text[start:end])

    def _matches(self, pattern: str) -> Iterator[Any]:
        self._mind_the_time(pattern)
        for match in compiled(pattern).finditer(self._text):
            self._mind_the_time(pattern)
            if match.end() > match.start():
                yield match

    def _mind_the_time(self, pattern: str) -> None:
        if time.thread_time() > self._deadline:
            raise TooSlow(pattern)


def _by_name(names: list[str], match: Any) -> dict[str, str]:
    found = zip(names, match.groups(), strict=True)
    return {name: _decoded(text) for name, text in found if text is not None}


def _decoded(text: bytes) -> str:
    return text.decode(errors="replace")
