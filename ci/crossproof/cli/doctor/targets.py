"""What one target needs: its recipes, and any program that it takes from the machine."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.cli.doctor.findings import Finding, Section, State
from crossproof.config.project_file import ProjectFile
from crossproof.config.recipe import (
    PRIVATE_SCHEMES,
    URL_SCHEMES,
    AptSource,
    ArchiveSource,
    Recipe,
    Source,
)
from crossproof.execute.local import BASE_ENVIRONMENT
from crossproof.package.host_runs import emulator_choice
from crossproof.plan.cases import PlannedTarget
from crossproof.plan.toolchain_choice import recipes_of
from crossproof.run.emulator import checked_launcher
from crossproof.store import access, availability
from crossproof.store.installation import Installation
from crossproof.store.store import Store


class Examiner:
    """The checker of targets and runners. It checks each recipe once, however many use it."""

    def __init__(self, project: ProjectFile, store: Store) -> None:
        self._project = project
        self._recipes = project.catalog.recipes
        self._store = store
        self._findings: dict[str, Finding | None] = {}
        self._installed: dict[str, Installation] = {}

    def target(self, target: PlannedTarget) -> Section:
        toolchain = target.toolchain
        findings = [*self._recipe_findings(recipes_of(toolchain)), *self._programs(target)]
        if toolchain.stand_in_for:
            findings.append(Finding(State.NOTE, "stand-in", toolchain.note))
        if target.reason:
            remedy = (
                "`crossproof docs licensed` sets up the licensed tools."
                if toolchain.stand_in_for
                else ""
            )
            findings.append(Finding(State.NOTE, f"why {target.kind}", target.reason, remedy))
        return Section(f"{target.name}, {target.kind} toolchain", findings)

    def runner(self, name: str) -> Section:
        tools = self._project.catalog.runners[name].tools
        return Section(f"Runner {name}", self._recipe_findings(list(tools)))

    def _recipe_findings(self, names: list[str]) -> list[Finding]:
        for name in names:
            if name not in self._findings:
                self._findings[name] = self._recipe(name, self._recipes[name])
        return [finding for name in names if (finding := self._findings[name])]

    def _recipe(self, name: str, recipe: Recipe) -> Finding | None:
        """None for a recipe that has nothing to fetch or to check."""
        try:
            tool = self._store.find(name, recipe)
        except EnvironmentFailure as error:
            return Finding.from_error(name, error)
        except OSError as error:
            return Finding(State.LACKING, name, str(error), "Check the store's permissions.")
        if tool is None:
            return self._absent(name, recipe)
        self._installed[name] = tool
        try:
            self._store.check(tool, recipe)
        except EnvironmentFailure as error:
            return Finding.from_error(name, error)
        if not (tool.paths or recipe.checks):
            return None
        checks = "passes its checks" if recipe.checks else "installed"
        return Finding(State.OK, name, "; ".join(filter(None, (_versions(tool, recipe), checks))))

    def _absent(self, name: str, recipe: Recipe) -> Finding:
        damaged = self._store.root_of(name, recipe).exists()
        state = "damaged" if damaged else "not installed"
        if obstacle := _obstacle(name, recipe):
            return Finding(State.LACKING, name, f"{state}, and {obstacle[0]}", obstacle[1])
        return Finding(State.TO_FETCH, name, state)

    def _programs(self, target: PlannedTarget) -> Iterator[Finding]:
        """Those that are named outright, and not by a recipe's path."""
        own = target.toolchain
        launcher = checked_launcher(self._project.catalog, emulator_choice(target))
        uses = dict.fromkeys((own.cc, own.cxx, own.ar), own.tools)
        for program, recipes in (uses | {launcher.command[0]: (own.emulator.recipe,)}).items():
            # Until a recipe is installed, the PATH that it sets is not known.
            if program and "${" not in program and set(recipes) <= self._installed.keys():
                env = dict(BASE_ENVIRONMENT)
                for name in recipes:
                    env |= self._installed[name].env
                yield _program(program, env["PATH"], self._project.root)


def _program(program: str, search_path: str, root: Path) -> Finding:
    has_folder = "/" in program
    if found := shutil.which(root / program if has_folder else program, path=search_path):
        return Finding(State.OK, Path(program).name, str(found))
    return Finding(
        State.LACKING,
        Path(program).name,
        f"{program} is not a program" if has_folder else f"not found in {search_path}",
        "Install it, or give its full path in the config. Your own PATH is not used.",
    )


def _versions(tool: Installation, recipe: Recipe) -> str:
    """Of the packages that the recipe asks for, without their dependencies."""
    asked = {
        each.split()[0] for source in recipe.sources for each in getattr(source, "packages", ())
    }
    packages = [each for each in tool.packages if each.name in asked] or tool.packages[:2]
    return ", ".join(f"{each.name} {each.version}" for each in packages)


def _obstacle(name: str, recipe: Recipe) -> tuple[str, str] | None:
    """Why a fetch could not even start, and what to do."""
    if why := availability.obstacle(name, recipe):
        if recipe.is_licensed:
            return (
                why,
                "`crossproof docs licensed` says how to set up the tools and the private store.",
            )
        return why, "Check where the recipe's sources come from."
    if access.is_offline() and not all(map(_is_on_disk, recipe.sources)):
        return "this run is offline", "Run `crossproof fetch` once with the network."
    from_apt = (
        any(isinstance(each, AptSource) for each in recipe.sources) and not recipe.frozen_here
    )
    if from_apt and not shutil.which("apt-get", path=BASE_ENVIRONMENT["PATH"]):
        return "it comes from apt, which is not here", "Use --docker, or Debian or Ubuntu."
    return None


def _is_on_disk(source: Source) -> bool:
    remote = (*PRIVATE_SCHEMES, *URL_SCHEMES)
    places = source.locations if isinstance(source, ArchiveSource) else ()
    return any(not place.startswith(remote) for place in places)
