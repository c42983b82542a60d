"""Which toolchain a target's jobs use. The job that decides has no identity to try one with."""

from dataclasses import dataclass

from crossproof.base.ci_job import is_from_a_fork, setting
from crossproof.base.errors import UsageError
from crossproof.config.catalog import Catalog
from crossproof.config.project import ToolchainChoice
from crossproof.config.project_file import ProjectFile
from crossproof.config.recipe import PRIVATE_SCHEMES
from crossproof.config.target import TargetToolchain, ToolchainKind
from crossproof.plan.toolchain_choice import has_licensed_sources, recipes_of
from crossproof.store import access

_NOT_LICENSED = "The licensed toolchain is not used:"


@dataclass(frozen=True)
class Circumstances:
    """What decides whether a CI run can reach licensed tools."""

    fork: bool
    has_store: bool
    """Whether the CI variables name a store or a role."""


def current_circumstances(*, fork: bool) -> Circumstances:
    return Circumstances(fork or is_from_a_fork(), bool(setting(access.STORE, access.ROLE)))


def choose(
    project: ProjectFile, name: str, choice: ToolchainChoice, circumstances: Circumstances
) -> tuple[ToolchainKind | None, str]:
    """The kind and the reason. No kind means that the target is left out."""
    catalog, target = project.catalog, project.catalog.targets[name]
    open_tools, has_licensed = target.toolchains.get("open"), "licensed" in target.toolchains
    if choice == "licensed" and not has_licensed and open_tools and open_tools.stand_in_for:
        raise UsageError(
            f"The licensed toolchain is required, and target {name} has only a stand-in.",
            "Define its licensed toolchain, or list it under ci.left_out.",
        )
    if circumstances.fork and (open_tools is None or _has_licensed_recipe(catalog, open_tools)):
        return None, "Not tested. It needs licensed tools, which a fork cannot reach."
    if not has_licensed:
        return "open", ""
    if open_tools is None:
        if choice == "open":
            return None, "Not tested. It has no open toolchain."
        return "licensed", "It has no other."
    if choice == "open":
        return "open", "It was asked for."
    if circumstances.fork:
        return "open", f"{_NOT_LICENSED} a fork cannot reach it."
    if choice == "licensed":
        # Even with no store: that job then fails and says why, and nothing stands in for it.
        return "licensed", "The project requires it."
    if not has_licensed_sources(catalog, target):
        return "open", f"{_NOT_LICENSED} the config lists no archives for it."
    if not circumstances.has_store:
        return "open", f"{_NOT_LICENSED} the variable {access.STORE} names no private store."
    return "licensed", "There is a private store."


def uses_store(catalog: Catalog, toolchain: TargetToolchain, circumstances: Circumstances) -> bool:
    """Whether an open toolchain has a licensed part, or the project keeps frozen installs there."""
    if _has_licensed_recipe(catalog, toolchain):
        return True
    # Any recipe counts, since a runner or a reference may bring one.
    recipes = (catalog.recipes[name] for name in catalog.recipes.names)
    places = (place for each in recipes for pin in each.frozen.values() for place in pin.locations)
    reachable = circumstances.has_store and not circumstances.fork
    return reachable and any(place.startswith(PRIVATE_SCHEMES) for place in places)


def has_licensed_runner(catalog: Catalog, target: str, kind: ToolchainKind) -> bool:
    """Whether a runner brings a licensed recipe to this target, such as a vendor's kernels."""
    runners, recipes = catalog.runners, catalog.recipes
    declared = (runners[name] for name in runners.names if runners.is_declared(name))
    tools = {tool for runner in declared for tool in runner.on(target, kind).tools}
    return any(recipes[name].is_licensed for name in tools.intersection(recipes.names))


def _has_licensed_recipe(catalog: Catalog, toolchain: TargetToolchain) -> bool:
    return any(catalog.recipes[name].is_licensed for name in recipes_of(toolchain))
