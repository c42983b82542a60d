"""Sends each question to the kind of reference that its model has."""

import os
from collections.abc import Mapping
from pathlib import Path

from crossproof import records
from crossproof.base.errors import UsageError
from crossproof.build.builder import Build
from crossproof.formats.results import Failure
from crossproof.package.inputs import Stimulus
from crossproof.package.references.by_command import from_commands
from crossproof.package.references.expected import Expected, Hosts, Question
from crossproof.package.references.on_host import HostReferences
from crossproof.plan.cases import Plan
from crossproof.tensors.spec import Signature
from crossproof.tensors.tensor_files import read_tensors
from crossproof.workspace.workspace import Workspace


def compute_expected(
    workspace: Workspace,
    plan: Plan,
    build: Build,
    hosts: Hosts,
    questions: Mapping[Stimulus, Question],
    *,
    decide_verdicts: bool = True,
) -> dict[Stimulus, Expected | Failure]:
    """Each stimulus's inputs must have been written."""
    root = plan.project.root
    found: dict[Stimulus, Expected | Failure] = {}
    on_host, by_command = [], {}
    for stimulus, question in questions.items():
        if stimulus.program.model.stored_outputs is not None:
            found[stimulus] = _stored(workspace, root, stimulus, question.signature)
        elif stimulus.program.host_reference:
            on_host.append(stimulus)
        else:
            by_command[stimulus] = question
    found |= from_commands(workspace, root, build, by_command, decide_verdicts=decide_verdicts)
    if not on_host:
        return found
    host = HostReferences(workspace, plan, build.wait_for_images(), hosts)
    return found | workspace.each(
        "Running references on the host", lambda each: host.compute(each, questions[each]), on_host
    )


def _stored(
    workspace: Workspace, root: Path, stimulus: Stimulus, signature: Signature
) -> Expected | Failure:
    model, name = stimulus.program.model, stimulus.input_set.name
    try:
        if not (files := (model.stored_outputs or {}).get(name)):
            raise UsageError(
                f"no outputs are stored for the input set '{name}'.",
                f"Add `{name}: FILE` to `reference.outputs`, or drop that set from `inputs`.",
            )
        tensors = read_tensors(files, signature.outputs, "output")
    except UsageError as error:
        return Failure.from_error(error, f"{model.shown_path}: ")
    stimulus.expected_path(workspace.work).write_bytes(records.encode(tensors))
    names = (os.path.relpath(file, root) for file in files)
    return Expected(stimulus.expected_path(workspace.work), f"stored outputs in {', '.join(names)}")
