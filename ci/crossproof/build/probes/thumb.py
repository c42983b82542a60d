"""Scans Thumb and Thumb-2 code."""

import re
import struct
from collections.abc import Iterator, Sequence

from crossproof.build.probes.instruction_sets import (
    Findings,
    InstructionSet,
    Loop,
    ProbeSite,
    SiteKind,
    signed,
    step_down,
)

_WIDE = 0xE800
"""The lowest halfword that starts a 32-bit instruction."""
_WIDE_UNDEFINED = b"\xf0\xf7\x00\xa0"
_LOAD_SP_FROM_WORD_BEFORE = b"\x5f\xf8\x08\xd0"
_WFE_AND_WFI = (0xBF20, 0xBF30)
# Most halfwords are known by their upper byte to be of no interest.
_MAY_MATTER = frozenset((0x44, 0x46, 0xB0, 0xBF, *range(0xD0, 0xDE), *range(0xE4, 0x100)))


def _added_constant(first: int, second: int) -> int | None:
    """The N of a 32-bit `add sp, sp, N`. One of the repeating patterns gives None."""
    field = (first << 1 & 0x800) | (second >> 4 & 0x700) | (second & 0xFF)
    if second & 0x8F00 != 0x0D00:
        return None
    if first & 0xFBFF == 0xF20D or (first & 0xFBEF == 0xF10D and field < 0x100):
        return field
    if first & 0xFBEF == 0xF10D and field >= 0x400:
        return signed((0x80 | field & 0x7F) << 32 - (field >> 7), 32)
    return None


def _arithmetic(halves: Sequence[int], at: int, address: int) -> ProbeSite | None:
    """The instruction has sp in the place of a destination."""
    first = halves[at]
    added = _added_constant(first, halves[at + 1])
    if added is None:
        is_arithmetic = first & 0xF800 == 0xF000 or first & 0xFE00 == 0xEA00
        return ProbeSite(address, 4) if is_arithmetic else None
    if added >= 0:
        return None
    # GCC may make a frame of a MiB by going down 16 MiB and straight back up. That is one step.
    end = at + 2
    while (_added_constant(halves[end], halves[end + 1]) or 0) > 0:
        end += 2
    return ProbeSite(address, 2 * (end - at))


def _writes_back_lower(first: int, second: int) -> bool:
    """Whether it is a load or a store that lowers sp, and is no push."""
    is_load = bool(first & 0x10)
    if first & 0xFE8F == 0xF80D and second & 0x0B00 == 0x0900:  # One register
        return is_load or not second & 0x400
    if first & 0xFEEF == 0xE86D:  # Two
        return is_load or not first & 0x100
    return first == 0xE93D or first & 0xFFBF == 0xED3D  # ldmdb and vldmdb


def _long_offset(first: int, second: int) -> int:
    """Of `bl`, and of `b.w` with no condition."""
    j1_and_j2 = (second >> 12 & 2 | second >> 11 & 1) ^ (0 if first & 0x400 else 3)
    high = (first & 0x400) << 2 | j1_and_j2 << 10 | first & 0x3FF
    return 2 * signed(high << 11 | second & 0x7FF, 24)


def _wide_branch(first: int, second: int, address: int) -> Loop | None:
    """The instruction has the sign bit of a backward branch."""
    if second & 0x1000:
        offset = _long_offset(first, second)
    elif first & 0x380 != 0x380:
        j1, j2, low = second >> 13 & 1, second >> 11 & 1, (second & 0x7FF) << 1
        offset = signed(1 << 20 | j2 << 19 | j1 << 18 | (first & 0x3F) << 12 | low, 21)
    else:
        return None
    return Loop(address, address + 4 + offset)


def _wide(halves: Sequence[int], at: int, address: int) -> ProbeSite | Loop | None:
    first, second = halves[at], halves[at + 1]
    if first & 0xF800 == 0xF000 and second & 0x8000:
        if first & 0xFFF0 == 0xF380 and second in (0x8808, 0x8809):  # msr msp, and msr psp
            return ProbeSite(address, 4, SiteKind.SWITCHES_STACK)
        if first == 0xF3AF and second in (0x8002, 0x8003):
            return ProbeSite(address, 4, SiteKind.SLEEPS)
        is_backward = first & 0x400 and not second & 0x4000
        return _wide_branch(first, second, address) if is_backward else None
    if first & 0xFF70 == 0xF850 and second >> 12 == 13:  # ldr sp
        if first & 15 != 15:
            return ProbeSite(address, 4)
        literal = (address + 4 & ~3) + (second & 0xFFF) * (1 if first & 0x80 else -1)
        return ProbeSite(address, 4, moved=_LOAD_SP_FROM_WORD_BEFORE, literal=literal)
    if first & 15 == 13 and _writes_back_lower(first, second):
        return ProbeSite(address, 4)
    return _arithmetic(halves, at, address) if second & 0x8F00 == 0x0D00 else None


def _narrow(half: int, address: int) -> ProbeSite | Loop | None:
    if half & 0xFF80 == 0xB080:
        return step_down(address, 2, 4 * (half & 0x7F))
    if half & 0xFD87 == 0x4485:  # add sp, rN and mov sp, rN
        return ProbeSite(address, 2)
    if half in _WFE_AND_WFI:
        return ProbeSite(address, 2, SiteKind.SLEEPS)
    if half & 0xF080 == 0xD080:
        return Loop(address, address + 4 + 2 * signed(half, 8))
    if half & 0xFC00 == 0xE400:
        return Loop(address, address + 4 + 2 * signed(half, 11))
    return None


def _it_block(halves: Sequence[int], at: int, start: int) -> list[int]:
    """The end of each instruction in the block that the IT instruction at `at` begins."""
    count, ends = 5 - (halves[at] & -halves[at]).bit_length(), []
    at += 1
    for _ in range(count):
        at += 2 if halves[at] >= _WIDE else 1
        ends.append(start + 2 * at)
    return ends


def _conditional(site: ProbeSite, ends: Sequence[int]) -> ProbeSite:
    """The core carries the block's conditions into the stub, and skips a trap whose own fails."""
    end, *later = (each for each in ends if each > site.address)
    length = end - site.address
    trap = _WIDE_UNDEFINED if length == 4 else b""
    return site._replace(length=length, trap=trap, later_resumes=tuple(later))


def _scan(code: bytes, start: int) -> Findings:
    count = len(code) // 2
    halves = (*struct.unpack_from(f"<{count}H", code), *bytes(8))
    at, block = 0, [start]
    while at < count:
        half = halves[at]
        if half >> 8 in _MAY_MATTER:
            address = start + 2 * at
            found = _wide(halves, at, address) if half >= _WIDE else _narrow(half, address)
            if isinstance(found, ProbeSite) and address < block[-1]:
                yield _conditional(found, block)
            elif found:
                yield found
            elif half >> 8 == 0xBF and half & 15:
                block = _it_block(halves, at, start)
        at += 2 if half >= _WIDE else 1


def _jumps(code: bytes, start: int) -> Iterator[int]:
    count = len(code) // 2
    halves, at = (*struct.unpack_from(f"<{count}H", code), 0), 0
    while at < count:
        first, second, pc = halves[at], halves[at + 1], start + 2 * at + 4
        if first & 0xF800 == 0xE000:  # b
            yield pc + 2 * signed(first, 11)
        elif first & 0xF800 == 0xF000 and second & 0x9000 == 0x9000:  # bl and b.w
            yield pc + _long_offset(first, second)
        at += 2 if first >= _WIDE else 1


_TAKES_TRAPS = (
    rb"[\x71\x73]\xb6",  # cpsid f
    rb"[\x80-\x8e]\xf3\x13\x88",  # msr faultmask
    rb"[\x00-\x0c][\xe0\xed]\x00\xe0",  # An address near VTOR's, as a constant
    rb"\x4f\xf0\xe0[\x20-\x2e]|\xce\xf2\x00[\x00-\x0e]",  # or from mov.w or movt
)

THUMB = InstructionSet(
    b"\xfe\xde",
    b"\x00\xbf",
    _scan,
    _jumps,
    re.compile(rb"(?s)(?:..)*?(?:%s)" % b"|".join(_TAKES_TRAPS)),
)
