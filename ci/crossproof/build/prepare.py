"""Has each runner describe its models and generate their code."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from crossproof.build.exposing import prepare_library
from crossproof.build.made_models import make_models
from crossproof.formats.jobs import Prepared, PrepareJob, Refusal
from crossproof.formats.results import Failure
from crossproof.plan.cases import Program
from crossproof.tensors.spec import NO_TENSORS
from crossproof.workspace.fetch import Fetched, installed
from crossproof.workspace.job_batches import Job, JobBatches
from crossproof.workspace.workspace import GENERATED, Workspace

_SECONDS = 600


@dataclass(frozen=True)
class PreparedProgram:
    folder: Path
    answer: Prepared

    def model_to_load(self, program: Program) -> Path | None:
        if not program.runner.loads_model:
            return None
        return self.folder / self.answer.model if self.answer.model else program.model.path


def prepare_programs(
    workspace: Workspace, project_root: Path, fetched: Fetched, programs: Iterable[Program]
) -> dict[Program, PreparedProgram | Failure]:
    prepared: dict[Program, PreparedProgram | Failure] = {}
    jobs = {}
    programs = list(dict.fromkeys(programs))
    unmade = make_models(workspace, project_root, [program.model for program in programs])
    for program in programs:
        model, folder = program.model, workspace.work / GENERATED / program.key
        if model.path in unmade:
            prepared[program] = unmade[model.path]
        elif program.exposes is not None:
            prepared[program] = PreparedProgram(folder, prepare_library(program, folder))
        elif program.is_test_executable:
            prepared[program] = PreparedProgram(folder, Prepared(signature=NO_TENSORS))
        elif command := program.describer.runner.prepare:
            model = program.describer.model
            question = PrepareJob(path=str(model.path), settings=model.settings)
            label = f"preparing {model.shown_path}"
            if isinstance(tools := installed(fetched, command.tools), Failure):
                prepared[program] = tools
                continue
            is_read = not command.depends_on or command.depends_on.reads_model
            inputs = (model.path,) if is_read else ()
            jobs[program] = Job(label, command, folder, question, _SECONDS, inputs, tools)
        else:
            assert model.settings.signature, "the plan checks this"
            prepared[program] = PreparedProgram(
                folder, Prepared(signature=model.settings.signature)
            )
    answers = JobBatches(workspace, project_root, Prepared).run("Preparing models", jobs)
    return prepared | {each: _checked(each, jobs[each].folder, answers[each]) for each in jobs}


def _checked(
    program: Program, folder: Path, answer: Prepared | Refusal | Failure
) -> PreparedProgram | Failure:
    if not isinstance(answer, Prepared):
        return _failure(program, answer)
    if program.describer is not program:  # Its code is for the other runner.
        answer = Prepared(signature=answer.signature, reads=answer.reads)
    for key, name in (*(("sources", each) for each in answer.sources), ("model", answer.model)):
        if name and not (folder / name).is_file():
            message = f"its answer lists {name!r} in `{key}`, and it wrote no such file."
            return _failure(program, Failure(status="error", message=message))
    return PreparedProgram(folder, answer)


def _failure(program: Program, answer: Refusal | Failure) -> Failure:
    path = program.model.shown_path
    if isinstance(answer, Failure):
        return answer.reworded(f"{path}: runner {program.runner_name} could not prepare it: ")
    if answer.refused == "bad-input":
        return Failure(status="error", message=f"{path}: {answer.message}", cause="input")
    return Failure(status="build-error", message=f"{path}: {answer.message}")
