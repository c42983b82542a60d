"""Sends each question to the kind of reference that its model has."""

from collections.abc import Mapping

from crossproof.build.builder import Build
from crossproof.formats.results import Failure
from crossproof.package.inputs import Stimulus
from crossproof.package.references.by_command import from_commands
from crossproof.package.references.expected import Expected, Hosts, Question
from crossproof.package.references.on_host import HostReferences
from crossproof.package.references.stored import stored
from crossproof.plan.cases import Plan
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
            found[stimulus] = stored(workspace, root, stimulus, question.signature)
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
