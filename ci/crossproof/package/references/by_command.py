"""Expected outputs from a runner's `reference` command."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from crossproof import records
from crossproof.base.machine import cpu_name
from crossproof.formats.jobs import Refusal
from crossproof.formats.results import Failure
from crossproof.package.expected import (
    Expected,
    Question,
    Undefined,
    keep,
)
from crossproof.package.host_runs import HostRuns
from crossproof.package.inputs import Stimulus
from crossproof.package.references.command_jobs import Answered, Asked, ask_commands


def from_commands(
    host: HostRuns,
    questions: Mapping[Stimulus, Question],
    *,
    decide_verdicts: bool,
) -> dict[Stimulus, Expected | Undefined | Failure]:
    workspace = host.workspace
    asked = workspace.each(
        "", lambda s: Asked(questions[s], [questions[s].inputs, *questions[s].nudged(s)]), questions
    )
    answers = ask_commands(host, asked, decide_verdicts=decide_verdicts)
    found = workspace.each(
        "", lambda s: _from_answer(workspace.work, s, questions[s], answers[s]), questions
    )
    # An edge may have brought the command down, and all of its model's other sets with it.
    suspects = {
        stimulus.program
        for stimulus, each in answers.items()
        if stimulus.input_set.is_edges
        and isinstance(each.answer, Failure)
        and not each.answer.cause
    }
    others = {
        s: q for s, q in questions.items() if s.program in suspects and not s.input_set.is_edges
    }
    if others:
        found |= from_commands(host, others, decide_verdicts=decide_verdicts)
    return found


def _from_answer(
    work: Path, stimulus: Stimulus, question: Question, answered: Answered
) -> Expected | Undefined | Failure:
    failed = f"{stimulus.program.model.shown_path}: the reference failed: "
    answer, is_edges = answered.answer, stimulus.input_set.is_edges
    if isinstance(answer, Failure) and is_edges and not answer.cause:
        return Undefined(dict.fromkeys(range(len(question.calls)), answer.message))
    if isinstance(answer, Failure):
        return answer.reworded(failed)
    if isinstance(answer, Refusal):
        cause = "input" if answer.refused == "bad-input" else None
        return Failure(status="error", message=failed + answer.message, cause=cause)
    plain, *nudged = answered.runs
    excuses = answer.undefined | answer.errors if is_edges else answer.errors
    reasons = {run.position: excuses[run.outputs] for run in plain if run.outputs in excuses}
    if reasons:
        error = Failure(status="error", message=failed + next(iter(reasons.values())))
        return Undefined(reasons) if is_edges else error
    try:
        runs = [[run.read() for run in plain]]
    except (OSError, records.MalformedStream) as problem:
        return Failure(status="error", message=f"{failed}its output is unreadable: {problem}")
    with suppress(OSError, records.MalformedStream):  # The tolerance then goes by size alone.
        runs += [[run.read() for run in sequence] for sequence in nudged]
    expected = keep(work, stimulus, question, runs, f"{answer.name} on {cpu_name()}", answer.name)
    return replace(expected, may_forget=not answer.follows_calls, arena=answer.arena)
