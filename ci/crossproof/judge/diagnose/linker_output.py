"""Reads the undefined references out of what GNU ld printed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossproof.judge.diagnose.places import Place, tidy_path
from crossproof.judge.diagnose.plain_names import plain_name, without_arguments

_QUOTED = r"[`'\u2018](.+)['\u2019]"
_PROGRAM = re.compile(r"^(?:.*?/)?[\w.+-]*\bld(?:\.\w+)?: ")
_CONTEXT = re.compile(rf"(.+): [Ii]n function {_QUOTED}:")
_UNDEFINED = re.compile(rf"(.*?): undefined reference to {_QUOTED}")
# Binutils 2.40 gives a line or a section, and later ones give both.
_WHERE = re.compile(
    r"(?:(?P<object>.+?(?:\.o|\.obj|\.a\([^()]+\)|\.rlib\([^()]+\))):)?"
    r"(?P<file>.*?):?(?P<line>(?<=:)\d+)?:?(?:\((?P<section>[^()]+)\+0x[0-9a-f]+\))?"
)
_FUNCTION_SECTION = re.compile(r"\.(?:text|literal)(?:\.(?:unlikely|startup|hot|exit))?\.(.+)")


@dataclass(frozen=True)
class UndefinedReference:
    symbol: str
    """As the linker shows it, so demangled."""
    object: str
    """A file, or `ARCHIVE(MEMBER)`."""
    place: Place
    """Its function is empty for a reference from data."""
    is_exact: bool
    """False for one that was placed by its section alone, as from a literal pool."""


def without_program(line: str) -> str:
    return _PROGRAM.sub("", line, count=1)


def undefined_references(output: str) -> Iterator[UndefinedReference]:
    owner = function = ""
    for text in output.splitlines():
        line = without_program(text)
        if context := _CONTEXT.fullmatch(line):
            owner, function = context[1], without_arguments(context[2])
        elif (found := _UNDEFINED.fullmatch(line)) and (where := _WHERE.fullmatch(found[1])):
            if where["object"]:
                owner, function = where["object"], ""
            section = _FUNCTION_SECTION.fullmatch(where["section"] or "")
            name = function or (plain_name(section[1]) if section else "")
            file = tidy_path(where["file"]) if where["file"] else ""
            yield UndefinedReference(
                found[2], owner, Place(name, file, int(where["line"] or 0)), bool(function)
            )
