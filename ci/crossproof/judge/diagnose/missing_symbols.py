"""Explains undefined references: each symbol, who wanted it, and why it is not there."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from crossproof.base.wording import at_most, counted, indented
from crossproof.execute.step import Step
from crossproof.formats.results import SourceLine
from crossproof.judge.diagnose.known_causes import cause_of_symbol
from crossproof.judge.diagnose.linker_output import UndefinedReference
from crossproof.judge.diagnose.object_files import DwarfBudget, ElfObject, objects_in
from crossproof.judge.diagnose.places import MERGED_UNIT, Place, tidy_path
from crossproof.judge.diagnose.plain_names import without_arguments

_SYMBOLS_SHOWN = 20
_USERS_SHOWN = 3
_NAMES_IN_THE_HEADING = 3
_LONGEST_HEADING = 100
_UNKNOWN = "Add the file or library that defines it to the model's `sources`."
_LINKAGE = ' If it is written in C, declare it extern "C".'


@dataclass(frozen=True)
class _User:
    place: Place
    library: str = ""
    through: str = ""
    """The C library's function by way of which it needs the symbol."""

    def __str__(self) -> str:
        place = self.place
        if place.is_support:
            place = replace(place, file=posixpath.basename(place.file))
        at = f" at {place.position}" if place.line else f" in {place.file}" * bool(place.file)
        text = f"{without_arguments(place.function) or 'data'}{at}"
        text += f", from {self.library}" * bool(self.library)
        return text + f", through {self.through}" * bool(self.through)


def linked_objects(step: Step) -> list[ElfObject]:
    """Those on the command line, and so not the toolchain's own libraries."""
    names = (each for each in step.argv[1:] if each.endswith((".o", ".a")) and each[0] != "-")
    budget = DwarfBudget()
    return [found for name in dict.fromkeys(names) for found in objects_in(name, step.cwd, budget)]


def explain_missing(
    references: Sequence[UndefinedReference], step: Step
) -> tuple[str, SourceLine | None]:
    by_symbol: dict[str, list[UndefinedReference]] = {}
    for reference in sorted(references, key=lambda each: each.symbol):
        by_symbol.setdefault(reference.symbol, []).append(reference)
    finder = _UserFinder(step)
    by_cause: dict[str, list[str]] = {}
    sources = []
    for symbol in list(by_symbol)[:_SYMBOLS_SHOWN]:
        users = finder.users(by_symbol[symbol])
        sources += [user.place.source for user in users if not user.place.is_generated]
        cause = cause_of_symbol(symbol) or _UNKNOWN + _LINKAGE * bool(re.match(r"\w+\(", symbol))
        wanted = "; ".join(at_most(_USERS_SHOWN, list(map(str, users))))
        by_cause.setdefault(cause, []).append(f"{symbol} is wanted by {wanted}.")
    names = ", ".join(by_symbol)
    if len(by_symbol) > _NAMES_IN_THE_HEADING or len(names) > _LONGEST_HEADING:
        names = counted(len(by_symbol), "symbol")
    lines = [f"The link failed: nothing defines {names}."]
    for cause, wanted_lines in by_cause.items():
        lines += [*wanted_lines, *indented([cause])]
    if rest := list(by_symbol)[_SYMBOLS_SHOWN:]:
        lines.append(f"Also missing: {', '.join(at_most(100, rest))}.")
    return "\n".join(lines), next(filter(None, sources), None)


class _UserFinder:
    def __init__(self, step: Step) -> None:
        self._step = step
        self._linked = {each.name: each for each in linked_objects(step)}
        budget = DwarfBudget()
        self._other = cache(lambda name: next(iter(objects_in(name, step.cwd, budget)), None))

    def users(self, references: Sequence[UndefinedReference]) -> list[_User]:
        """One for each function, at its first use."""
        found: dict[tuple[str, str], _User] = {}
        for owner in dict.fromkeys(each.object for each in references):
            own = [each for each in references if each.object == owner]
            for user in self._users_in(owner, own):
                found.setdefault((user.place.function, user.library), user)
        return list(found.values())

    def _users_in(self, owner: str, references: Sequence[UndefinedReference]) -> Iterator[_User]:
        file = self._linked.get(owner) or self._other(owner)
        is_toolchains = any(
            root in (self._step.cwd / owner).resolve().parents for root in self._step.tools
        )
        for place in _places(file, references):
            if place.file.endswith(MERGED_UNIT):
                yield from self._merged_users(references[0].symbol, place.function)
            elif owner in self._linked or not is_toolchains:
                yield _User(self._portable(place), self._library(owner))
            else:
                yield from self._callers_of(place.function, owner)

    def _merged_users(self, symbol: str, function: str) -> list[_User]:
        """After -flto the linker may not know the file, so the objects are asked."""
        users = [
            _User(self._portable(place), self._library(file.name))
            for file in self._linked.values()
            if (place := file.user_before_merging(symbol, function))
        ]
        return users or [_User(Place("code that -flto made"))]

    def _callers_of(self, function: str, owner: str) -> list[_User]:
        through = f"{function} in {posixpath.basename(owner.rpartition('(')[0])}"
        callers = [
            _User(self._portable(place), self._library(file.name), through)
            for file in self._linked.values()
            for place in file.users(function).values()
        ]
        own = [each for each in callers if not each.place.is_support or each.library]
        return own or [_User(Place(function), posixpath.basename(owner))]

    def _library(self, owner: str) -> str:
        """Objects that crossproof or -flto made have names that would mean nothing to a reader."""
        shown = self._step.roots.portable(owner)
        return "" if shown.startswith("work/objects/") or shown.endswith(".ltrans.o") else shown

    def _portable(self, place: Place) -> Place:
        file = self._step.roots.portable(place.file)
        return replace(place, file=tidy_path(file) if file else "")


def _places(file: ElfObject | None, references: Sequence[UndefinedReference]) -> list[Place]:
    named = {each.place.function for each in references}
    if file and file.has_literal_pools and (users := file.users(references[0].symbol)):
        # Those that the linker does not name were discarded, unless it named the wrong ones.
        return [place for name, place in users.items() if name in named] or list(users.values())
    exact = [each for each in references if each.is_exact]
    return [_corrected(each.place, file) for each in exact or references]


def _corrected(place: Place, file: ElfObject | None) -> Place:
    if file is None or (place.line and not place.is_generated):
        return place
    # Binutils 2.40 takes a DWARF 5 unit's first included file for the unit's own.
    defined = file.definition(place.function.rpartition("::")[2])
    return replace(defined, line=place.line) if defined else place
