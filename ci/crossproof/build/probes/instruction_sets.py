"""What the scanner of each instruction set finds in a run of machine code.

An instruction that pushes needs no probe, because it writes to the place that it moves to.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

SMALL_STEP = 64
"""As in `bare_metal.h`."""

ARM, XTENSA, RISCV = 40, 94, 243
"""ELF's numbers."""


class SiteKind(IntEnum):
    """What a probed instruction does. The numbers are those of `bare_metal.h`."""

    PLAIN = 0
    SLEEPS = 1
    SETS_CLOCK = 2
    SWITCHES_STACK = 3


class ProbeSite(NamedTuple):
    """An instruction that needs a probe, or a few that make one step together."""

    address: int
    length: int
    kind: SiteKind = SiteKind.PLAIN
    lowers_by: int = 0
    """Set for a small step, which needs a probe only if such steps can add up."""
    moved: bytes = b""
    """What its stub runs, where the instruction itself would not work at another address."""
    literal: int | None = None
    """The address of a constant, which `moved` finds in the word before it."""
    trap: bytes = b""
    """What takes its place, if not the shortest undefined instruction."""
    later_resumes: tuple[int, ...] = ()
    """In a Thumb IT block, the end of each instruction that is still to come."""


class Loop(NamedTuple):
    """A branch backward."""

    address: int
    target: int


Findings = Iterator[ProbeSite | Loop]


@dataclass(frozen=True)
class InstructionSet:
    undefined: bytes
    """An instruction that traps, and is as short as any."""
    no_op: bytes
    scan: Callable[[bytes, int], Findings]
    """Takes code and its address."""
    jumps: Callable[[bytes, int], Iterator[int]]
    """Takes the same, and gives the target of each direct call and unconditional jump."""
    takes_traps: re.Pattern[bytes]
    """Matches any code that may stop a trap from reaching our handler, and in some other."""


def signed(value: int, bits: int) -> int:
    value &= (1 << bits) - 1
    return value - (1 << bits) if value >> (bits - 1) else value


def step_down(address: int, length: int, size: int) -> ProbeSite:
    return ProbeSite(address, length, lowers_by=size if size <= SMALL_STEP else 0)
