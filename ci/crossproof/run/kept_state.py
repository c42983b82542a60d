"""Makes a case's calls one at a time, to see whether state from an earlier call changes them."""

import tempfile
from dataclasses import replace
from pathlib import Path

from crossproof import records
from crossproof.formats.results import Failure
from crossproof.judge.calls import judge_call
from crossproof.run.attempts import Attempt, CaseOnDevice
from crossproof.run.ending import Completed, run_image

_REFERENCE_FORGETS = (
    "it keeps state from call to call, and its reference does not say that it follows, so each "
    'call was made alone. To check the state too, have the command answer `"follows_calls": true`.'
)


def keeps_state(subject: CaseOnDevice, attempt: Attempt) -> bool:
    """Whether a later call is wrong, and right when it is made first."""
    if attempt.result.status != "mismatch" or not attempt.call:
        return False
    if isinstance(end := _alone(subject, attempt.call), Failure):
        return False
    outputs, trace = end.stream.tensors, end.stream.trace
    judged = judge_call(subject.work, subject.answers, attempt.call, outputs, trace, {})
    return judged.status == "pass"


def with_each_call_alone(subject: CaseOnDevice, first: Completed) -> Attempt:
    """As a reference that forgets has made them. Nothing then tells right state from wrong."""
    joined = replace(first.stream, tensors=[], trace=[], call_starts=[], trace_starts=[])
    for index in range(len(first.stream.calls)):
        if isinstance(end := _alone(subject, index), Failure):
            return subject.failed(end, index)
        joined.call_starts.append(len(joined.tensors))
        joined.trace_starts.append(len(joined.trace))
        joined.tensors += end.stream.tensors
        joined.trace += end.stream.trace
    judged = subject.judge(joined, joined)
    return Attempt(judged.result, first, judged.wrong_call).updated(
        checks=tuple(each for each in judged.result.checks if each != "calls"),
        warnings=(*judged.result.warnings, _REFERENCE_FORGETS),
    )


def _alone(subject: CaseOnDevice, index: int) -> Completed | Failure:
    invocation, device = subject.invocation, subject.device
    assert invocation.inputs and invocation.prefill
    inputs = records.decode_calls(invocation.inputs.read_bytes())[index]
    with tempfile.TemporaryDirectory(prefix="case-", dir=device.workspace.work) as folder:
        path = Path(folder, "inputs.bin")
        path.write_bytes(records.encode(inputs))
        prefill, trace = [invocation.prefill[index]], bool(subject.answers.layers)
        alone = replace(invocation, inputs=path, prefill=prefill, trace=trace)
        return run_image(device.with_last_driver(), alone)
