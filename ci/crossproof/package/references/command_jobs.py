"""Asks runners' `reference` commands about sequences of calls, with one job for each program.

Each call is a run of its own, with its own files, so a command need know nothing of sequences.
"""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossproof import records
from crossproof.base.hashing import short_hash
from crossproof.formats.jobs import Referenced, ReferenceJob, Refusal
from crossproof.formats.results import Failure
from crossproof.package.expected import Computed, Question, shares_numbers
from crossproof.package.host_runs import HostRuns
from crossproof.package.inputs import Stimulus
from crossproof.plan.cases import Program
from crossproof.workspace.fetch import installed
from crossproof.workspace.job_batches import Job, JobBatches

_START_UP_SECONDS = 60
_CALLS_TO_A_TIMEOUT = 4
_DO_WITHOUT = (
    "\nThe reference needs it. To do without, store the outputs that it gives on another machine, "
    "and name them with `reference: {outputs: {SET: FILE}}`."
)


@dataclass(frozen=True)
class Asked:
    """What one stimulus wants computed."""

    question: Question
    sequences: Sequence[Sequence[records.Call]]
    is_unrolling: bool = False
    """Whether it wants only outputs, with the state fed back."""


@dataclass(frozen=True)
class CommandRun:
    """One call of one sequence."""

    folder: Path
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

    def read(self) -> Computed:
        """Raises OSError or MalformedStream."""
        outputs = records.decode_tensors((self.folder / self.outputs).read_bytes())
        traced = self.folder / self.trace
        trace = records.decode(traced.read_bytes()).trace if traced.is_file() else ()
        return Computed(outputs, trace)


@dataclass(frozen=True)
class Answered:
    answer: Referenced | Refusal | Failure
    runs: Sequence[Sequence[CommandRun]]


def ask_commands(
    host: HostRuns, asked: Mapping[Stimulus, Asked], *, decide_verdicts: bool
) -> dict[Stimulus, Answered]:
    workspace = host.workspace
    by_program: dict[Program, dict[Stimulus, Asked]] = {}
    for stimulus, each in asked.items():
        by_program.setdefault(stimulus.program, {})[stimulus] = each
    made = workspace.each("", lambda p: _job(host, by_program[p], decide_verdicts), by_program)
    jobs = {program: job for program, (job, _) in made.items() if isinstance(job, Job)}
    batches = JobBatches(workspace, host.plan.project.root, Referenced)
    # Unrolling may take a round for each call.
    is_unrolling = any(each.is_unrolling for each in asked.values())
    answers = batches.run("" if is_unrolling else "Running references", jobs)
    return {
        stimulus: Answered(
            job if isinstance(job, Failure) else answers[program], runs.get(stimulus, ())
        )
        for program, (job, runs) in made.items()
        for stimulus in by_program[program]
    }


def _job(
    host: HostRuns, asked: Mapping[Stimulus, Asked], decides_verdict: bool
) -> tuple[Job | Failure, dict[Stimulus, list[list[CommandRun]]]]:
    stimulus, first = next(iter(asked.items()))
    program, computing = stimulus.program, stimulus.program.reference or stimulus.program
    command = computing.runner.reference
    assert command
    if isinstance(tools := installed(host.fetched, command.tools), Failure):
        return tools.model_copy(update={"message": tools.message + _DO_WITHOUT}), {}
    # A program may be asked again, about other calls.
    names = (f"{s.input_set.name} {c.name}" for s, a in asked.items() for c in a.question.calls)
    kind = "unrolling" if first.is_unrolling else "job"
    folder = stimulus.folder(host.workspace.work) / f"{kind}-{short_hash(*names)}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    runs = {each: _written(folder, each, asked[each].sequences) for each in asked}
    every = [run for ways in runs.values() for sequence in ways for run in sequence]
    is_traced = shares_numbers(program) and not first.is_unrolling
    edges = (ways[0] for each, ways in runs.items() if each.input_set.is_edges)
    question = ReferenceJob(
        path=str(computing.model.path),
        settings=computing.model.settings,
        inputs=tuple(run.inputs for run in every),
        outputs=tuple(run.outputs for run in every),
        traces=tuple(run.trace for run in every if is_traced),
        calls=tuple(run.position for run in every),
        trace_bytes=max(each.question.room_for_layers for each in asked.values()),
        screened=tuple(run.outputs for plain in edges for run in plain if not first.is_unrolling),
        state=first.question.feed.state if first.is_unrolling else (),
    )
    timeouts = sum(-(-len(ways[0]) // _CALLS_TO_A_TIMEOUT) for ways in runs.values())
    seconds = _START_UP_SECONDS + first.question.timeout * timeouts
    reads = (computing.model.path, *map(Path, first.question.prepared.reads))
    inputs = (*reads, *(folder / name for name in question.inputs))
    label = f"the reference for {computing.model.shown_path}"
    return Job(label, command, folder, question, seconds, inputs, tools, decides_verdict), runs


def _written(
    folder: Path, stimulus: Stimulus, sequences: Sequence[Sequence[records.Call]]
) -> list[list[CommandRun]]:
    ways = []
    for way, calls in enumerate(sequences):
        stem = f"{short_hash(stimulus.input_set.name)}-{way}"
        ways.append([CommandRun(folder, f"{stem}-{i}", i) for i in range(len(calls))])
        for run, call in zip(ways[-1], calls, strict=True):
            (folder / run.inputs).write_bytes(records.encode(call))
    return ways
