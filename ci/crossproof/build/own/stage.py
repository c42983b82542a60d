"""Runs each runner's own build: once for a target, or once for each model if it names one."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from crossproof.build.own import cargo, cmake, products
from crossproof.build.own.awkward_paths import check_for_cmake, with_path_hint
from crossproof.build.own.command import build_with_command
from crossproof.build.own.handover import processor_of
from crossproof.build.own.orders import EquippedRunner, Order, RunnerKey
from crossproof.build.own.site import BuildFailed, Site, open_site
from crossproof.build.toolchain import Toolchain
from crossproof.build.units import Built
from crossproof.config.project_file import ProjectFile
from crossproof.config.runner import Runner
from crossproof.errors import CrossproofError
from crossproof.hashing import file_sha256
from crossproof.results import Failure
from crossproof.workspace import Workspace

SupportObjects = Callable[[Toolchain, bool], list[Path] | Failure]


def recipes_of(runner: Runner) -> tuple[str, ...]:
    implied = cmake.RECIPES if runner.cmake else cargo.RECIPES if runner.cargo else ()
    return (*runner.tools, *implied)


def fetch_for_runners(
    workspace: Workspace, runners: Mapping[RunnerKey, EquippedRunner | Failure]
) -> dict[RunnerKey, Failure]:
    crates = {
        key: runner
        for key, runner in runners.items()
        if isinstance(runner, EquippedRunner) and runner.definition.cargo
    }

    def fetch(key: RunnerKey) -> Failure | None:
        try:
            return cargo.fetch_crates(workspace, crates[key])
        except CrossproofError as error:
            return Failure.from_error(error)

    outcomes = workspace.each("Fetching crates", fetch, crates)
    return {key: failure for key, failure in outcomes.items() if failure}


def run_own_builds(
    workspace: Workspace, project: ProjectFile, support: SupportObjects, orders: Iterable[Order]
) -> dict[Order, Built | Failure]:
    queues: dict[EquippedRunner, list[Order]] = {}
    for order in orders:
        queues.setdefault(order.runner, []).append(order)
    builder = _Builder(workspace, project, support)
    done = workspace.each("Building runners", lambda each: builder.serve(queues[each]), queues)
    return {order: built for each in done.values() for order, built in each.items()}


class _Builder:
    def __init__(self, workspace: Workspace, project: ProjectFile, support: SupportObjects) -> None:
        self._workspace = workspace
        self._project = project
        self._support = support
        self._support_lock = threading.Lock()
        self._sites: dict[EquippedRunner, Site] = {}

    def serve(self, orders: Sequence[Order]) -> dict[Order, Built | Failure]:
        """One runner's orders, in turn, so that CMake and Cargo build what they share only once."""
        if orders[0].runner.builds_each_model:
            return {order: self._attempt(order) for order in orders}
        return dict.fromkeys(orders, self._attempt(orders[0]))

    def _attempt(self, order: Order) -> Built | Failure:
        try:
            return self._recall_or_build(order)
        except BuildFailed as error:
            return with_path_hint(error.failure, order.runner, self._workspace.out)
        except CrossproofError as error:
            return Failure.from_error(error)

    def _recall_or_build(self, order: Order) -> Built:
        workspace, runner = self._workspace, order.runner
        name = order.program.key if runner.builds_each_model else runner.name
        folder = workspace.work / "engines" / runner.base.target.name / name
        if runner.definition.cmake:
            check_for_cmake(runner, workspace.out)
        ticket = products.ticket_for(workspace, self._project, order)
        if ticket and (built := products.recall(workspace, ticket, folder)):
            return built
        site = self._site(runner).with_variables(order.variables)
        if runner.builds_each_model and runner.definition.command:
            # make goes by dates, and would take the last model's objects for this one's.
            content = file_sha256(order.program.model.path)[:12]
            site = site.within(f"{order.program.key}-{content}")
        built = _build(site)
        if ticket or runner.builds_each_model:
            built = products.copied_out(built, site.build, folder)
        if ticket:
            products.remember(workspace, ticket, built, folder)
        return built

    def _site(self, runner: EquippedRunner) -> Site:
        if runner not in self._sites:
            with self._support_lock:  # Two runners may be after the same objects.
                objects = self._support(runner.base, bool(runner.definition.standalone))
                if isinstance(objects, Failure):
                    raise BuildFailed(objects)
                roots = self._workspace.roots(self._project.root)
                self._sites[runner] = open_site(self._workspace, roots, runner, objects)
        return self._sites[runner]


def _build(site: Site) -> Built:
    definition = site.runner.definition
    if definition.cmake:
        built = cmake.build_with_cmake(site, definition.cmake)
    elif definition.cargo:
        built = cargo.build_with_cargo(site, definition.cargo)
    else:
        assert definition.command
        built = build_with_command(site, definition.command)
    if built.executable and processor_of(built.executable) != site.handover.processor:
        message = (
            f"The build of runner {site.runner.name} made {built.executable.name}, which is not "
            f"an ELF executable for {site.tools.target.name}.\n"
            "Link it with $CC $LDFLAGS OBJECTS $LDLIBS, or name a .a or .o file."
        )
        raise BuildFailed(Failure(status="build-error", message=message, log=built.log))
    return built
