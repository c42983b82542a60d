"""Scans RV32 code, compressed or not."""

import re
import struct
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

_SP = 2
_WFI = 0x10500073
_LOAD, _OP_IMMEDIATE, _AUIPC, _OP, _LUI, _BRANCH, _JAL = 0x03, 0x13, 0x17, 0x33, 0x37, 0x63, 0x6F
_JALR = 0x67


def _jal_offset(word: int) -> int:
    bits = (word & 0xFF000) | (word >> 9 & 0x800) | (word >> 20 & 0x7FE)
    return bits - (word >> 11 & 0x100000)


def _compressed_jump_offset(half: int) -> int:
    bits = (half << 2 & 0x400) | (half >> 1 & 0x340) | (half << 1 & 0x80) | (half << 3 & 0x20)
    return (bits | half >> 7 & 0x10 | half >> 2 & 0xE) - (half >> 1 & 0x800)


def _constant(word: int, following: int, address: int) -> ProbeSite | None:
    """`lui` or `auipc` leaves sp up to 2 KiB out, so the next instruction is part of the step."""
    uses_it = following & 0xF8F80 == _SP << 15 | _SP << 7
    if not (uses_it and following & 0x7F in (_OP_IMMEDIATE, _LOAD)):
        return ProbeSite(address, 4) if word & 0x7F == _LUI else None
    value = (word & ~0xFFF) + signed(following >> 20, 12)
    value += address if word & 0x7F == _AUIPC else 0
    upper = (value + 0x800 & 0xFFFFF000) | _SP << 7 | _LUI
    lower = (value & 0xFFF) << 20 | following & 0xFFFFF
    return ProbeSite(address, 8, moved=struct.pack("<II", upper, lower))


def _full(word: int, following: int, address: int) -> ProbeSite | Loop | None:
    opcode = word & 0x7F
    if opcode == _BRANCH:
        bits = (word << 4 & 0x800) | (word >> 20 & 0x7E0) | (word >> 7 & 0x1E)
        return Loop(address, address + bits - 0x1000) if word >> 31 else None
    if word & 0x80000FFF == 0x80000000 | _JAL:
        return Loop(address, address + _jal_offset(word))
    if word >> 7 & 31 != _SP:
        return ProbeSite(address, 4, SiteKind.SLEEPS) if word == _WFI else None
    if word & 0xFF07F == 0x10013:  # addi sp, sp, N
        return step_down(address, 4, -signed(word >> 20, 12)) if word >> 31 else None
    if opcode in (_LUI, _AUIPC):
        return _constant(word, following, address)
    return ProbeSite(address, 4) if opcode in (_LOAD, _OP_IMMEDIATE, _OP) else None


def _compressed(half: int, address: int) -> ProbeSite | Loop | None:
    if half & 0xD003 == 0xD001:  # c.beqz and c.bnez, backward
        bits = (half << 1 & 0xC0) | (half << 3 & 0x20) | (half >> 7 & 0x18) | (half >> 2 & 6)
        return Loop(address, address + bits - 0x100)
    if half & 0xF003 == 0xB001:  # c.j, backward
        return Loop(address, address + _compressed_jump_offset(half))
    if half >> 7 & 31 != _SP:
        return None
    if half & 0xF003 == 0x7001:  # c.addi16sp, downward
        bits = (half >> 2 & 0x10) | (half << 3 & 0x20) | (half << 1 & 0x40) | (half << 4 & 0x180)
        return step_down(address, 2, 512 - bits)
    if half & 0xF003 == 0x1001:  # c.addi, downward
        return step_down(address, 2, 32 - (half >> 2 & 31))
    is_move_or_add = half & 0xE003 == 0x8002 and half & 0x7C != 0
    return ProbeSite(address, 2) if is_move_or_add or half & 0xE003 == 0x4002 else None  # Or c.lwsp


def _scan(code: bytes, start: int) -> Findings:
    count = len(code) // 2
    halves = (*struct.unpack_from(f"<{count}H", code), *bytes(3))
    at = 0
    while at < count:
        half = halves[at]
        if half & 3 == 3:
            following = halves[at + 2] | halves[at + 3] << 16
            found, length = _full(half | halves[at + 1] << 16, following, start + 2 * at), 4
        else:
            found, length = _compressed(half, start + 2 * at), 2
        if found:
            yield found
        at += (found.length if isinstance(found, ProbeSite) else length) // 2


def _jumps(code: bytes, start: int) -> Iterator[int]:
    at = 0
    while at + 2 <= len(code):
        word, following = struct.unpack("<II", code[at : at + 8].ljust(8, b"\0"))
        if word & 0x6003 == 0x2001:  # c.jal and c.j
            yield start + at + _compressed_jump_offset(word)
        elif word & 0x7F == _JAL:
            yield start + at + _jal_offset(word)
        elif word & 0x7F == _AUIPC and following & 0x7F == _JALR:
            yield start + at + signed(word & ~0xFFF, 32) + signed(following >> 20, 12)
        at += 4 if word & 3 == 3 else 2


_WRITES_MTVEC = re.compile(rb"(?s)(?:..)*?[\x73\xf3].[\x50-\x5f]\x30")

RV32 = InstructionSet(b"\x00\x00", b"\x13\x00\x00\x00", _scan, _jumps, _WRITES_MTVEC)
