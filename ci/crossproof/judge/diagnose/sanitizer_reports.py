"""Turns what AddressSanitizer and UndefinedBehaviorSanitizer print into findings.

No message holds an address, so the same code always gives the same bundle.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crossproof.base.wording import amount, counted
from crossproof.config.checks import Check
from crossproof.formats.bundle.manifest import Finding
from crossproof.judge.diagnose.backtrace import Backtrace, backtrace_of

_START = re.compile(r"^(?:==\d+==ERROR: AddressSanitizer: |.*: runtime error: )", re.MULTILINE)
_STACK = re.compile(r"(?:^ +#\d+ 0x.*\n)+", re.MULTILINE)
_ACCESS = re.compile(r"^(READ|WRITE) of size (\d+)", re.MULTILINE)
_ADDRESS = re.compile(r" on address 0x([0-9a-f]+)")
_REGION = re.compile(r"^crossproof-region: role=(\w+) index=(\d+) size=(\d+) offset=(-?\d+)", re.M)
# GCC 13 changed "to the right of" to "after".
_SIDE = r"is located (\d+) bytes (to the right of|after|to the left of|before|inside of) "
_HEAP_BLOCK = re.compile(_SIDE + r"(\d+)-byte region")
_GLOBAL = re.compile(_SIDE + r"global variable '(.*?)' defined in .* of size (\d+)")
_LOCAL = re.compile(r"\[(\d+), (\d+)\) '(.*?)'.* <== Memory access at offset (\d+)")
_MISUSES = {
    "attempting double-free": "memory is freed a second time",
    "attempting free": "memory that did not come from malloc is freed",
    "memcpy-param-overlap": "memcpy is given ranges that overlap, which needs memmove",
    "negative-size-param": "a negative size is given",
}
_UNDEFINED = {
    r"signed integer overflow: (.*) cannot be represented in type '(.*)'": (
        "signed overflow",
        "{0} does not fit {1}. Widen an operand first, or saturate.",
    ),
    r"(?:negation of|division of) (.*) cannot be represented in type '(.*?)'": (
        "signed overflow",
        "Negating or dividing {0} does not fit {1}. Widen it first, or saturate.",
    ),
    r"shift exponent (\d+) is too large for (\d+)-bit": (
        "a shift by {1} or more",
        "It shifts a {1}-bit value by {0}. Each core gives something else for that.",
    ),
    r"shift exponent (\S+) is negative": (
        "a shift by a negative count",
        "It shifts by {0}. Each core gives something else for that.",
    ),
    r"(\S+) is outside the range of representable values of type '(.*)'": (
        "a float that does not fit its integer type",
        "{0} is out of range for {1}. Arm saturates, and x86 does not. Clamp it first.",
    ),
    r"division by zero": ("division by zero", "Some cores give zero, and others trap."),
}
_ARENA = "block {} from crossproof_arena"
_WHERE_FOUND = "Found on the host, by {}."


@dataclass(frozen=True)
class Report:
    finding: Finding
    is_in_own_code: bool
    """False in a runner that ships, and in generated code."""


class Buffer(NamedTuple):
    """Memory that the program was given."""

    name: str
    size: int
    start: int


def sanitizer_reports(
    console: str, image: Path, buffers: Sequence[Buffer] = ()
) -> Iterator[Report]:
    """In the order that they happened. A crash is not among them: it may be the host's alone.

    `buffers` are those that the harness does not name itself.
    """
    starts = [found.start() for found in _START.finditer(console)]
    ends = [*starts[1:], len(console)]
    for before, start, end in zip([0, *starts], starts, ends, strict=False):
        text = console[start:end]
        stacks = [_backtrace(image, stack) for stack in _STACK.findall(text)] or [Backtrace()]
        if "AddressSanitizer" in text.partition("\n")[0]:
            finding = _bad_access(text, _nearby(console[before:start], text, buffers), stacks)
        else:
            finding = _undefined(text.partition("\n")[0].partition("runtime error: ")[2], stacks[0])
        if finding:
            lead = stacks[0].lead
            is_ours = lead and (lead.is_generated or lead.file.startswith("crossproof/runners/"))
            yield Report(finding, not is_ours)


def first_finding(reports: Sequence[Report], check: Check) -> Finding | None:
    """What follows a first fault is often its echo. A named buffer says more than a bare index."""
    found = [
        each.finding
        for each in reports
        if each.finding.check == check and (each.is_in_own_code or check == "memory")
    ]
    if not found:
        return None
    same_line = (each for each in found[:2] if each.source == found[0].source)
    return max(same_line, key=lambda each: "AddressSanitizer" in each.message)


def _backtrace(image: Path, stack: str) -> Backtrace:
    return backtrace_of(image, [int(pc, 16) for pc in re.findall(r"#\d+ 0x(\w+)", stack)])


def _nearby(before: str, text: str, buffers: Sequence[Buffer]) -> list[Buffer]:
    """Each with its start counted from the address of the access."""
    address = int(found[1], 16) if (found := _ADDRESS.search(text)) else 0
    named = (
        Buffer(_ARENA.format(index) if role == "arena" else f"{role} {index}", int(size), -int(at))
        for role, index, size, at in _REGION.findall(before)[-8:]
    )
    return [*named, *(each._replace(start=each.start - address) for each in buffers)]


def _bad_access(text: str, regions: list[Buffer], stacks: list[Backtrace]) -> Finding | None:
    first, trace = text.partition("\n")[0], stacks[0]
    if misuse := next((said for kind, said in _MISUSES.items() if kind in first), ""):
        return _memory(f"Fault: {misuse},{trace.where_called}.", [], trace)
    if not (access := _ACCESS.search(text)):
        return None
    verb, size = access[1].lower(), counted(int(access[2]), "byte")
    what, particulars = _victim(text, regions, stacks[1:])
    lines = [f"It {verb}s {size}{particulars}."]
    return _memory(
        f"Fault: a {verb} {what.format('to' if verb == 'write' else 'of')},{trace.where}.",
        lines,
        trace,
    )


def _victim(text: str, regions: list[Buffer], stacks: list[Backtrace]) -> tuple[str, str]:
    """What was accessed, with `{}` for a preposition, and the rest of a sentence about it."""
    first = text.partition("\n")[0]
    if regions and ("use-after-poison" in first or "unknown-crash" in first):
        nearest = min(regions, key=lambda each: max(each.start, -each.start - each.size))
        return _outside(nearest.name, -nearest.start, nearest.size)
    if (block := _HEAP_BLOCK.search(text)) and "use-after-free" in first:
        events = zip(("freed", "allocated"), stacks, strict=False)
        history = ", and ".join(f"{event}{trace.where_called}" for event, trace in events)
        return "{} freed memory", f" in a block of {amount(int(block[3]))} that was {history}"
    if block:
        what, particulars = _outside(
            "a malloc block", _offset(block[1], block[2], block[3]), int(block[3])
        )
        return (
            what,
            f"{particulars}. The block was allocated{stacks[0].where_called if stacks else ''}",
        )
    if variables := _GLOBAL.findall(text):
        # Between two variables, running off the end of the first is the likelier.
        gap, side, name, size = min(
            variables, key=lambda each: "left" in each[1] or "before" in each[1]
        )
        return _outside(_quoted(name), _offset(gap, side, size), int(size))
    if local := _LOCAL.search(text):
        start, end, name, at = int(local[1]), int(local[2]), _quoted(local[3]), int(local[4])
        if "use-after" in first:
            return f"{{}} the local {name} after its life has ended", ""
        return _outside(f"the local {name}", at - start, end - start)
    return "outside the memory that it was given", ""


def _quoted(name: str) -> str:
    return "a literal" if name.startswith("*") else f"`{name.replace('{', '').replace('}', '')}`"


def _offset(gap: str, side: str, size: str) -> int:
    if side == "inside of":
        return int(gap)
    return -int(gap) if side in ("to the left of", "before") else int(size) + int(gap)


def _outside(name: str, offset: int, size: int) -> tuple[str, str]:
    side = "before the start" if offset < 0 else "past the end"
    return f"{side} of {name}", f". There are {amount(size)}, and it reaches offset {offset:,}"


def _memory(headline: str, lines: list[str], trace: Backtrace) -> Finding:
    found = _WHERE_FOUND.format("AddressSanitizer")
    message = "\n".join([headline.replace(",.", "."), *lines, *trace.lines, found])
    return Finding(check="memory", message=message, source=trace.source)


def _undefined(said: str, trace: Backtrace) -> Finding | None:
    found = _WHERE_FOUND.format("UndefinedBehaviorSanitizer")
    if index := re.match(r"index (\S+) out of bounds for type '(.*)'", said):
        lines = [
            f"Fault: an index out of bounds{trace.where}.",
            f"It is {index[1]}, in {index[2]}.",
        ]
        return Finding(
            check="memory", message="\n".join([*lines, *trace.lines, found]), source=trace.source
        )
    for pattern, (kind, remedy) in _UNDEFINED.items():
        if parts := re.match(pattern, said):
            headline = f"Undefined behaviour: {kind.format(*parts.groups())}{trace.where}."
            lines = [headline, remedy.format(*parts.groups()), *trace.lines, found]
            return Finding(check="undefined", message="\n".join(lines), source=trace.source)
    return None
