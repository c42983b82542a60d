"""Reads the line that a runner prints when it faults, and says what happened and where."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from crossproof.base.schema import format_size
from crossproof.base.wording import amount, counted
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.backtrace import RECURSION_DEPTH, Backtrace, backtrace
from crossproof.judge.diagnose.symbols import Symbols, consult, if_stripped
from crossproof.judge.diagnose.unwind import Snapshot, unwinder
from crossproof.tensors.layers import Network

_REPORT = re.compile(r"^crossproof-fault: (.*)$", re.MULTILINE)
_HEX = re.compile(r"(?:0x)?[0-9a-f]{1,16}")
_ASSERTION = re.compile(r"^crossproof: assertion failed", re.MULTILINE)
_PLACE_UNKNOWN = "the place is not known"
_HEAP_DAMAGE = {
    "heap-overrun": "a write outside {}",
    "write-after-free": "a write to {}, after it was freed",
}
_NEAR_NULL = 4096
_NEAR_PAINT = 1 << 16
_FREED = 0xDDDDDDDD
_PAINTS = (0xCDCDCDCD, 0x5B5B5B5B5B5B5B5B)


@dataclass(frozen=True)
class Fault:
    fields: Mapping[str, str]

    @property
    def cause(self) -> str:
        return self.fields.get("cause", "exception")

    def number(self, field: str) -> int:
        """Zero if it is missing, as the runner itself writes what it does not know."""
        text = self.fields.get(field, "")
        return int(text, 16) if _HEX.fullmatch(text) else 0

    @property
    def snapshot(self) -> Snapshot:
        words = re.findall(r"([0-9a-f]+):([0-9a-f]+)", self.fields.get("stack", ""))
        stack = {int(slot, 16): int(value, 16) for slot, value in words}
        # After an overflow, the stack pointer is of a frame that was never finished.
        sp = 0 if self.cause == "stack-overflow" else self.number("sp")
        returns = tuple(int(each, 16) for each in _HEX.findall(self.fields.get("returns", "")))
        return Snapshot(self.number("pc"), self.number("caller"), sp, stack, returns)


def find_fault(console: str) -> Fault | None:
    match = _REPORT.search(console)
    return match and Fault(dict(re.findall(r"(\w+)=(\S+)", match[1])))


def crash_site(console: str, image: Path) -> Backtrace:
    if (fault := find_fault(console)) is None:
        return Backtrace()
    return consult(image, lambda symbols: backtrace(symbols, fault.snapshot), Backtrace())


def explain_fault(fault: Fault, console: str, image: Path, network: Network) -> Failure:
    if fault.cause == "buffer-overrun":
        return Failure(status="fault", message=_overrun(fault))

    def look(symbols: Symbols) -> tuple[Backtrace, list[str]]:
        trace = backtrace(symbols, fault.snapshot)
        return trace, list(_particulars(fault, symbols, trace))

    # A write that was only noticed later has the position of whatever ran then.
    noticed_late = _PLACE_UNKNOWN in console
    nothing: tuple[Backtrace, list[str]] = Backtrace(), []
    trace, particulars = nothing if noticed_late else consult(image, look, nothing)
    if fault.cause in _HEAP_DAMAGE:
        block = f"the block of {amount(fault.number('address'))} that was allocated{trace.where}"
        message = f"Fault: {_HEAP_DAMAGE[fault.cause].format(block)}."
        return Failure(status="fault", message=message, source=trace.source)
    cause = fault.cause.replace("-", " ")
    if fault.cause == "abort" and _ASSERTION.search(console):
        cause = "failed assertion"
    pc = fault.number("pc")
    where = trace.where or (f" with the pc at {pc:#x}" if pc and not noticed_late else "")
    lines = [f"Fault: {cause}{where}.", *particulars, *if_stripped(image)]
    if "layer" in fault.fields and not noticed_late:
        lines.append(f"It was running {network.describe(fault.number('layer'))}.")
    message = "\n".join([*lines, *trace.lines])
    return Failure(status="fault", message=message, source=trace.source)


def _overrun(fault: Fault) -> str:
    side = fault.fields.get("side", "outside")
    if "arena" in fault.fields:
        return (
            f"Buffer overrun: the model wrote {side} block {fault.fields['arena']} from "
            "crossproof_arena.\nCheck the size that it asks for against what it uses."
        )
    if name := fault.fields.get("name"):
        return (
            f"Buffer overrun: the function wrote {side} `{name}`.\n"
            "Check its loop bounds against that array's dtype and shape."
        )
    role = "output" if "output" in fault.fields else "input"
    return (
        f"Buffer overrun: the model wrote {side} {role} {fault.fields.get(role)}.\n"
        "Check its loop bounds against that tensor's dtype and shape."
    )


def _particulars(fault: Fault, symbols: Symbols, trace: Backtrace) -> Iterator[str]:
    address = fault.number("address")
    match fault.cause:
        case "unaligned-access":
            name = symbols.name_at(address)
            yield (
                f"The address{f', in {name},' if name else ''} is "
                f"{counted(address % 4 or 4, 'byte')} past a multiple of 4. This core needs each "
                "value aligned to its size: use memcpy rather than a cast pointer."
            )
        case "bad-address":
            yield _bad_address(address, fault.number("pc"), symbols)
        case "stack-overflow":
            yield from _overflow(fault, symbols, trace)
        case "out-of-heap" if address:
            yield (
                f"An allocation of {amount(address)} had failed. "
                "If that much is right, raise the target's `memory.ram`."
            )
        case "illegal-instruction":
            yield (
                "This is an instruction that the core lacks, or a trap: the compiler plants one "
                "for __builtin_trap, and where it can prove a null access or a division by zero."
            )
        case "exception":
            yield f"The core's number for it is {fault.number('code')}."


def _bad_address(address: int, pc: int, symbols: Symbols) -> str:
    is_jump = address == pc and not symbols.is_code(pc)
    action = "jumped to" if is_jump else "accessed"
    if address < _NEAR_NULL:
        offset = f" plus {address}" if address > is_jump else ""
        return f"It {action} a null pointer{offset}."
    if any(abs(address - paint) < _NEAR_PAINT for paint in _PAINTS):
        return f"It {action} {address:#x}, so the pointer was read from uninitialised memory."
    if abs(address - _FREED) < _NEAR_PAINT:
        return f"It {action} {address:#x}, so the pointer was read from memory that was freed."
    if not is_jump and symbols.is_constant(address):
        return f"It wrote to {symbols.name_at(address) or 'a constant'}, which is read-only."
    if is_jump:
        return (
            f"It jumped to {address:#x}, which is not code: "
            "a bad function pointer, or a return address that was overwritten."
        )
    return f"It accessed {address:#x}, where there is no memory."


def _overflow(fault: Fault, symbols: Symbols, trace: Backtrace) -> Iterator[str]:
    size = symbols.value("crossproof_stack_size")
    stack = f"the stack of {format_size(size)}" if size else "the stack"
    depths = Counter(place.function for place in trace.places if place.is_program)
    cycle = sorted(name for name, depth in depths.items() if depth >= RECURSION_DEPTH)
    frame = unwinder(symbols).largest_frame(fault.number("pc"))
    if cycle:
        verb = "calls itself" if len(cycle) == 1 else "call each other"
        yield f"{' and '.join(cycle)} {verb} until {stack} is full."
    elif size and frame > size // 8:
        yield (
            f"Its locals take about {format_size(frame)}, and do not fit in what is left of "
            f"{stack}. Make them smaller or static, or raise the target's `memory.stack`."
        )
    else:
        yield f"It needs more than {stack}. The target's `memory.stack` sets that."
