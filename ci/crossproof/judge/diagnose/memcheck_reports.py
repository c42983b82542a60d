"""Turns what Valgrind's memcheck prints into a finding about memory that was never set."""

import re
from pathlib import Path

from crossproof.formats.bundle.manifest import Finding
from crossproof.judge.diagnose.backtrace import Backtrace, backtrace_of

_STACK = r"((?:==\d+== +(?:at|by) 0x.*\n)+)"
_USE = re.compile(
    rf"==\d+== (Conditional jump|Use of uninitialised|Uninitialised byte\(s\) found).*\n{_STACK}"
)
_REPORT = re.compile(
    rf"{_USE.pattern}(?:==\d+==  (?!Uninitialised).*\n)*"
    rf"==\d+==  Uninitialised value was created by a (stack allocation|client request)\n{_STACK}"
    r"(?:==\d+== *\n\*\*\d+\*\* crossproof-output: (\d+))?"
)
# A reserved name or the allocator, with no line.
_INSIDE_LIBC = re.compile(r"==\d+== +at 0x\w+: (_[_a-z]\w*|malloc|calloc|realloc|free) \(in ")


def needs_origins(console: str) -> bool:
    """Whether a run that did not track where values came from has a use worth tracing back."""
    if "Uninitialised value was created by" in console:
        return False
    uses = (used for _, used in _USE.findall(console))
    return "crossproof-output:" in console or not all(map(_INSIDE_LIBC.match, uses))


def unset_memory(console: str, image: Path) -> Finding | None:
    """The first use that is the program's own.

    In a static program memcheck also objects to glibc, whose string functions read ahead.
    """
    for kind, used, origin, made, output in _REPORT.findall(console):
        if _INSIDE_LIBC.match(used) and not output:
            continue  # Every run has these, and reading the image takes longer than the run.
        use, source = _backtrace(image, used), _backtrace(image, made)
        is_own_use = bool(use.places) and use.places[0].is_program
        if not (source.source and (output or is_own_use)):
            continue
        if origin == "stack allocation":
            start = source.source
            line = f"{start.file}:{start.line}"
            whose = f"a local variable of {start.function}, which starts at {line}"
        else:
            is_arena = any(place.function == "crossproof_arena" for place in source.places)
            made_by = "from crossproof_arena" if is_arena else "allocated"
            whose = f"the block {made_by}{source.where_called}"
        headline, lead = "Fault: a read of memory that was never set", source if output else use
        if output:
            lines = [f"{headline}, in {whose}.", f"Output {output} depends on it."]
        else:
            decided = "a branch" if kind == "Conditional jump" else "an address"
            lines = [f"{headline},{use.where}.", f"It decides {decided}, and comes from {whose}."]
        lines += [*lead.lines, "Found on the host, by Valgrind."]
        return Finding(check="memory", message="\n".join(lines), source=lead.source)
    return None


def _backtrace(image: Path, stack: str) -> Backtrace:
    return backtrace_of(image, [int(pc, 16) for pc in re.findall(r"(?:at|by) 0x(\w+)", stack)])
