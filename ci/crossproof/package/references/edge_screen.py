"""Finds the calls of `edges` on which a reference that is built for the host is undefined.

A call is never left out for what is the model's own fault, or the fault would go with it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum

from crossproof.config.checks import Check
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.faults import find_fault
from crossproof.judge.diagnose.reported import reported_failure
from crossproof.judge.diagnose.sanitizer_reports import Report, first_finding, sanitizer_reports
from crossproof.package.expected import Question, Undefined
from crossproof.package.host_checks import Watched, run_watched
from crossproof.package.host_runs import HostRuns, Ready, on_other_inputs
from crossproof.package.inputs import Stimulus
from crossproof.plan.cases import Pair, Program
from crossproof.run.ending import run_image
from crossproof.tensors.generated import InputCall

RANGES_REMEDY = (
    "`edges` gives it silence and extreme values. If it never gets those, declare what it takes, "
    "as in `ranges: {0: [1, 100]}`."
)
# An emulator is at least this much slower, so such a call could only time out there.
_SHARE_OF_THE_TIMEOUT = 1 / 20
_LEAST_SECONDS = 3.0
_SAID_UNDEFINED = re.compile(r"^crossproof-undefined: (.*)", re.MULTILINE)
_TOO_LONG = "it does not finish in time"
_NOT_OF_MEMORY = ("abort", "illegal-instruction", "divide-by-zero")


class Screened(Enum):
    """Why every call stays."""

    DEFINED = "the reference is defined on them"
    AT_FAULT = "the model goes wrong on one that it must take"


def screen_edges(
    host: HostRuns, reference: Ready, stimulus: Stimulus, question: Question
) -> Undefined | Screened:
    def ready(pair: Pair | None) -> Ready | None:
        found = host.ready(pair, stimulus, question) if pair else None
        return None if isinstance(found, Failure) else found

    program = stimulus.program
    witness = ready(host.plan.edge_screen(program))
    own = ready(host.plan.checked_builds(program).get("sanitized"))
    screen, calls = _Screen(program, reference, witness, own), list(question.calls)
    if isinstance(in_sequence := screen.trouble("all", calls), Screened):
        return in_sequence
    kinds = {call.name: index for index, call in reversed(list(enumerate(calls)))}
    alone = {index: screen.trouble(str(index), [calls[index]]) for index in sorted(kinds.values())}
    if reasons := {index: reason for index, reason in alone.items() if isinstance(reason, str)}:
        return Undefined(reasons)
    if Screened.AT_FAULT in alone.values():
        return Screened.AT_FAULT
    return Undefined({len(calls) - 1: in_sequence})  # So it is state that has built up.


def is_at_fault(program: Program, end: Failure, calls: Sequence[InputCall]) -> bool:
    """Whether a run has ended in a way that these calls would not excuse in the model."""
    if end.cause or end.status not in ("fault", "timeout"):
        return False
    fault = find_fault(end.log)
    is_bad_access = end.status == "fault" and not (fault and fault.cause in _NOT_OF_MEMORY)
    return "memory" in program.checks if is_bad_access else _are_ordinary(calls)


def _are_ordinary(calls: Sequence[InputCall]) -> bool:
    """Whether `random` might have drawn them. Few kernels are meant to add up int32's limits."""
    return not any(each.is_beyond_random for each in calls)


class _Screen:
    def __init__(
        self, program: Program, reference: Ready, witness: Ready | None, own: Ready | None
    ) -> None:
        """`own` is the model under the sanitizers. With no other reference, so is `witness`."""
        self._program = program
        self._reference = reference
        self._witness = witness
        self._own = own

    def trouble(self, name: str, calls: list[InputCall]) -> str | Screened:
        """A string says how the reference is undefined on these calls."""
        is_own_reference = self._program.reference is None
        if self._witness:
            watched, reports = self._watch(self._witness, name, calls)
            if said := _SAID_UNDEFINED.search(watched.console):
                return said[1]
            if reason := self._reason(watched, reports):
                if self._own and not is_own_reference:
                    watched, reports = self._watch(self._own, name, calls)
                is_shared = self._own and self._shows_a_fault(watched, reports, calls)
                return Screened.AT_FAULT if is_shared else reason
        end = run_image(*self._given(self._reference, name, calls))
        if not isinstance(end, Failure) or end.cause or self._is_error_status(end):
            return Screened.DEFINED
        if is_at_fault(self._program, end, calls) and (
            is_own_reference
            or (self._own and self._shows_a_fault(*self._watch(self._own, name, calls), calls))
        ):
            return Screened.AT_FAULT
        return _TOO_LONG if end.status == "timeout" else _headline(end.message)

    def _watch(
        self, ready: Ready, name: str, calls: list[InputCall]
    ) -> tuple[Watched, list[Report]]:
        device, invocation = self._given(ready, name, calls)
        watched = run_watched(device, invocation.with_options(inspect=True))
        return watched, list(sanitizer_reports(watched.console, invocation.image))

    def _reason(self, watched: Watched, reports: list[Report]) -> str:
        for finding in (each.finding for each in reports):
            if finding.check != "memory" or "memory" in self._program.checks:
                return _headline(finding.message)
        is_too_long = isinstance(watched.end, Failure) and watched.end.status == "timeout"
        return _TOO_LONG if is_too_long else ""

    def _shows_a_fault(
        self, watched: Watched, reports: list[Report], calls: list[InputCall]
    ) -> bool:
        checks: list[Check] = ["memory", "undefined"] if _are_ordinary(calls) else ["memory"]
        if any(first_finding(reports, each) for each in checks if each in self._program.checks):
            return True
        return isinstance(watched.end, Failure) and is_at_fault(self._program, watched.end, calls)

    def _is_error_status(self, end: Failure) -> bool:
        """A return value other than `success` fails the case, whatever the inputs."""
        signature = self._program.model.settings.signature
        return bool(signature and signature.success and reported_failure(end.log))

    def _given(self, ready: Ready, name: str, calls: list[InputCall]) -> Ready:
        device, invocation = ready
        timeout = min(
            invocation.timeout, max(_LEAST_SECONDS, _SHARE_OF_THE_TIMEOUT * invocation.timeout)
        )
        invocation = on_other_inputs(invocation, name, [each.tensors for each in calls])
        return device, replace(invocation, timeout=timeout)


def _headline(message: str) -> str:
    first = message.partition("\n")[0].removesuffix(".")
    return first.removeprefix("Fault: ").removeprefix("Undefined behaviour: ")
