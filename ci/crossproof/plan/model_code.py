"""What a model's C does with a name, as far as its text tells without a compiler."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossproof.base.files import shown

_CODE_SUFFIXES = {".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc", ".cl", ".s"}
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include\b[ \t]*(?:"(.+?)"|<(.+?)>)?', re.MULTILINE)
_COMMENT_OR_TEXT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}'""", re.DOTALL
)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\r?\n|.)*", re.MULTILINE)
_BEFORE_A_VALUE = "return|case|else|do|sizeof|throw|and|or|not|xor|co_return|co_yield"
_TYPES = r"\w+_t|void|bool|char|short|int|long|unsigned|float|double|const"
_QUALIFIERS = "const|volatile|static|extern|inline|typedef|constexpr|new|restrict"


def _line_ends(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n") or " "


class ModelCode:
    """Some sources, and the headers that they include from beside them or from `folders`."""

    def __init__(self, sources: Sequence[Path], folders: Iterable[Path]) -> None:
        self._code: dict[Path, str] = {}
        self._folders = tuple(folders)
        waiting = [each for each in sources if each.suffix.lower() in _CODE_SUFFIXES]
        self.is_whole = len(waiting) == len(sources)
        """False if some of the project's code was not found, or is not C."""
        while waiting:
            if (path := waiting.pop(0).resolve()) not in self._code:
                waiting += self._read(path)
        self._statements = {p: _DIRECTIVE.sub(_line_ends, code) for p, code in self._code.items()}

    def _read(self, path: Path) -> list[Path]:
        """The headers that it includes."""
        try:
            text = path.read_text("utf-8-sig", errors="replace")
        except OSError:  # The build says what is wrong with it.
            self.is_whole = False
            return []
        self._code[path], headers = _COMMENT_OR_TEXT.sub(_line_ends, text), []
        for quoted, bracketed in _INCLUDE.findall(text):
            places = (folder / (quoted or bracketed) for folder in (path.parent, *self._folders))
            if header := next(filter(os.path.isfile, places), None):
                headers.append(header)
            elif not bracketed:
                self.is_whole = False
        return headers

    def mentions(self, name: str) -> bool:
        return bool(_place(rf"\b{name}\b", self._code))

    def declaration(self, name: str) -> str:
        """The `file:line` where it names a variable, a parameter or a member, if it does."""
        after_a_type = rf"\b(?!(?:{_BEFORE_A_VALUE}|{_QUALIFIERS})\b)[A-Za-z_]\w*\s+(?:const\s+)?"
        after_a_star = rf"\b(?:{_TYPES})\s*[*&]+\s*(?:(?:const|restrict)\s+)?"
        declared = rf"(?:{after_a_type}|{after_a_star}){name}\s*[,;=)\[>]"
        assigned = rf"\b{name}\s*=(?!=)"
        return _place(rf"{declared}|{assigned}|(?:(?<!\.)\.|->){name}\b", self._statements)

    def constant(self, name: str) -> str:
        """The `file:line` where it is an enumerator, or a constant with a number for its value."""
        enumerator = rf"\benum\b[^;{{}}()]*\{{(?:[^{{}};]*,)?\s*{name}\s*[=,}}]"
        number = rf"\bconst(?:expr)?\b[\w\s:]*\b{name}\s*[={{]\s*-?\d\w*\s*\}}?\s*[;,]"
        return _place(f"{enumerator}|{number}", self._statements)

    def is_tested(self, name: str) -> bool:
        """Whether an `#if` looks at it."""
        return bool(_place(rf"^[ \t]*#[ \t]*(?:el)?if.*\b{name}\b", self._code))

    def fixed_definition(self, name: str) -> str:
        """The `file:line` of a `#define` that would replace one from the command line."""
        guard = rf"^[ \t]*#[ \t]*(?:(?:el)?ifn?def\s+|(?:el)?if.*\bdefined[\s(]+){name}\b"
        unguarded = {p: re.split(guard, code, flags=re.M)[0] for p, code in self._code.items()}
        return _place(rf"^[ \t]*#[ \t]*define[ \t]+{name}\b", unguarded)


def _place(pattern: str, files: dict[Path, str]) -> str:
    for path, code in files.items():
        if found := re.search(pattern, code, re.MULTILINE):
            line = code.count("\n", 0, found.end()) + 1
            return f"{shown(path)}:{line}"
    return ""
