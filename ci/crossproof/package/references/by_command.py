"""Expected outputs from a runner's `reference` command.

Each call is a run of its own, with its own files, so a command need know nothing of sequences.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from crossproof import records
from crossproof.base.hashing import short_hash
from crossproof.base.machine import cpu_name
from crossproof.config.runner import JobCommand
from crossproof.formats.jobs import Referenced, ReferenceJob, Refusal
from crossproof.formats.results import Failure
from crossproof.package.expected import (
    Computed,
    Expected,
    Question,
    Undefined,
    keep,
    shares_numbers,
)
from crossproof.package.host_runs import HostRuns
from crossproof.package.inputs import Stimulus
from crossproof.plan.cases import Program
from crossproof.store.installation import Installation
from crossproof.workspace.fetch import installed
from crossproof.workspace.job_batches import Job, JobBatches

_START_UP_SECONDS = 60
_DO_WITHOUT = (
    "\nThe reference needs it. To do without, store the outputs that it gives on another machine, "
    "and name them with `reference: {outputs: {SET: FILE}}`."
)

Answer = Referenced | Refusal | Failure


@dataclass(frozen=True)
class _Run:
    """One call of one stimulus, as it was asked or nudged."""

    stem: str
    position: int

    @property
    def inputs(self) -> str:
        return f"inputs-{self.stem}.bin"

    @property
    def outputs(self) -> str:
        return f"expected-{self.stem}.bin"

    @property
    def trace(self) -> str:
        return f"expected-{self.stem}.trace"


@dataclass(frozen=True)
class _Asked:
    """One program's job, and its runs: for each stimulus, the plain calls and then the nudged."""

    job: Job
    runs: Mapping[Stimulus, list[list[_Run]]]


def from_commands(
    host: HostRuns,
    questions: Mapping[Stimulus, Question],
    *,
    decide_verdicts: bool,
) -> dict[Stimulus, Expected | Undefined | Failure]:
    workspace, root = host.workspace, host.plan.project.root
    found: dict[Stimulus, Expected | Undefined | Failure] = {}
    by_program: dict[Program, dict[Stimulus, Question]] = {}
    tools: dict[Program, list[Installation]] = {}
    for stimulus, question in questions.items():
        program = stimulus.program
        if isinstance(fetched := installed(host.fetched, _command(program).tools), Failure):
            found[stimulus] = fetched.model_copy(update={"message": fetched.message + _DO_WITHOUT})
        else:
            tools[program] = fetched
            by_program.setdefault(program, {})[stimulus] = question
    questions = {each: question for each, question in questions.items() if each not in found}
    asked = workspace.each(
        "",
        lambda each: _ask(workspace.work, by_program[each], tools[each], decide_verdicts),
        by_program,
    )
    jobs = {program: each.job for program, each in asked.items()}
    answers = JobBatches(workspace, root, Referenced).run("Running references", jobs)

    def read(stimulus: Stimulus) -> Expected | Undefined | Failure:
        answer, job = answers[stimulus.program], asked[stimulus.program]
        return _from_answer(workspace.work, stimulus, questions[stimulus], job, answer)

    found |= workspace.each("", read, questions)
    # An edge may have brought the command down, and all of its model's other sets with it.
    suspects = [
        stimulus
        for stimulus in questions
        if stimulus.input_set.is_edges and len(by_program[stimulus.program]) > 1
        if isinstance(answer := answers[stimulus.program], Failure) and not answer.cause
    ]
    others = {s: q for each in suspects for s, q in by_program[each.program].items() if s != each}
    if others:
        found |= from_commands(host, others, decide_verdicts=decide_verdicts)
    return found


def _command(program: Program) -> JobCommand:
    command = (program.reference or program).runner.reference
    assert command
    return command


def _ask(
    work: Path,
    questions: Mapping[Stimulus, Question],
    tools: list[Installation],
    decides_verdict: bool,
) -> _Asked:
    first = next(iter(questions))
    program, computing = first.program, first.program.reference or first.program
    # A program may be asked again, with fewer calls.
    names = (f"{s.input_set.name} {call.name}" for s, q in questions.items() for call in q.calls)
    folder = first.folder(work) / f"job-{short_hash(*names)}"
    folder.mkdir(parents=True, exist_ok=True)
    runs: dict[Stimulus, list[list[_Run]]] = {}
    for stimulus, question in questions.items():
        for way, calls in enumerate([question.inputs, *question.nudged(stimulus)]):
            stem = f"{short_hash(stimulus.input_set.name)}-{way}"
            sequence = [_Run(f"{stem}-{index}", index) for index in range(len(calls))]
            for run, call in zip(sequence, calls, strict=True):
                (folder / run.inputs).write_bytes(records.encode(call))
            runs.setdefault(stimulus, []).append(sequence)
    every = [run for ways in runs.values() for sequence in ways for run in sequence]
    asked = ReferenceJob(
        path=str(computing.model.path),
        settings=computing.model.settings,
        inputs=tuple(run.inputs for run in every),
        outputs=tuple(run.outputs for run in every),
        traces=tuple(run.trace for run in every if shares_numbers(program)),
        calls=tuple(run.position for run in every),
    )
    question, command = questions[first], _command(program)
    seconds = _START_UP_SECONDS + question.timeout * len(questions)
    reads = (computing.model.path, *map(Path, question.prepared.reads))
    inputs = (*reads, *(folder / name for name in asked.inputs))
    label = f"the reference for {computing.model.shown_path}"
    return _Asked(Job(label, command, folder, asked, seconds, inputs, tools, decides_verdict), runs)


def _from_answer(
    work: Path, stimulus: Stimulus, question: Question, asked: _Asked, answer: Answer
) -> Expected | Undefined | Failure:
    failed = f"{stimulus.program.model.shown_path}: the reference failed: "
    plain, *nudged = asked.runs[stimulus]
    is_edges = stimulus.input_set.is_edges
    if isinstance(answer, Failure) and is_edges and not answer.cause:
        return Undefined(dict.fromkeys(range(len(plain)), answer.message))
    if isinstance(answer, Failure):
        return answer.reworded(failed)
    if isinstance(answer, Refusal):
        cause = "input" if answer.refused == "bad-input" else None
        return Failure(status="error", message=failed + answer.message, cause=cause)
    excuses = answer.undefined | answer.errors if is_edges else answer.errors
    reasons = {run.position: excuses[run.outputs] for run in plain if run.outputs in excuses}
    if reasons:
        error = Failure(status="error", message=failed + next(iter(reasons.values())))
        return Undefined(reasons) if is_edges else error
    try:
        runs = [[_read(asked.job.folder, run) for run in plain]]
    except (OSError, records.MalformedStream) as problem:
        return Failure(status="error", message=f"{failed}its output is unreadable: {problem}")
    with suppress(OSError, records.MalformedStream):  # The tolerance then goes by size alone.
        runs += [[_read(asked.job.folder, run) for run in sequence] for sequence in nudged]
    expected = keep(work, stimulus, question, runs, f"{answer.name} on {cpu_name()}", answer.name)
    return replace(expected, may_forget=not answer.follows_calls, arena=answer.arena)


def _read(folder: Path, run: _Run) -> Computed:
    outputs = records.decode_tensors((folder / run.outputs).read_bytes())
    traced = folder / run.trace
    return Computed(outputs, records.decode(traced.read_bytes()).trace if traced.is_file() else ())
