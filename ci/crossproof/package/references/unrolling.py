"""Puts the reference's own state into each call of a stream.

Every call then stands by itself, so nudging, screening and the host's checks need no notion of
state. A target is still told to feed back its own.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from crossproof import records
from crossproof.formats.jobs import Referenced
from crossproof.formats.results import Failure
from crossproof.package.expected import Question
from crossproof.package.host_runs import HostRuns, on_other_inputs
from crossproof.package.inputs import Stimulus
from crossproof.package.references.command_jobs import Answered, Asked, ask_commands
from crossproof.package.references.dispatch import stored_outputs
from crossproof.run.ending import written_so_far
from crossproof.run.invocation import state_option
from crossproof.tensors.state import fed

Outputs = Sequence[records.Call]


def unroll(host: HostRuns, questions: Mapping[Stimulus, Question]) -> dict[Stimulus, Question]:
    """Where the reference fails, the calls end with the one that it failed on."""
    streams = {s: q for s, q in questions.items() if q.feed.state and len(q.calls) > 1}
    outputs: dict[Stimulus, Outputs] = {}
    on_host, by_command = [], {}
    for stimulus, question in streams.items():
        if stimulus.program.model.stored_outputs is not None:
            if not isinstance(stored := stored_outputs(stimulus, question), Failure):
                outputs[stimulus] = stored
        elif stimulus.program.host_reference:
            on_host.append(stimulus)
        else:
            by_command[stimulus] = question
    outputs |= _by_command(host, by_command)
    if on_host:
        host.build.wait_for_images()
        outputs |= host.workspace.each("", lambda s: _on_host(host, s, streams[s]), on_host)
    return {s: _with_state(q, outputs[s]) if s in outputs else q for s, q in questions.items()}


def _with_state(question: Question, outputs: Outputs) -> Question:
    calls = list(question.calls[:1])
    for call, earlier in zip(question.calls[1:], outputs, strict=False):
        if not _can_feed(question, earlier):
            break
        calls.append(replace(call, tensors=fed(call.tensors, earlier, question.feed.state)))
    return question.with_calls(calls)


def _can_feed(question: Question, outputs: records.Call) -> bool:
    specs = question.prepared.signature.outputs
    return len(outputs) == len(specs) and all(
        (outputs[i].dtype.name, outputs[i].nbytes) == (specs[i].dtype, specs[i].size)
        for _, i in question.feed.state
    )


def _on_host(host: HostRuns, stimulus: Stimulus, question: Question) -> Outputs:
    pair = host.plan.reference_of(stimulus.program)
    assert pair
    if isinstance(ready := host.ready(pair, stimulus, question), Failure):
        return []
    device, invocation = ready
    invocation = on_other_inputs(invocation, "unrolling", question.inputs)
    invocation = invocation.with_options(state=state_option(question.feed.state))
    return device.launch(invocation, written_so_far, lambda each: each.complete)[0].calls


def _by_command(host: HostRuns, questions: Mapping[Stimulus, Question]) -> dict[Stimulus, Outputs]:
    """A command that knows nothing of `state` is asked for one more call in each round."""
    known: dict[Stimulus, list[records.Call]] = {each: [] for each in questions}
    waiting = {stimulus: question.inputs for stimulus, question in questions.items()}
    while waiting:
        asked = {s: Asked(questions[s], [calls], is_unrolling=True) for s, calls in waiting.items()}
        waiting = {}
        for stimulus, answered in ask_commands(host, asked, decide_verdicts=True).items():
            question, outputs = questions[stimulus], _outputs_in(answered)
            is_whole = isinstance(answered.answer, Referenced) and answered.answer.feeds_state
            known[stimulus] += outputs if is_whole else outputs[:1]
            done = len(known[stimulus])
            if (
                outputs
                and not is_whole
                and done < len(question.calls) - 1
                and _can_feed(question, outputs[0])
            ):
                waiting[stimulus] = [
                    fed(question.calls[done].tensors, outputs[0], question.feed.state)
                ]
    return dict(known)


def _outputs_in(answered: Answered) -> list[records.Call]:
    """Up to the first that is missing."""
    outputs = []
    with suppress(OSError, records.MalformedStream):
        for run in answered.runs[0] if answered.runs else ():
            outputs.append(run.read().outputs)
    return outputs
