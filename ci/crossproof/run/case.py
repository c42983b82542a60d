"""Runs and judges one case that uses the harness."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError

from crossproof import records
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, Finding, Runnable, StandaloneRun
from crossproof.formats.results import Failure, Result
from crossproof.judge.calls import Answers
from crossproof.judge.compare import wrong_values
from crossproof.judge.diagnose.declarations import (
    changed_const_input,
    const_input_finding,
    short_enum_hint,
)
from crossproof.judge.verdict import (
    Judged,
    apply_xfail,
    judge_failure,
    judge_unchecked,
    result_for,
    with_findings,
    with_lines,
)
from crossproof.run.attempts import Attempt, CaseOnDevice
from crossproof.run.device import DeviceUnderTest
from crossproof.run.drift import without_drift
from crossproof.run.ending import Completed
from crossproof.run.invocation import HarnessOptions, Invocation, alignments_of, state_option
from crossproof.run.kept_state import keeps_state
from crossproof.run.second_run import run_again
from crossproof.tensors.layers import Network

_IF_STATE_IS_MEANT = (
    "If that state is meant, have the `reference` command keep it too, and answer "
    '`"follows_calls": true`. Or waive the check `calls`.'
)
_DIFFERS_ON_HOST = (
    "The host's strict build is wrong too, so look first at the code that both builds run."
)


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
            state=state_option(work.state),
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
        answers = _answers(bundle, work)
    except records.MalformedStream as error:
        message = f"The bundle's expected tensors are unreadable: {error}."
        return judge_failure(case, Failure(status="error", message=message, cause="input")), ""
    trace = (
        bool(work.trace and work.trace.is_uncounted and answers.layers) and "layers" in work.checks
    )
    invocation = invocation_of(bundle, case, timeout)
    calls, traced = len(answers.outputs), len(answers.layers)
    invocation = replace(invocation, calls=calls, prefill=prefill_for(answers.outputs), trace=trace)
    if work.is_sequence and 0 < traced < calls:
        invocation = invocation.with_options(traced_calls=traced)
    subject = CaseOnDevice(device, case, work, answers, invocation)
    first = _first_run(subject)
    if work.unchecked and isinstance(first.end, Completed):
        return judge_unchecked(case, work.unchecked), work.unchecked.log + first.end.log
    last, findings = _examined(subject, first)
    result = apply_xfail(case, with_findings(_explained(subject, last), findings))
    ends = (first.end, last.end)
    cached = all(isinstance(end, Completed) and end.cached for end in ends)
    log = work.image.log + "".join(dict.fromkeys(end.log for end in ends))
    return result.model_copy(update={"cached": cached}), log


def _first_run(subject: CaseOnDevice) -> Attempt:
    def judge(stream: records.Stream) -> Judged:
        if subject.work.unchecked:
            return Judged(result_for(subject.case, "skip"))
        return subject.judge(stream, stream if subject.invocation.trace else None)

    return subject.attempt(subject.invocation, judge)


def _examined(subject: CaseOnDevice, first: Attempt) -> tuple[Attempt, list[Finding]]:
    """The attempt that decides the case, and what the host and the target have found."""
    work, findings = subject.work, list(subject.work.findings)
    if isinstance(first.end, Failure):
        return first, findings
    # The host has found this already, and with its line, unless only the target does it.
    if "memory" in work.checks and not any(each.check == "memory" for each in findings):
        index = changed_const_input(subject.invocation.image, first.end.stream, work.parameters)
        if index is not None:
            findings.append(const_input_finding(index, work.signature.inputs[index]))
    last, leak = run_again(subject, first)
    if leak:  # The target's has the allocation's line.
        findings = [*(each for each in findings if each.check != "calls"), leak]
    if work.state and last.result.status == "mismatch" and last.call:
        last = without_drift(subject, last)
    return last, findings


def _explained(subject: CaseOnDevice, attempt: Attempt) -> Result:
    """With the call that went wrong, and the likely causes."""
    result, work, index = attempt.result, subject.work, attempt.call
    if result.cause or result.status in ("pass", "skip", "over-budget"):
        return result
    if index is None:
        return with_lines(result, work.image.hints)
    given = f", on {work.call_names[index]}" if index < len(work.call_names) else ""
    which = f"{index + 1} of {len(subject.answers.outputs)}{given}"
    if not attempt.has_drifted and keeps_state(subject, attempt):
        message = (
            f"The first call is right, and a later one is not: call {which}.\n"
            "Made as a first call it is right, so the model keeps state from one call to the "
            f"next that the reference does not.\n{result.message}"
        )
        explained = result.model_copy(update={"message": message})
        return with_lines(explained, [_IF_STATE_IS_MEANT] * work.reference_may_forget)
    lines = [f"This was call {which}."] if index or given else []
    if work.is_sequence and result.status == "mismatch":
        message = f"First wrong call: {which}. {result.message}"
        result, lines = result.model_copy(update={"message": message}), []
    if result.status == "mismatch" and work.differs_on_host:
        lines.append(_DIFFERS_ON_HOST)
    elif result.status == "mismatch":
        lines += [*work.mismatch_hints, *short_enum_hint(subject.invocation.image)]
    return with_lines(result, [*lines, *work.image.hints])


def _answers(bundle: Bundle, work: Runnable) -> Answers:
    outputs = records.decode_calls(bundle.file(work.expected).read_bytes())
    traces = (bundle.file(each).read_bytes() for each in (work.trace.calls if work.trace else ()))
    return Answers(outputs, list(map(records.decode, traces)), _network(bundle, work))


def _network(bundle: Bundle, work: Runnable) -> Network:
    if work.network is None:
        return Network()
    try:
        return Network.model_validate_json(bundle.file(work.network).read_bytes())
    except ValidationError:
        return Network()  # Layers then go by their numbers.
