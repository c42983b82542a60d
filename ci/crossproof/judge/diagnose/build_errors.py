"""Explains a failed compile or link."""

import re
import signal
from itertools import takewhile

from crossproof.base.schema import format_size
from crossproof.base.wording import amount, counted, indented
from crossproof.execute.step import Outcome
from crossproof.execute.supervisor import Ending
from crossproof.formats.results import Failure, SourceLine
from crossproof.judge.diagnose.known_causes import cause_of_diagnostic
from crossproof.judge.diagnose.linker_output import undefined_references, without_program
from crossproof.judge.diagnose.missing_symbols import explain_missing, linked_objects
from crossproof.judge.diagnose.places import Place, tidy_path

_MACHINE_TROUBLE = re.compile(
    r"No space left on device|Disk quota exceeded|Killed signal terminated program"
    r"|virtual memory exhausted|error while loading shared libraries|cannot execute '"
)
_ERROR = re.compile(r"\b(?:error|Error)(?:\[\w+\])?:")
_LINK_NOISE = re.compile(r"warning:|NOTE:|[Ii]n function .*:$|^collect2:")
_POSITION = re.compile(
    r"^(?:\s*--> |In file included from |\s+from |\s+inlined from .* at )?"
    r"(.+?):(\d+)(?::\d+)?(?:[:,]|$)"
)
_EXCERPT = re.compile(r"\s*\d* \||\s*--> ")
_LONGEST_LINE = 1000
_EXCERPT_LINES = 6
_OVERFLOW = re.compile(r"region [`'\u2018](.+?)['\u2019] overflowed by (\d+) byte")
_SECTION = r"section [`'\u2018](\S+)['\u2019] will not fit in region .{}."
_WRITABLE = re.compile(r"(?<!ro)data|bss|noinit")
_LARGEST_SHOWN = 5
_WORTH_NAMING = 50
"""A symbol is named if it is at least one part in this many of the largest."""


def explain_compile(outcome: Outcome) -> Failure:
    lines = _lines(outcome)
    errors = [index for index, line in enumerate(lines) if _ERROR.search(line)]
    if not errors or outcome.ending is not Ending.EXITED:
        return _failure(outcome, f"The compiler {outcome.summary}: {lines[0]}")
    first, *later = errors
    excerpt = list(takewhile(_EXCERPT.match, lines[first + 1 : first + 1 + _EXCERPT_LINES]))
    message = [f"It does not compile: {lines[first].removeprefix('./')}", *excerpt]
    # An error in a system header, or in a template, is the doing of the line that led there.
    places = map(_place, [lines[first], *excerpt[:1], *lines[:first]])
    place = next((each for each in places if each.is_program and not each.is_generated), None)
    if place and place != _place(lines[first]) and _place(lines[first]).file:
        message.append(f"It comes from {place.position}.")
    if cause := cause_of_diagnostic(lines[first]):
        message += indented([cause])
    if later:
        message.append(f"The log has {counted(len(later), 'more error')}.")
    return _failure(outcome, "\n".join(message), place.source if place else None)


def explain_link(outcome: Outcome) -> Failure:
    paragraphs, source = _overflows(outcome), None
    if references := list(undefined_references(outcome.output)):
        missing, source = explain_missing(references, outcome.step)
        paragraphs.append(missing)
    if not paragraphs:
        lines = _lines(outcome)
        first = next((line for line in lines if not _LINK_NOISE.search(line)), lines[0])
        paragraphs.append(f"The linker {outcome.summary}: {without_program(first)}")
    return _failure(outcome, "\n".join(paragraphs), source)


def _overflows(outcome: Outcome) -> list[str]:
    """For each memory region that overflowed: by how much, and what fills it."""
    lines = []
    for region, excess in dict(_OVERFLOW.findall(outcome.output)).items():
        lines.append(f"The image does not fit: {region} overflowed by {amount(int(excess))}.")
        section = re.search(_SECTION.format(re.escape(region)), outcome.output)
        writable = bool(section and _WRITABLE.search(section[1]))
        lines += indented([*_largest(outcome, writable), *_region_size(outcome, region.lower())])
    return lines


def _largest(outcome: Outcome, writable: bool) -> list[str]:
    sizes = [
        (size, name, file)
        for file in linked_objects(outcome.step)
        for size, name in file.sizes(writable=writable)
    ]
    sizes.sort(key=lambda item: -item[0])
    named = []
    for size, name, file in sizes[:_LARGEST_SHOWN]:
        if size * _WORTH_NAMING >= sizes[0][0]:
            place = file.definition(name)
            where = f" at {place.position}" if place and not place.is_generated else ""
            named.append(f"{place.function if place else name}{where} ({format_size(size)})")
    return [f"The largest: {', '.join(named)}."] if named else []


def _region_size(outcome: Outcome, key: str) -> list[str]:
    sizes = dict(re.findall(r"crossproof_(\w+)_size=(\d+)", " ".join(outcome.step.argv)))
    if key not in sizes:
        return []
    stack = ""
    if key == "ram" and "stack" in sizes:
        stack = f", of which `memory.stack` takes {format_size(int(sizes['stack']))}"
    return [f"The target's `memory.{key}` is {format_size(int(sizes[key]))}{stack}."]


def _lines(outcome: Outcome) -> list[str]:
    lines = outcome.step.roots.portable(outcome.output).splitlines()
    return [line[:_LONGEST_LINE] for line in lines] or ["it printed nothing, and made no file"]


def _place(line: str) -> Place:
    found = _POSITION.match(line)
    return Place("", tidy_path(found[1]), int(found[2])) if found else Place()


def _failure(outcome: Outcome, message: str, source: SourceLine | None = None) -> Failure:
    not_run = outcome.ending is Ending.EXITED and outcome.status in (126, 127, -signal.SIGKILL)
    if not_run or _MACHINE_TROUBLE.search(outcome.output):
        return Failure(status="error", message=message, cause="environment", log=outcome.transcript)
    return Failure(status="build-error", message=message, log=outcome.transcript, source=source)
