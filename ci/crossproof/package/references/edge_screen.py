"""Finds the calls of `edges` on which a reference that is built for the host is undefined."""

import re
from dataclasses import replace

from crossproof.formats.results import Failure
from crossproof.judge.diagnose.reported import reported_failure
from crossproof.judge.diagnose.sanitizer_reports import sanitizer_reports
from crossproof.package.expected import Question, Undefined
from crossproof.package.host_checks import run_watched
from crossproof.package.host_runs import HostRuns, Ready, on_other_inputs
from crossproof.package.inputs import Stimulus
from crossproof.run.ending import run_image
from crossproof.tensors.generated import InputCall

# An emulator is at least this much slower, so such a call could only time out there.
_SHARE_OF_THE_TIMEOUT = 1 / 20
_LEAST_SECONDS = 3.0
_SAID_UNDEFINED = re.compile(r"^crossproof-undefined: (.*)", re.MULTILINE)
_TOO_LONG = "it does not finish in time"


def screen_edges(
    host: HostRuns, reference: Ready, stimulus: Stimulus, question: Question
) -> Undefined | None:
    pair = host.plan.edge_screen(stimulus.program)
    witness = host.ready(pair, stimulus, question) if pair else None
    screen = _Screen(stimulus, reference, None if isinstance(witness, Failure) else witness)
    calls = list(question.calls)
    if not (in_sequence := screen.trouble("all", calls)):
        return None
    kinds = {call.name: index for index, call in reversed(list(enumerate(calls)))}
    alone = {index: screen.trouble(str(index), [calls[index]]) for index in sorted(kinds.values())}
    if reasons := {index: reason for index, reason in alone.items() if reason}:
        return Undefined(reasons)
    return Undefined({len(calls) - 1: in_sequence})  # So it is state that has built up.


class _Screen:
    def __init__(self, stimulus: Stimulus, reference: Ready, witness: Ready | None) -> None:
        self._program = stimulus.program
        self._reference = reference
        self._witness = witness

    def trouble(self, name: str, calls: list[InputCall]) -> str:
        """Empty if the reference is defined on these calls."""
        if self._witness:
            device, invocation = self._given(self._witness, name, calls)
            end, console = run_watched(device, invocation.with_options(inspect=True))
            if said := _SAID_UNDEFINED.search(console):
                return said[1]
            for report in sanitizer_reports(console, invocation.image):
                if report.finding.check == "memory" and "memory" not in self._program.checks:
                    continue
                if report.finding.check == "memory" and self._must_take(calls):
                    return ""  # The model's own check reports it.
                return _headline(report.finding.message)
            if isinstance(end, Failure) and end.status == "timeout":
                return _TOO_LONG
        end = run_image(*self._given(self._reference, name, calls))
        if not isinstance(end, Failure) or end.cause or self._is_error_status(end):
            return ""
        return _TOO_LONG if end.status == "timeout" else _headline(end.message)

    def _is_error_status(self, end: Failure) -> bool:
        """A return value other than `success` fails the case, whatever the inputs."""
        signature = self._program.model.settings.signature
        return bool(signature and signature.success and reported_failure(end.log))

    def _must_take(self, calls: list[InputCall]) -> bool:
        """Whether this is the model itself, on values that `random` might have drawn."""
        return self._program.reference is None and not any(c.is_beyond_random for c in calls)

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
