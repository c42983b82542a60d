"""Where a program was, told from the program's side: its own line first, then how it got there."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from crossproof.base.wording import at_most, indented
from crossproof.formats.results import SourceLine
from crossproof.judge.diagnose.places import Place
from crossproof.judge.diagnose.symbols import Symbols, consult
from crossproof.judge.diagnose.unwind import Snapshot, unwinder

RECURSION_DEPTH = 4
_FRAMES_SHOWN = 12
_INTERCEPTORS = ("__interceptor_", "___interceptor_", "__wrap_")
_CHECKERS_OWN = ("__asan", "__ubsan", "__sanitizer", "_ZN6__asan", "_ZN7__ubsan")
_ENGINE_FUNCTIONS = ("crossproof_engine_open", "crossproof_engine_run")


@dataclass(frozen=True)
class Backtrace:
    places: tuple[Place, ...] = ()
    """Innermost first."""

    @property
    def lead(self) -> Place | None:
        """The innermost place that is the program's own, or failing that, anyone's."""
        own = (place for place in self.places if place.is_program)
        return next(own, None) or next((place for place in self.places if place.function), None)

    @property
    def source(self) -> SourceLine | None:
        return self.lead.source if self.lead else None

    @property
    def where(self) -> str:
        """A phrase such as ` at fir.c:6 in fir, inside memcpy`. Empty if nothing is known."""
        if (lead := self.lead) is None:
            return ""
        if not lead.is_program:
            return f" in {lead.function}"
        callees = [p.function for p in self.places[: self.places.index(lead)] if p.function]
        function = f" in {lead.function}" if lead.function else ""
        return f" at {lead.position}{function}{f', inside {callees[-1]}' if callees else ''}"

    @property
    def where_called(self) -> str:
        """The same without the library function, for a sentence that names it already."""
        return self.where.partition(", inside ")[0]

    @property
    def lines(self) -> list[str]:
        """The call stack, if it says more than `where` does."""
        places = _without_the_harness(self.places)
        if len(places) < 2 or (len(places) == 2 and places[1] == self.lead):
            return []
        lines = list(map(str, places))
        if max((counts := Counter(lines)).values()) >= RECURSION_DEPTH:
            lines = [text + ", over and over" * (count > 1) for text, count in counts.items()]
        return ["Call stack:", *indented(at_most(_FRAMES_SHOWN, lines))]


def backtrace(symbols: Symbols, snapshot: Snapshot) -> Backtrace:
    addresses = [snapshot.pc]
    with suppress(Exception):  # Frame descriptions that pyelftools cannot read.
        addresses += unwinder(symbols).calls(snapshot)
    places = list(symbols.places(snapshot.pc))
    for address in addresses[1:]:
        # A library that does not describe its frames leaves a gap, whose top the call itself names.
        if places and not any(place.is_program for place in places):
            called = symbols.callee(address + 1)
            if called and called != places[-1].function and symbols.places(address)[0].is_program:
                places.append(Place(called))
        places += symbols.places(address)
    if snapshot.caller and not any(place.is_program for place in places):
        places = [*symbols.places(snapshot.pc), *symbols.places(snapshot.caller - 1)]
    return Backtrace(tuple(places))


def backtrace_of(image: Path, addresses: Sequence[int]) -> Backtrace:
    """For a stack that a checker has unwound. What lies outside the engine is not looked up."""

    def look(symbols: Symbols) -> Backtrace:
        places: list[Place] = []
        for address in addresses:
            name = symbols.name_at(address)
            if name.startswith(_INTERCEPTORS):
                places.append(Place(re.sub(r"^_+[a-z]+_(?:trampoline_)?", "", name)))
            elif not name.startswith(_CHECKERS_OWN):
                places += symbols.places(address)
            if name in _ENGINE_FUNCTIONS:
                break
        return Backtrace(tuple(places))

    return consult(image, look, Backtrace())


def _without_the_harness(places: Sequence[Place]) -> list[Place]:
    kept = list(places)
    while len(kept) > 1 and (
        not kept[-1].function
        or kept[-1].is_support
        or (
            kept[-1].function.startswith("crossproof_")
            and (kept[-1].is_generated or not kept[-1].file)
        )
    ):
        kept.pop()
    return kept
