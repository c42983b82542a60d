"""`crossproof test`."""

from argparse import Namespace

from crossproof.base.errors import ExitStatus
from crossproof.base.files import shown
from crossproof.cli import common, docker, reporting
from crossproof.formats.results import Replay
from crossproof.formats.results_file import seen_from
from crossproof.package.packager import bundle_path
from crossproof.pipeline import run_plan
from crossproof.plan.cases import Plan, PlannedTarget
from crossproof.plan.outputs import written_for
from crossproof.plan.planner import make_plan
from crossproof.run.emulator import find_launcher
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
    replays = {
        target.name: _replay(workspace, plan, target, docker=arguments.docker)
        for target in plan.targets
    }
    return reporting.finish_shard(arguments, reporting.with_replays(results, replays), workspace)


def _replay(workspace: Workspace, plan: Plan, target: PlannedTarget, *, docker: bool) -> Replay:
    recipes, emulator = plan.project.catalog.recipes, target.toolchain.emulator
    own_image = target.toolchain.docker_image or plan.project.settings.docker.model_fields_set
    needs_config = recipes.is_declared(emulator.recipe) or (docker and own_image)
    config = plan.project.path if needs_config else None
    return Replay(
        sources=(seen_from(workspace.out, bundle_path(workspace, target)),),
        allow_native=find_launcher(plan.project.catalog, emulator).needs_consent,
        config=shown(config) if config else None,
        docker=docker,
    )
