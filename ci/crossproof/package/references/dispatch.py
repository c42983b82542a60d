"""Sends each question to the kind of reference that its model has."""

import os
from collections.abc import Mapping
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.wording import counted
from crossproof.formats.results import Failure
from crossproof.package.expected import Computed, Expected, Question, Undefined, keep
from crossproof.package.host_runs import HostRuns
from crossproof.package.inputs import Stimulus, write_calls
from crossproof.package.references.by_command import from_commands
from crossproof.package.references.on_host import HostReferences
from crossproof.records import Call
from crossproof.tensors.tensor_files import read_calls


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
        "Running references on the host",
        lambda s: references.compute(s, questions[s]),
        on_host,
        "input set",
    )


def _stored(work: Path, root: Path, stimulus: Stimulus, question: Question) -> Expected | Failure:
    if isinstance(outputs := stored_outputs(stimulus, question), Failure):
        return outputs
    files = (stimulus.program.model.stored_outputs or {})[stimulus.input_set.name]
    names = ", ".join(os.path.relpath(file, root) for file in files)
    computed = list(map(Computed, outputs))
    return keep(work, stimulus, question, [computed], f"stored outputs in {names}")


def stored_outputs(stimulus: Stimulus, question: Question) -> list[Call] | Failure:
    """For as many of the calls as they cover. They must cover all that the user asked for."""
    model, name = stimulus.program.model, stimulus.input_set.name
    try:
        if not (files := (model.stored_outputs or {}).get(name)):
            raise UsageError(
                f"no outputs are stored for the input set '{name}'.",
                f"Add `{name}: FILE` to `reference.outputs`, or drop that set from `inputs`.",
            )
        specs = question.prepared.signature.outputs
        calls, _ = read_calls(files, specs, "output", case=stimulus.input_set.case)
        made = len(question.calls)
        if len(calls) > made or (len(calls) < made and question.feed.is_as_asked):
            raise UsageError(
                f"the outputs of {counted(len(calls), 'call')} are stored for the input set "
                f"'{name}', which makes {made:,}.",
                "Store each output with one more leading axis, and an item for each call. "
                "`calls` sets their number for a generated set.",
            )
    except UsageError as error:
        return Failure.from_error(error, f"{model.shown_path}: ")
    return [[call[index] for index in sorted(call)] for call in calls]
