"""Explains a failed compile or link."""

import re
import signal
from itertools import takewhile

from crossproof.base.wording import counted, indented
from crossproof.execute.step import Outcome
from crossproof.execute.supervisor import Ending
from crossproof.formats.results import Failure, SourceLine
from crossproof.judge.diagnose.known_causes import cause_of_diagnostic
from crossproof.judge.diagnose.linker_output import undefined_references, without_program
from crossproof.judge.diagnose.missing_symbols import explain_missing
from crossproof.judge.diagnose.overflow import explain_overflows
from crossproof.judge.diagnose.places import Place, tidy_path

_MACHINE_TROUBLE = re.compile(
    r"No space left on device|Disk quota exceeded|Killed signal terminated program"
    r"|virtual memory exhausted|error while loading shared libraries|cannot execute '"
)
_ERROR = re.compile(r"\b(?:error|Error)(?:\[\w+\])?:")
_LINK_NOISE = re.compile(r"warning:|NOTE:|[Ii]n function .*:$|^collect2:")
_POSITION = re.compile(
    r"^(?:\s*--> |In file included from |\s+from )?(.+?):(\d+)(?::\d+)?(?:[:,]|$)"
)
_EXCERPT = re.compile(r"\s*\d* \||\s*--> ")
_LONGEST_LINE = 1000
_EXCERPT_LINES = 6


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
    paragraphs, source = explain_overflows(outcome), None
    if references := list(undefined_references(outcome.output)):
        missing, source = explain_missing(references, outcome.step)
        paragraphs.append(missing)
    if not paragraphs:
        lines = _lines(outcome)
        first = next((line for line in lines if not _LINK_NOISE.search(line)), lines[0])
        paragraphs.append(f"The linker {outcome.summary}: {without_program(first)}")
    return _failure(outcome, "\n".join(paragraphs), source)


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
