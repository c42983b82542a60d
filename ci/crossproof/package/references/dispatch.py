"""Sends each question to the kind of reference that its model has."""

import os
from collections.abc import Mapping
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.formats.results import Failure
from crossproof.package.expected import Computed, Expected, Question, Undefined, keep
from crossproof.package.host_runs import HostRuns
from crossproof.package.inputs import Stimulus, write_calls
from crossproof.package.references.by_command import from_commands
from crossproof.package.references.on_host import HostReferences
from crossproof.tensors.tensor_files import read_tensors


def compute_expected(
    host: HostRuns, questions: Mapping[Stimulus, Question], *, decide_verdicts: bool = True
) -> dict[Stimulus, Expected | Undefined | Failure]:
    """Also writes each stimulus's inputs."""
    workspace, root = host.workspace, host.plan.project.root
    found: dict[Stimulus, Expected | Undefined | Failure] = {}
    on_host, by_command = [], {}
    for stimulus, question in questions.items():
        write_calls(stimulus.inputs_path(workspace.work), question.inputs)
        if stimulus.program.model.stored_outputs is not None:
            found[stimulus] = _stored(workspace.work, root, stimulus, question)
        elif stimulus.program.host_reference:
            on_host.append(stimulus)
        else:
            by_command[stimulus] = question
    found |= from_commands(host, by_command, decide_verdicts=decide_verdicts)
    if not on_host:
        return found
    host.build.wait_for_images()
    references = HostReferences(host)
    return found | workspace.each(
        "Running references on the host", lambda s: references.compute(s, questions[s]), on_host
    )


def _stored(work: Path, root: Path, stimulus: Stimulus, question: Question) -> Expected | Failure:
    model, name = stimulus.program.model, stimulus.input_set.name
    try:
        if not (files := (model.stored_outputs or {}).get(name)):
            raise UsageError(
                f"no outputs are stored for the input set '{name}'.",
                f"Add `{name}: FILE` to `reference.outputs`, or drop that set from `inputs`.",
            )
        tensors = read_tensors(files, question.prepared.signature.outputs, "output")
    except UsageError as error:
        return Failure.from_error(error, f"{model.shown_path}: ")
    names = ", ".join(os.path.relpath(file, root) for file in files)
    return keep(work, stimulus, question, [[Computed(tensors)]], f"stored outputs in {names}")
