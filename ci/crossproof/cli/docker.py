"""What `--docker` does to a command's workspace. Without the flag, the SDK is never imported."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from crossproof.config.project_file import ProjectFile, load_project
from crossproof.docker import scope
from crossproof.plan.cases import Plan, PlannedTarget
from crossproof.workspace.workspace import Workspace

Chosen = AbstractContextManager[Workspace]


def for_run(arguments: Namespace, workspace: Workspace, plan: Plan | None) -> Chosen:
    """With no plan, it is for someone else's bundle."""
    if not getattr(arguments, "docker", False):
        return nullcontext(workspace)
    if plan:
        return _in_docker(workspace, scope.for_plan(workspace, plan))
    project = load_project(arguments.config) if arguments.config else None
    return _in_docker(workspace, scope.for_replay(workspace, project))


def for_fetch(
    arguments: Namespace,
    workspace: Workspace,
    project: ProjectFile,
    targets: Sequence[PlannedTarget],
) -> Chosen:
    if not arguments.docker:
        return nullcontext(workspace)
    return _in_docker(workspace, scope.for_fetch(project, targets))


def _in_docker(workspace: Workspace, wanted: scope.Scope) -> Chosen:
    from crossproof.docker.session import in_docker

    return in_docker(workspace, wanted)
