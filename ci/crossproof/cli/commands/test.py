"""`crossproof test`."""

from argparse import Namespace

from crossproof.base.errors import ExitStatus
from crossproof.cli import common, docker, reporting
from crossproof.formats.results_file import seen_from
from crossproof.package.reuse import bundle_path
from crossproof.pipeline import run_plan
from crossproof.plan.cases import Plan
from crossproof.plan.outputs import written_for
from crossproof.plan.planner import make_plan
from crossproof.workspace.workspace import Workspace


def run(arguments: Namespace) -> ExitStatus:
    with common.native_workspace(arguments) as native:
        plan = reporting.begin(arguments, native, lambda: make_plan(common.request(arguments)))
        with (
            common.hiding_secrets(native, plan),
            reporting.reporting_on(
                native, written_for(plan, bundles=True), profile=arguments.profile
            ),
            docker.for_run(arguments, native, plan) as workspace,
        ):
            return _test(arguments, workspace, plan)


def _test(arguments: Namespace, workspace: Workspace, plan: Plan) -> ExitStatus:
    results = run_plan(workspace, plan, profile=arguments.profile)
    replays = {}
    for target in plan.targets:
        source = seen_from(workspace.out, bundle_path(workspace, target))
        replays[target.name] = reporting.replay_of(plan.project, target, source, arguments.docker)
    return reporting.finish_shard(arguments, reporting.with_replays(results, replays), workspace)
