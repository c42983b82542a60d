"""`crossproof fetch`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from crossproof.base.errors import ExitStatus, UsageError
from crossproof.cli import common, docker
from crossproof.config.project_file import ProjectFile, load_project
from crossproof.formats.results import Failure, failure_status
from crossproof.pipeline import fetch_plan, fetch_targets
from crossproof.plan.cases import Plan
from crossproof.plan.planner import Request, make_plan, plan_targets
from crossproof.report.terminal import print_failure
from crossproof.workspace.workspace import new_workspace


def run(arguments: Namespace) -> ExitStatus:
    project = load_project(arguments.config)
    # The host too, since references are built for it.
    chosen = arguments.targets or project.settings.targets or project.catalog.matrix.default
    request = Request(
        config=arguments.config,
        targets=(*chosen, project.catalog.matrix.host),
        toolchain=arguments.toolchain,
    )
    workspace = new_workspace(Path(), arguments.jobs, common.progress())
    failures: dict[Failure, list[str]] = {}
    targets = plan_targets(project, request)
    for target in targets:
        if target.reason and target.name in map(project.catalog.targets.canonical, chosen):
            common.say(f"{target.name} uses its {target.kind} toolchain: {target.reason}.")
    with docker.for_fetch(arguments, workspace, project, targets) as fetching:
        fetched = fetch_targets(fetching, project.catalog, targets)
        if plan := _plan(project, replace(request, targets=tuple(chosen))):
            with common.hiding_secrets(workspace, plan):
                fetched |= fetch_plan(fetching, plan)
    for name, outcome in fetched.items():
        if isinstance(outcome, Failure):
            failures.setdefault(workspace.secrets.hidden_in(outcome), []).append(name)
        elif outcome.paths:
            common.say(f"{name}: {outcome.root}")
    for failure, names in failures.items():
        print_failure(common.console(), failure.status, names, failure.message, None)
    return failure_status(failure.cause for failure in failures)


def _plan(project: ProjectFile, request: Request) -> Plan | None:
    if not project.settings.models:
        return None
    try:
        return make_plan(request)
    except UsageError as error:
        # A CI job may fetch before it has made or downloaded its models.
        common.say(f"Fetching for the targets alone, and not for the models: {error.problem}")
        return None
