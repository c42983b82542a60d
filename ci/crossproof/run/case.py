"""Runs and judges one case that uses the harness.

The first run gives the outputs and the metrics. Tracing and inspecting the heap would change those,
so they get a second run, where there is something for them to find.
"""

import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from crossproof import records
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, Finding, Runnable, StandaloneRun
from crossproof.formats.results import Failure, Result
from crossproof.judge import verdict
from crossproof.judge.calls import Answers, judge_call
from crossproof.judge.compare import wrong_values
from crossproof.judge.diagnose import declarations
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.ending import Completed, read_ending, run_image, written_so_far
from crossproof.run.invocation import HarnessOptions, Invocation, alignments_of
from crossproof.run.leaks import find_leak
from crossproof.run.own_traps import launch_sparing_own_traps
from crossproof.tensors.layers import Network

_SECOND_RUN_SLOWDOWN = 2
_REFERENCE_FORGETS = (
    "it keeps state from call to call, and its reference does not say that it follows, so each "
    'call was made alone. To check the state too, have the command answer `"follows_calls": true`.'
)
_NO_ROOM = re.compile(r"^crossproof: out of (?:memory|heap)", re.MULTILINE)


def invocation_of(bundle: Bundle, case: BundledCase, timeout: float | None = None) -> Invocation:
    work = case.work
    assert not isinstance(work, Failure)
    common = Invocation(
        label=case.label.id,
        image=bundle.file(work.image.file),
        entry=work.image.entry,
        inputs=None,
        model=None,
        timeout=timeout or work.timeout,
        libraries={name: bundle.file(each) for name, each in work.image.libraries.items()},
        files={name: bundle.file(each) for name, each in work.guest_files.items()},
    )
    if isinstance(work, StandaloneRun):
        return replace(common, arguments=work.arguments)
    return replace(
        common,
        inputs=bundle.file(work.inputs),
        model=bundle.file(work.model) if work.model else None,
        network=lambda: _network(bundle, work),
        options=HarnessOptions(
            alignments=alignments_of(work.signature),
            max_instructions=work.max_instructions,
            unguarded=case.waives("memory"),
        ),
    )


def prefill_for(expected: Sequence[records.Call]) -> list[records.Call]:
    """So that an element which the model does not write cannot be right by chance."""
    return [[wrong_values(tensor) for tensor in call] for call in expected]


def run_case(
    device: DeviceUnderTest, bundle: Bundle, case: BundledCase, timeout: float | None
) -> tuple[Result, str]:
    """The result and its log."""
    work = case.work
    assert isinstance(work, Runnable)
    try:
        answers = Answers(
            records.decode_calls(bundle.file(work.expected).read_bytes()),
            [
                records.decode(bundle.file(f).read_bytes())
                for f in (work.trace.calls if work.trace else ())
            ],
            _network(bundle, work),
        )
    except records.MalformedStream as error:
        message = f"The bundle's expected tensors are unreadable: {error}."
        failure = Failure(status="error", message=message, cause="input")
        return verdict.judge_failure(case, failure), ""
    invocation = replace(invocation_of(bundle, case, timeout), prefill=prefill_for(answers.outputs))
    return _CaseRun(device, case, work, answers, invocation).run()


class _Attempt(NamedTuple):
    """One run, judged."""

    result: Result
    end: Completed | Failure
    call: int | None = None
    """The one that went wrong."""


@dataclass
class _CaseRun:
    device: DeviceUnderTest
    case: BundledCase
    work: Runnable
    answers: Answers
    invocation: Invocation
    findings: list[Finding] = field(default_factory=list)

    def run(self) -> tuple[Result, str]:
        work = self.work
        self.findings += work.findings
        if work.trace and work.trace.is_uncounted and self.answers.layers:
            self.invocation = replace(self.invocation, trace="layers" in work.checks)
        first = self._attempt(self.invocation, self._judge_first)
        if first.result.status == "timeout" and first.call:
            # It was getting on with its calls, and each may take as long as a case with only one.
            timeout = self.invocation.timeout * len(self.answers.outputs)
            self.invocation = replace(self.invocation, timeout=timeout)
            first = self._attempt(self.invocation, self._judge_first)
        if work.unchecked and isinstance(first.end, Completed) and not self.findings:
            return verdict.judge_unchecked(
                self.case, work.unchecked
            ), work.unchecked.log + first.end.log
        last = first
        if isinstance(first.end, Completed) and not work.unchecked:
            self._check_const_inputs(first.end.stream)
            last = self._second_run(first, first.end)
            if work.reference_may_forget and self._keeps_state(last):
                last = self._with_each_call_alone(last, first.end.stream)
        result = verdict.with_findings(self._explained(last), self.findings)
        result = verdict.apply_xfail(self.case, result)
        ends = [first.end] if last.end is first.end else [first.end, last.end]
        cached = all(isinstance(end, Completed) and end.cached for end in ends)
        log = work.image.log + "".join(dict.fromkeys(end.log for end in ends))
        return result.model_copy(update={"cached": cached}), log

    def _attempt(
        self, invocation: Invocation, judge_stream: Callable[[records.Stream], verdict.Judged]
    ) -> _Attempt:
        def judge(ran: Ran | Failure) -> _Attempt:
            end = read_ending(self.device.emulator, invocation, ran)
            if isinstance(end, Completed):
                judged = judge_stream(end.stream)
                return _Attempt(judged.result, end, judged.wrong_call)
            failure = end.model_copy(update={"checks": self.work.checked})
            calls = written_so_far(ran).calls
            call = None if calls[-1] else len(calls) - 1  # It may have failed after the last.
            return _Attempt(verdict.failed_result(self.case, failure), end, call)

        attempt, access = launch_sparing_own_traps(self.device, invocation, judge)
        return attempt._replace(result=access.noted_in(attempt.result))

    def _judge(self, stream: records.Stream, traced: records.Stream | None) -> verdict.Judged:
        model = self.invocation.model
        model_size = model.stat().st_size if model else 0
        return verdict.judge_run(self.case, self.work, self.answers, stream, traced, model_size)

    def _judge_first(self, stream: records.Stream) -> verdict.Judged:
        if self.work.unchecked:
            return verdict.Judged(verdict.result_for(self.case, "skip", checks=self.work.checked))
        return self._judge(stream, stream if self.invocation.trace else None)

    def _check_const_inputs(self, stream: records.Stream) -> None:
        """The host has found it already, and with its line, unless only the target does it."""
        work = self.work
        if "memory" in work.checks and not any(each.check == "memory" for each in self.findings):
            index = declarations.changed_const_input(self.invocation.image, stream, work.parameters)
            if index is not None:
                spec = work.signature.inputs[index]
                self.findings.append(declarations.const_input_finding(index, spec))

    def _second_run(self, first: _Attempt, end: Completed, *, inspect: bool = True) -> _Attempt:
        checks, metrics = self.work.checks, end.stream.metrics
        wants_layers = "layers" in checks or first.result.status == "mismatch"
        trace = wants_layers and bool(self.answers.layers) and not self.invocation.trace
        has_heap = metrics.get("heap") and ("memory" in checks or "calls" in checks)
        inspect = inspect and bool(has_heap or (metrics.get("arena") and "memory" in checks))
        if not (trace or inspect):
            return first
        timeout = _SECOND_RUN_SLOWDOWN * self.invocation.timeout
        invocation = replace(self.invocation, trace=trace or self.invocation.trace, timeout=timeout)
        invocation = invocation.with_options(inspect=inspect)
        second = self._attempt(
            invocation, lambda stream: self._judge_second(end.stream, stream, invocation)
        )
        if isinstance(second.end, Completed):
            if (
                inspect
                and "calls" in checks
                and (leak := find_leak(self.device, invocation, second.end.stream))
            ):
                self.findings = [*(f for f in self.findings if f.check != "calls"), leak]
            return second
        if inspect and _NO_ROOM.search(second.end.log):
            note = "The arena and the heap were not inspected on the target: there is no room."
            return self._second_run(
                first._replace(result=_noted(first.result, note)), end, inspect=False
            )
        is_sought = inspect or "layers" in checks
        if second.result.cause or (second.result.status == "fault" and is_sought):
            return second
        reason = second.result.message.partition("\n")[0]
        purpose = "trace its layers" if trace else "inspect its memory"
        line = f"A second run, to {purpose}, failed. {reason}"
        if first.result.failed:
            return first._replace(result=verdict.with_lines(first.result, [line]))
        warnings = (*first.result.warnings, line)
        return first._replace(result=first.result.model_copy(update={"warnings": warnings}))

    def _judge_second(
        self, first: records.Stream, second: records.Stream, invocation: Invocation
    ) -> verdict.Judged:
        """The first run's outputs with the second's layers. Its outputs must be right as well."""
        judged = self._judge(first, second if invocation.trace else None)
        pairs = zip(first.tensors, second.tensors, strict=False)
        if all(one.tobytes() == other.tobytes() for one, other in pairs):
            return judged
        if judged.result.status != "mismatch":
            other = self._judge(
                replace(second, metrics=first.metrics), second if invocation.trace else None
            )
            if other.result.status != "mismatch":
                return judged
            judged = other
        how = (
            "other bytes in unset and freed memory" if invocation.options.inspect else "tracing on"
        )
        unsteady = (
            f"A second run, with {how}, gave other outputs. That points to uninitialised memory, "
            "to a use after free, or to an access out of bounds."
        )
        return replace(judged, result=verdict.with_lines(judged.result, [unsteady]))

    def _explained(self, attempt: _Attempt) -> Result:
        """With the call that went wrong, and the likely causes."""
        result, work, index = attempt.result, self.work, attempt.call
        if result.cause or result.status in ("pass", "over-budget"):
            return result
        if index is None:
            return verdict.with_lines(result, work.image.hints)
        total = len(self.answers.outputs)
        given = f", on {work.call_names[index]}" if index < len(work.call_names) else ""
        which, lines = f"call {index + 1} of {total}{given}", []
        if not work.reference_may_forget and self._keeps_state(attempt):
            message = (
                f"The first call is right, and a later one is not: {which}.\n"
                "Made as a first call it is right, so the model keeps state from one call to the "
                f"next that the reference does not.\n{result.message}"
            )
            return result.model_copy(update={"message": message})
        if index or given:
            lines.append(f"This was {which}.")
        if result.status == "mismatch":
            lines += [*work.mismatch_hints, *declarations.short_enum_hint(self.invocation.image)]
        return verdict.with_lines(result, [*lines, *work.image.hints])

    def _keeps_state(self, attempt: _Attempt) -> bool:
        """Whether a later call is wrong, and right when it is made first."""
        if attempt.result.status != "mismatch" or not attempt.call:
            return False
        if isinstance(end := self._alone(attempt.call), Failure):
            return False
        outputs, trace = end.stream.tensors, end.stream.trace
        return (
            judge_call(self.work, self.answers, attempt.call, outputs, trace, {}).status == "pass"
        )

    def _with_each_call_alone(self, attempt: _Attempt, first: records.Stream) -> _Attempt:
        """What a reference that forgets has computed. Nothing then tells right state from wrong."""
        joined = records.Stream(
            metrics=first.metrics, unmeasured=first.unmeasured, call_starts=[], trace_starts=[]
        )
        for index in range(len(first.calls)):
            if isinstance(end := self._alone(index), Failure):
                return _Attempt(verdict.failed_result(self.case, end), end, index)
            joined.call_starts.append(len(joined.tensors))
            joined.trace_starts.append(len(joined.trace))
            joined.tensors += end.stream.tensors
            joined.trace += end.stream.trace
        judged = self._judge(joined, joined)
        update = {
            "checks": tuple(each for each in judged.result.checks if each != "calls"),
            "warnings": (*judged.result.warnings, _REFERENCE_FORGETS),
        }
        return _Attempt(judged.result.model_copy(update=update), attempt.end, judged.wrong_call)

    def _alone(self, index: int) -> Completed | Failure:
        assert self.invocation.inputs and self.invocation.prefill
        inputs = records.decode_calls(self.invocation.inputs.read_bytes())[index]
        with tempfile.TemporaryDirectory(prefix="case-", dir=self.device.workspace.work) as folder:
            path = Path(folder, "inputs.bin")
            path.write_bytes(records.encode(inputs))
            prefill, trace = [self.invocation.prefill[index]], bool(self.answers.layers)
            alone = replace(self.invocation, inputs=path, prefill=prefill, trace=trace)
            return run_image(self.device.with_last_driver(), alone)


def _noted(result: Result, note: str) -> Result:
    return result.model_copy(update={"notes": (*result.notes, note)})


def _network(bundle: Bundle, work: Runnable) -> Network:
    if work.network is None:
        return Network()
    try:
        return Network.model_validate_json(bundle.file(work.network).read_bytes())
    except ValidationError:
        return Network()  # Layers then go by their numbers.
