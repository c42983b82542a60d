"""Holds a standalone program's ending, and what it printed, to its rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from crossproof import records
from crossproof.base.wording import at_most, counted, indented, last_words
from crossproof.config.patterns import Searcher, TooSlow
from crossproof.config.standalone import ConsoleRules
from crossproof.execute.step import Outcome
from crossproof.execute.supervisor import Ending
from crossproof.formats.results import Failure
from crossproof.run.driver import Ran
from crossproof.run.emulator import Emulator
from crossproof.run.ending import abnormal_end
from crossproof.run.invocation import Invocation
from crossproof.run.standalone.frameworks import Suite
from crossproof.run.standalone.numbers import Unreadable
from crossproof.run.standalone.printout import Printed, read_outputs
from crossproof.tensors.spec import OutputSpec

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,32}m")
_LINES_SHOWN = 8


@dataclass(frozen=True)
class Finished:
    """The program came to an end of its own."""

    problem: str = ""
    """Why it does not pass, whatever its outputs are."""
    tests_failed: bool = False
    """Whether that is a test's own verdict."""
    outputs: Sequence[Printed] = ()
    tests: int | None = None
    stream: records.Stream = field(default_factory=records.Stream)
    log: str = ""
    cached: bool = False


def read_standalone_ending(
    emulator: Emulator,
    invocation: Invocation,
    rules: ConsoleRules,
    specs: Sequence[OutputSpec],
    ran: Ran | Failure,
    suite: Suite | None = None,
) -> Finished | Failure:
    """`suite` is what a test executable's framework reported."""
    if isinstance(ran, Failure):
        return ran
    outcome, written = ran.outcome, ran.written
    if failure := abnormal_end(ran, emulator, invocation):
        return failure
    if outcome.ending is Ending.OUTPUT_LIMIT:
        message = f"It {outcome.summary}.{last_words(outcome.output)}"
        return Failure(status="error", message=message, log=outcome.transcript)
    try:
        stream = records.decode(written or b"")
    except records.MalformedStream as error:
        message = f"The runner's measurements are garbled: {error}."
        return Failure(status="error", message=message, log=outcome.transcript)
    try:
        finished = _read(outcome, rules, specs, suite)
    except TooSlow as error:
        finished = Finished(f"The pattern '{error}' takes too long on this printout. Simplify it.")
    if outcome.ok and not stream.complete:  # QEMU exits with 0 when it is told to stop.
        finished = Finished("It stopped without returning from `main` or calling `exit`.")
    return replace(finished, stream=stream, log=outcome.transcript, cached=outcome.cached)


def _read(
    outcome: Outcome, rules: ConsoleRules, specs: Sequence[OutputSpec], suite: Suite | None
) -> Finished:
    text = plain_text(outcome.output)
    console, said = Searcher(text), last_words(text)
    tests = suite.passed if suite else None
    if rules.test_pattern:
        tests = _count_tests(console, rules.test_pattern)
    if suite and suite.has_failed:  # Whatever its exit status, which a `main` may have dropped.
        problem = "\n".join(suite.describe_failures()) or f"{suite.framework} failed.{said}"
        return Finished(problem, tests_failed=True, tests=tests)
    complaints = [] if outcome.ok else [f"It {outcome.summary}."]
    forbidden = _forbidden(console, rules.forbid)
    if complaints or forbidden:
        problem = "\n".join([*forbidden, *complaints]) + ("" if forbidden else said)
        return Finished(problem, tests_failed=rules.is_test_executable, tests=tests)
    complaints = [
        f"Nothing that it printed matches '{pattern}', in `require`."
        for pattern in rules.require
        if next(console.lines(pattern), None) is None
    ]
    complaints += _too_few(rules, suite, tests)
    if complaints:
        return Finished("\n".join(complaints) + (said or "\nIt printed nothing."), tests=tests)
    try:
        return Finished(outputs=read_outputs(console, rules, specs), tests=tests)
    except Unreadable as error:
        return Finished(str(error) + (said or "\nIt printed nothing."), tests=tests)


def plain_text(output: str) -> str:
    return _COLOUR.sub("", output).replace("\r\n", "\n")


def _too_few(rules: ConsoleRules, suite: Suite | None, tests: int | None) -> Iterator[str]:
    least = rules.min_tests or 1
    if rules.test_pattern:
        if (tests or 0) < least:
            reported = f"{counted(tests or 0, 'test')}, by '{rules.test_pattern}'"
            yield f"It reported {reported}, and `min_tests` is {least:,}."
    elif suite is None:
        if rules.is_test_executable or rules.min_tests:
            yield (
                "It printed neither GoogleTest's results nor Unity's, so nothing shows that it "
                "tested anything.\nUnder `standalone`, give `outputs`, or `test_pattern` and "
                "`min_tests`."
            )
    elif not suite.is_finished:
        yield f"It left before {suite.framework} had printed its totals."
    elif suite.passed < least:
        wanted = f", and `min_tests` is {least:,}" if rules.min_tests else ""
        yield f"{suite.framework} passed {counted(suite.passed, 'test')}{wanted}."


def _forbidden(console: Searcher, patterns: Sequence[str]) -> list[str]:
    lines = []
    for pattern in patterns:
        if found := [line[:1000] for line in islice(console.lines(pattern), 10_000)]:
            lines += [f"It printed '{pattern}', which is forbidden:"]
            lines += indented(at_most(_LINES_SHOWN, found))
    return lines


def _count_tests(console: Searcher, pattern: str) -> int:
    counts = (match.get("count", "1").strip() for match in console.groups(pattern))
    return sum(int(each) for each in counts if re.fullmatch(r"[0-9]{1,9}", each))
