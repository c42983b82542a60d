"""The run that traces a case's layers and inspects its heap and arena.

Either would change the metrics, so those come from the first run.
"""

import re
from dataclasses import replace

from crossproof.formats.bundle.manifest import Finding
from crossproof.judge.compare import are_identical
from crossproof.judge.verdict import Judged, with_lines
from crossproof.records import Stream
from crossproof.run.attempts import Attempt, CaseOnDevice
from crossproof.run.ending import Completed
from crossproof.run.invocation import Invocation
from crossproof.run.leaks import find_leak

_SLOWDOWN = 2
_NO_ROOM = re.compile(r"^crossproof: out of (?:memory|heap)", re.MULTILINE)


def run_again(
    subject: CaseOnDevice, first: Attempt, *, may_inspect: bool = True
) -> tuple[Attempt, Finding | None]:
    """The attempt that now decides the case, and any leak. With nothing to find, it is `first`."""
    assert isinstance(first.end, Completed)
    checks, stream, original = subject.work.checks, first.end.stream, subject.invocation
    wants_layers = "layers" in checks or first.result.status == "mismatch"
    trace = wants_layers and bool(subject.answers.layers)
    has_heap = stream.metrics.get("heap") and ("memory" in checks or "calls" in checks)
    has_arena = stream.metrics.get("arena") and "memory" in checks
    inspect = may_inspect and bool(has_heap or has_arena)
    if not (inspect or (trace and not original.trace)):
        return first, None
    invocation = replace(original, trace=trace, timeout=_SLOWDOWN * original.timeout)
    invocation = invocation.with_options(inspect=inspect)
    second = subject.attempt(invocation, lambda again: _judge(subject, stream, again, invocation))
    is_cramped = _NO_ROOM.search(second.end.log) and not _NO_ROOM.search(first.end.log)
    if inspect and is_cramped and second.result.failed:
        attempt, _ = run_again(subject, first, may_inspect=False)
        note = "The arena and the heap were not inspected on the target: there is no room."
        return attempt.updated(notes=(*attempt.result.notes, note)), None
    if isinstance(second.end, Completed):
        is_sought = inspect and "calls" in checks
        return second, find_leak(
            subject.device, invocation, second.end.stream
        ) if is_sought else None
    if second.result.cause or (second.result.status == "fault" and (inspect or "layers" in checks)):
        return second, None
    purpose = "trace its layers" if trace else "inspect its memory"
    line = f"A second run, to {purpose}, failed. {second.result.message.splitlines()[0]}"
    if first.result.failed:
        return first._replace(result=with_lines(first.result, [line])), None
    return first.updated(warnings=(*first.result.warnings, line)), None


def _judge(subject: CaseOnDevice, first: Stream, second: Stream, invocation: Invocation) -> Judged:
    """The first run's outputs with the second's layers. Its outputs must be right as well."""
    traced = second if invocation.trace else None
    judged = subject.judge(first, traced)
    if are_identical(first.tensors, second.tensors):
        return judged
    if judged.result.status != "mismatch":
        other = subject.judge(replace(second, metrics=first.metrics), traced)
        if other.result.status != "mismatch":
            return judged
        judged = other
    how = "other bytes in unset and freed memory" if invocation.options.inspect else "tracing on"
    unsteady = (
        f"A second run, with {how}, gave other outputs. That points to uninitialised memory, "
        "to a use after free, or to an access out of bounds."
    )
    return replace(judged, result=with_lines(judged.result, [unsteady]))
