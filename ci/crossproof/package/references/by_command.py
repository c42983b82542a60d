"""Expected outputs from a runner's `reference` command."""

from collections.abc import Mapping
from pathlib import Path

from crossproof import records
from crossproof.base.machine import cpu_name
from crossproof.build.builder import Build
from crossproof.build.prepare import PreparedProgram
from crossproof.formats import traces
from crossproof.formats.jobs import Referenced, ReferenceJob, Refusal
from crossproof.formats.results import Failure
from crossproof.package.inputs import Stimulus
from crossproof.package.references.expected import Expected, LayerTrace, Question, shares_numbers
from crossproof.plan.cases import Program
from crossproof.workspace.job_batches import Job, JobBatches
from crossproof.workspace.workspace import Workspace

_START_UP_SECONDS = 60


def from_commands(
    workspace: Workspace,
    root: Path,
    build: Build,
    questions: Mapping[Stimulus, Question],
    *,
    decide_verdicts: bool,
) -> dict[Stimulus, Expected | Failure]:
    by_program: dict[Program, list[Stimulus]] = {}
    for stimulus in questions:
        by_program.setdefault(stimulus.program, []).append(stimulus)
    jobs = {}
    for program, stimuli in by_program.items():
        computing = program.reference or program
        asked = ReferenceJob(
            path=str(computing.model.path),
            settings=computing.model.settings,
            inputs=tuple(each.inputs_name for each in stimuli),
            outputs=tuple(each.expected_name for each in stimuli),
            traces=tuple(
                s.trace_path(workspace.work).name for s in stimuli if shares_numbers(program)
            ),
        )
        seconds = _START_UP_SECONDS + sum(questions[each].timeout for each in stimuli)
        folder = stimuli[0].folder(workspace.work)
        prepared = build.prepared[program]
        assert isinstance(prepared, PreparedProgram)
        inputs = (
            computing.model.path,
            *map(Path, prepared.answer.reads),
            *(folder / name for name in asked.inputs),
        )
        command = computing.runner.reference
        assert command
        label = f"the reference for {computing.model.shown_path}"
        jobs[program] = Job(label, command, folder, asked, seconds, inputs, decide_verdicts)
    batches = JobBatches(workspace, root, Referenced)
    answers = batches.run("Running references", jobs)
    return {each: _from_answer(workspace, each, answers[each.program]) for each in questions}


def _from_answer(
    workspace: Workspace, stimulus: Stimulus, answer: Referenced | Refusal | Failure
) -> Expected | Failure:
    failed = f"{stimulus.program.model.shown_path}: the reference failed: "
    if isinstance(answer, Failure):
        return answer.reworded(failed)
    if isinstance(answer, Refusal):
        cause = "input" if answer.refused == "bad-input" else None
        return Failure(status="error", message=failed + answer.message, cause=cause)
    if error := answer.errors.get(stimulus.expected_name):
        return Failure(status="error", message=failed + error)
    try:
        records.decode_tensors(stimulus.expected_path(workspace.work).read_bytes())
    except (OSError, records.MalformedStream) as problem:
        return Failure(status="error", message=f"{failed}its output is unreadable: {problem}")
    trace = _written_trace(stimulus.trace_path(workspace.work), answer.name)
    return Expected(stimulus.expected_path(workspace.work), f"{answer.name} on {cpu_name()}", trace)


def _written_trace(path: Path, source: str) -> LayerTrace | None:
    if not path.is_file():
        return None
    if path.stat().st_size > traces.MAX_CASE_BYTES:
        try:
            path.write_bytes(traces.encode_within_limit(records.decode(path.read_bytes()).trace))
        except records.MalformedStream as error:
            return LayerTrace(None, f"those from {source} are unreadable: {error}.")
    return LayerTrace(path, source)
