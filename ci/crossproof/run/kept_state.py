"""Makes one of a case's calls alone, to see whether state from an earlier call changes it."""

import tempfile
from dataclasses import replace
from pathlib import Path

from crossproof import records
from crossproof.formats.results import Failure
from crossproof.judge.calls import judge_call
from crossproof.run.attempts import Attempt, CaseOnDevice
from crossproof.run.ending import Completed, run_image


def keeps_state(subject: CaseOnDevice, attempt: Attempt) -> bool:
    """Whether a later call is wrong, and right when it is made first."""
    if attempt.result.status != "mismatch" or not attempt.call:
        return False
    if isinstance(end := _alone(subject, attempt.call), Failure):
        return False
    outputs, trace = end.stream.tensors, end.stream.trace
    judged = judge_call(subject.work, subject.answers, attempt.call, outputs, trace, {})
    return judged.status == "pass"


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
