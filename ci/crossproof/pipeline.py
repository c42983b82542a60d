"""The stages joined up, for `fetch`, `build`, `package`, `test` and `replay`. None prints.

Building and packaging are imported where they are used, since a rerun and a replay do neither.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from crossproof.config.catalog import Catalog
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import Manifest
from crossproof.formats.results import Failure, Results
from crossproof.package.reuse import bundle_path, set_aside_bundle
from crossproof.package.up_to_date import up_to_date_bundles
from crossproof.plan.cases import Plan, PlannedTarget
from crossproof.plan.selection import EVERYTHING
from crossproof.replay.sources import open_bundles
from crossproof.run.bundles import RunOptions, collect, run_bundles
from crossproof.run.emulator import checked_launcher
from crossproof.workspace.fetch import Fetched, fetch_recipes, fetching_ahead, installed
from crossproof.workspace.workspace import Workspace

if TYPE_CHECKING:
    from crossproof.build.builder import Images
    from crossproof.replay.by_hand import StagedCase
    from crossproof.replay.other_model import OtherModel


@dataclass(frozen=True)
class ReplayRequest:
    sources: tuple[str, ...]
    """Files, folders and URLs."""
    catalog: Catalog
    options: RunOptions
    artifacts: tuple[str, ...] = ()
    """Globs over the artifact names of a GitHub run."""
    other_model: "OtherModel | None" = None


def fetch_targets(
    workspace: Workspace, catalog: Catalog, targets: Sequence[PlannedTarget]
) -> Fetched:
    """Fetch the compilers and the emulator of each target."""
    toolchains = [target.toolchain for target in targets]
    names = [name for each in toolchains for name in (*each.tools, each.emulator.recipe)]
    return fetch_recipes(workspace, catalog, names)


def fetch_plan(workspace: Workspace, plan: Plan) -> Fetched:
    """Fetch all else that packaging needs: runners' tools and crates, and the references'."""
    from crossproof.build.builder import fetch_dependencies

    fetched = _fetch_for_packaging(workspace, plan)
    failures = fetch_dependencies(workspace, plan, fetched, references=True)
    return fetched | {runner: failure for (_, runner), failure in failures.items()}


def _fetch_for_packaging(workspace: Workspace, plan: Plan) -> Fetched:
    from crossproof.build.builder import needed_recipes

    emulators = (host.toolchain.emulator.recipe for host in plan.hosts)
    names = [*needed_recipes(plan, references=True), *emulators]
    return fetch_recipes(workspace, plan.project.catalog, names)


def build_plan(workspace: Workspace, plan: Plan) -> "Images":
    from crossproof.build.builder import building, needed_recipes

    fetched = fetch_recipes(workspace, plan.project.catalog, needed_recipes(plan, references=False))
    with building(workspace, plan, fetched, references=False) as build:
        return build.wait_for_images()


def package_plan(
    workspace: Workspace, plan: Plan, *, will_run: bool = False
) -> dict[Path, Manifest]:
    """With `will_run`, the emulators are fetched during the build."""
    from crossproof.build.builder import building
    from crossproof.package.host_runs import emulator_choice
    from crossproof.package.packager import package

    catalog = plan.project.catalog
    for target in plan.targets:
        checked_launcher(catalog, emulator_choice(target))
        set_aside_bundle(workspace, bundle_path(workspace, target))
    fetched = _fetch_for_packaging(workspace, plan)
    emulators = _emulators_to_fetch(plan, fetched) if will_run else []
    with (
        fetching_ahead(workspace, catalog, emulators),
        building(workspace, plan, fetched, references=True) as build,
    ):
        return package(workspace, plan, fetched, build)


def _emulators_to_fetch(plan: Plan, fetched: Fetched) -> list[str]:
    """Of the targets that have a case to run, and the tools to build it."""
    running = {case.target for case in plan.cases if not case.skip}
    emulators = {
        each.toolchain.emulator.recipe
        for each in running
        if not isinstance(installed(fetched, each.toolchain.tools), Failure)
    }
    return sorted(emulators - fetched.keys())


def run_plan(workspace: Workspace, plan: Plan, *, profile: bool = False) -> Results:
    package = partial(package_plan, workspace, plan, will_run=True)
    bundles = tuple(map(str, up_to_date_bundles(workspace, plan, package)))
    return replay(
        workspace,
        ReplayRequest(
            bundles, plan.project.catalog, RunOptions(allow_native=True, profile=profile)
        ),
    )


def replay(workspace: Workspace, request: ReplayRequest) -> Results:
    catalog, options, bundles = request.catalog, request.options, _open(workspace, request)
    if request.other_model:
        from crossproof.replay.other_model import run_other_model

        return run_other_model(workspace, catalog, bundles, options, request.other_model)
    return collect(bundles, run_bundles(workspace, catalog, bundles, options))


def stage_replay(workspace: Workspace, request: ReplayRequest) -> "dict[str, StagedCase | Failure]":
    """Get the chosen cases ready to be run by hand."""
    from crossproof.replay.by_hand import stage_cases
    from crossproof.replay.other_model import with_other_model

    catalog, options, bundles = request.catalog, request.options, _open(workspace, request)
    if request.other_model:
        bundles = with_other_model(workspace, catalog, bundles, options, request.other_model)
        options = replace(options, selection=EVERYTHING)
    return stage_cases(workspace, catalog, bundles, options)


def _open(workspace: Workspace, request: ReplayRequest) -> list[Bundle]:
    cases = request.options.selection.patterns
    return open_bundles(workspace, request.sources, cases, request.artifacts)
