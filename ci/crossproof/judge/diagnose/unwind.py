"""Works out the chain of calls from the image's call frame information.

A runner reports only the words on its stack that point into code. Many are stale, so a word counts
only where a frame's own description says that its return address is.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from crossproof.judge.diagnose.symbols import Symbols

_ENGINE_ENTRIES = ("crossproof_engine_run", "crossproof_engine_open")


@dataclass(frozen=True)
class Snapshot:
    """A program at one instant. Zero stands for unknown."""

    pc: int
    caller: int = 0
    sp: int = 0
    stack: Mapping[int, int] = field(default_factory=dict)
    """Words that point into code, by their address."""
    returns: tuple[int, ...] = ()
    """Where each call returns to, if the program has unwound its own stack."""


@dataclass(frozen=True)
class _Frame:
    size: int | None
    """From the stack pointer to the frame's top. None if only a frame pointer knows."""
    return_slot: int | None
    """Where the return address is, from the top. None while it is still in its register."""


@lru_cache(maxsize=4)
def unwinder(symbols: Symbols) -> "Unwinder":
    return Unwinder(symbols)


class Unwinder:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._word = symbols.elf.elfclass // 8
        dwarf = symbols.dwarf
        entries = dwarf.CFI_entries() if dwarf.has_CFI() else []
        entries += dwarf.EH_CFI_entries() if dwarf.has_EH_CFI() else []
        self._described = [
            (each["initial_location"], each["address_range"], each)
            for each in entries
            if getattr(each, "cie", None) and each["initial_location"]
        ]

    def calls(self, snapshot: Snapshot) -> list[int]:
        """An address inside each call that led to the snapshot, innermost first."""
        plain = self._symbols.code_address
        stack = {slot: plain(value) for slot, value in sorted(snapshot.stack.items())}
        pc, caller = snapshot.pc, plain(snapshot.caller)
        frame = self._frame(pc)
        frames = (self._frame(each) for each in (pc, *(each - 1 for each in snapshot.returns[:8])))
        if snapshot.returns and any(each and each.size is None for each in frames):
            # Frames with a frame pointer, as at -O0, cannot be walked from here.
            return [each - 1 for each in snapshot.returns]
        if pc and 0 < caller - pc <= 2:  # `abort` and the like report the call itself.
            returns = self._resume(caller, stack)[1:]
        elif frame and frame.return_slot is not None and stack:
            returns = list(self._walk(pc, snapshot.sp, stack)) or self._search(frame, stack)
        elif caller and not self._same_function(pc, caller - 1):
            top = snapshot.sp and snapshot.sp + ((frame and frame.size) or 0)
            above = list(self._walk(caller - 1, top, stack))
            returns = [caller, *above] if above else self._resume(caller, stack)
        else:
            returns = self._search(frame, stack)
        if returns and not self._is_whole(returns):
            # Some function on the way does not describe its frame. Pick the trail up above it.
            last = next((slot for slot, value in stack.items() if value == returns[-1]), 0)
            rest = self._search(None, {at: word for at, word in stack.items() if at > last})
            if self._is_whole(rest):
                returns += [each for each in rest if each not in returns]
        return [each - 1 for each in returns]

    def largest_frame(self, address: int) -> int:
        """The most stack that the function at an address takes for itself, or zero."""
        entry = self._entry(address)
        return max((row["cfa"].offset or 0 for row in _rows(entry)), default=0) if entry else 0

    def _walk(self, address: int, sp: int, stack: Mapping[int, int]) -> Iterator[int]:
        while sp and (frame := self._frame(address)) and frame.return_slot is not None:
            if frame.size is None:
                yield from self._search(frame, {at: w for at, w in stack.items() if at >= sp})
                return
            sp += frame.size
            if not frame.size or (found := stack.get(sp + frame.return_slot)) is None:
                return
            yield found
            address = found - 1

    def _search(self, frame: _Frame | None, stack: Mapping[int, int]) -> list[int]:
        """With no stack pointer: the lowest word from which the walk leads to the engine's entry.

        A deep stack is cut off before that, and then the walk that goes furthest must do.
        """
        offset = frame.return_slot if frame and frame.return_slot else -self._word
        longest: list[int] = []
        for slot, value in stack.items():
            caller = self._frame(value - 1)
            if caller is None or caller.size is None:
                continue
            chain = [value, *self._walk(value - 1, slot - offset, stack)]
            if len(chain) < 2 or self._is_stale(*chain[:2]):
                continue
            if self._is_whole(chain):
                return chain
            longest = max(longest, chain, key=len)
        return longest

    def _is_whole(self, chain: list[int]) -> bool:
        return any(self._symbols.name_at(each - 1) in _ENGINE_ENTRIES for each in chain)

    def _is_stale(self, inner: int, outer: int) -> bool:
        """Whether the outer call goes to another function than the one that made the inner."""
        called, places = self._symbols.callee(outer), self._symbols.places(inner - 1)
        return bool(called and places) and called != places[-1].function

    def _resume(self, caller: int, stack: Mapping[int, int]) -> list[int]:
        """From a known return address, by finding where its callee saved it."""
        slots = (slot for slot, value in stack.items() if value == caller)
        chains = (list(self._walk(caller - 1, slot + self._word, stack)) for slot in slots)
        if above := max(chains, key=len, default=[]):
            return [caller, *above]
        found = self._search(self._frame(caller - 1), stack)
        return found[found.index(caller) :] if caller in found else [caller, *found]

    def _same_function(self, one: int, other: int) -> bool:
        name = self._symbols.name_at(one)
        return bool(name) and name == self._symbols.name_at(other)

    def _entry(self, address: int) -> Any:
        return next((e for start, size, e in self._described if 0 <= address - start < size), None)

    def _frame(self, address: int) -> _Frame | None:
        if (entry := self._entry(address)) is None:
            return None
        rows = [row for row in _rows(entry) if row["pc"] <= address]
        if not rows:
            return _Frame(0, None)
        # Whatever the core, a function starts with its frame based on the stack pointer.
        base, saved = rows[-1]["cfa"], rows[-1].get(entry.cie["return_address_register"])
        return _Frame(
            size=base.offset if base.expr is None and base.reg == rows[0]["cfa"].reg else None,
            return_slot=saved.arg if saved is not None and saved.type == "OFFSET" else None,
        )


def _rows(entry: Any) -> list[Any]:
    return list(entry.get_decoded().table)
