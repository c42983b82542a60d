"""Tells a stream that rounding has made drift from one with a fault.

The case runs again with the reference's state in every call, so that no error can build up. A call
that is wrong then is a fault, and its layers say where. Otherwise what matters is how much error
one call puts into the state.
"""

from dataclasses import replace

from crossproof.formats.results import Failure
from crossproof.judge.sequences import unsteady_state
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
    if why := unsteady_state(subject.work, calls, subject.answers.outputs):
        # Without its layers, since one that reads drifted state is not to blame.
        judged = subject.judge(free.end.stream, None)
        if judged.wrong_call is not None:
            line = f"Errors build up: with the reference's state each call passes, but {why}."
            drifted = Attempt(judged.result, free.end, judged.wrong_call, has_drifted=True)
            return drifted.updated(message=f"{line}\n{judged.result.message}")
    note = (
        f"Its state drifts from the reference's, which shows from call {free.call + 1:,}. That is "
        "only rounding: with the reference's state, every call is right."
    )
    return guided.updated(notes=(*guided.result.notes, note))
