"""Tells a stream that rounding has made drift from one with a fault.

The case runs again with the reference's state in every call, so that no error can build up. A call
that is wrong then is a fault, and its layers say where. Otherwise what matters is how much error
one call puts into the state.
"""

from dataclasses import replace

from crossproof.formats.results import Failure
from crossproof.judge.sequences import beyond_rounding
from crossproof.judge.verdict import Judged
from crossproof.records import Stream
from crossproof.run.attempts import Attempt, CaseOnDevice
from crossproof.run.ending import Completed


def without_drift(subject: CaseOnDevice, free: Attempt) -> Attempt:
    """`free` fed back its own state, and has a mismatch in a later call than the first."""
    assert isinstance(free.end, Completed) and free.call
    invocation = replace(subject.invocation, trace=bool(subject.answers.layers))
    invocation = invocation.with_options(state=())
    metrics = free.end.stream.metrics

    def judge(stream: Stream) -> Judged:
        return subject.judge(replace(stream, metrics=metrics), stream if invocation.trace else None)

    guided = subject.attempt(invocation, judge)
    if isinstance(guided.end, Failure):
        return free
    calls = guided.end.stream.calls
    # The plot shows what a device would do.
    guided = guided.updated(error_by_call=free.result.error_by_call)
    if guided.result.status == "mismatch":
        return guided
    if why := beyond_rounding(subject.work, free.end.stream.calls, calls, subject.answers.outputs):
        # Without its layers, since one that reads drifted state is not to blame.
        judged = subject.judge(free.end.stream, None)
        if judged.wrong_call is not None:
            line = f"Errors build up: with the reference's state each call passes, but {why}."
            drifted = Attempt(judged.result, free.end, judged.wrong_call, has_drifted=True)
            # Its first wrong call is only just out, which is no sign of rounding here.
            kept = (each for each in judged.result.message.split("\n") if "of rounding" not in each)
            return drifted.updated(message="\n".join([line, *kept]))
    errors = free.result.error_by_call.errors if free.result.error_by_call else ()
    largest = None if None in errors else max(filter(None, errors), default=0.0)
    size = "" if largest is None else f", by up to {largest:.2g}"
    note = (
        f"It drifts from the reference from call {free.call + 1:,}{size}. That is only rounding: "
        "with the reference's state, every call is right."
    )
    return guided.updated(max_abs_error=largest, notes=(*guided.result.notes, note))
