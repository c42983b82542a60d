"""`crossproof flags`."""

import shlex
from argparse import Namespace

from crossproof.base.errors import ExitStatus, UsageError
from crossproof.build.own.export import export_target
from crossproof.cli import common
from crossproof.config.project_file import load_project
from crossproof.formats.results import Failure
from crossproof.plan.planner import Request, plan_targets
from crossproof.workspace.workspace import open_workspace


def run(arguments: Namespace) -> ExitStatus:
    project = load_project(arguments.config)
    request = Request(targets=tuple(arguments.targets or ()), toolchain=arguments.toolchain)
    target, *others = plan_targets(project, request)
    if others:
        raise UsageError("Flags are for one target.", f"Choose it, as in --target {target.name}.")
    if target.skip:
        raise UsageError(f"There are no flags for {target.name}. {target.skip}")
    with (
        open_workspace(arguments.out, arguments.jobs, common.progress()) as workspace,
        workspace.working(["logs", "builds"]),
    ):
        handover = export_target(
            workspace,
            project,
            target,
            standalone=arguments.standalone,
            cxx_library=arguments.cxx_library,
        )
        if isinstance(handover, Failure):
            return common.report_failures(workspace, [(target.name, handover)])
    for name, value in {**handover.tool_environment, **handover.environment}.items():
        print(f"export {name}={shlex.quote(value)}")
    return ExitStatus.PASSED
