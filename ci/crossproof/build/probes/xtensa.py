"""Scans Xtensa code in the call0 ABI, where the stack pointer is a1."""

import re
from collections.abc import Iterator

from crossproof.build.probes.instruction_sets import (
    Findings,
    InstructionSet,
    Loop,
    ProbeSite,
    SiteKind,
    signed,
    step_down,
)

_SHORTENED_CALL = 0x201110
"""`or a1, a1, a1`, which the linker leaves before each long call that it shortens."""
_LOAD_SP_FROM_WORD_BEFORE = b"\x11\xff\xff"
_WAITI, _WSR_CCOUNT, _XSR_CCOUNT = 0x007000, 0x13EA00, 0x61EA00
# By `op1`, the values of `op2` that write to `r`: logic and sums; shifts; conditional moves.
_WRITES_R = {0: (1, 2, 3, *range(8, 16)), 1: (*range(5), *range(8, 12)), 3: tuple(range(4, 12))}


def _branch(word: int, address: int) -> Loop:
    form = word >> 4 & 3 if word & 15 == 6 else 2
    offset = signed(word >> 6, 18) if form == 0 else signed(word >> 12, 12)
    return Loop(address, address + 4 + (offset if form < 2 else signed(word >> 16, 8)))


def _on_registers(word: int, address: int) -> ProbeSite | None:
    if word & 0xFFF0FF == _WAITI:
        return ProbeSite(address, 3, SiteKind.SLEEPS)
    if word & 0xFFFF0F in (_WSR_CCOUNT, _XSR_CCOUNT):
        return ProbeSite(address, 3, SiteKind.SETS_CLOCK)
    sets_sp = word >> 12 & 15 == 1 and word >> 20 in _WRITES_R.get(word >> 16 & 15, ())
    return ProbeSite(address, 3) if sets_sp and word != _SHORTENED_CALL else None


def _wide(word: int, address: int) -> ProbeSite | Loop | None:
    op0, s, r = word & 15, word >> 8 & 15, word >> 12 & 15
    if op0 == 0:
        return _on_registers(word, address)
    if op0 in (6, 7):
        return _branch(word, address) if word >> 23 else None
    if word & 0xFF == 0x11:  # l32r
        literal = (address + 3 & ~3) + 4 * ((word >> 8) - 0x10000)
        return ProbeSite(address, 3, moved=_LOAD_SP_FROM_WORD_BEFORE, literal=literal)
    if word & 0xFF != 0x12 or r not in (0x2, 0xC, 0xD):  # l32i, addi and addmi
        return None
    if r == 0x2 or s != 1:
        return ProbeSite(address, 3)
    added = signed(word >> 16, 8) * (256 if r == 0xD else 1)
    return step_down(address, 3, -added) if added < 0 else None


def _narrow(half: int, address: int) -> ProbeSite | None:
    op0, t, s, r = half & 15, half >> 4 & 15, half >> 8 & 15, half >> 12
    if op0 in (0xA, 0xB):  # add.n and addi.n
        sets_sp = r == 1 and (op0 == 0xA or s != 1)
    else:  # l32i.n and mov.n
        sets_sp = t == 1 and (op0 == 0x8 or (op0 == 0xD and r == 0))
    return ProbeSite(address, 2) if sets_sp else None


def _scan(code: bytes, start: int) -> Findings:
    at = 0
    while at + 2 <= len(code):
        length = 2 if code[at] & 8 else 3
        word = int.from_bytes(code[at : at + length], "little")
        if found := (_narrow if length == 2 else _wide)(word, start + at):
            yield found
        at += length


def _jumps(code: bytes, start: int) -> Iterator[int]:
    at = 0
    while at + 3 <= len(code):
        word = int.from_bytes(code[at : at + 3], "little")
        if word & 0x3F == 0x05:  # call0
            yield (start + at & ~3) + 4 + 4 * signed(word >> 6, 18)
        elif word & 0x3F == 0x06:  # j
            yield _branch(word, start + at).target
        at += 2 if code[at] & 8 else 3


_WRITES_VECBASE = re.compile(rb"(?s).*?[%s]\xe7[\x13\x61]" % re.escape(bytes(range(0, 256, 16))))

CALL0 = InstructionSet(b"\x6d\xf0", b"\x3d\xf0", _scan, _jumps, _WRITES_VECBASE)
