"""Chooses between a target's licensed and open toolchains, and says why. Contacts nothing."""

from crossproof.base.ci_job import is_from_a_fork, setting
from crossproof.base.errors import UsageError
from crossproof.config.catalog import Catalog
from crossproof.config.project import ToolchainChoice
from crossproof.config.project_file import ProjectFile
from crossproof.config.target import Target, TargetToolchain, ToolchainKind
from crossproof.plan.cases import PlannedTarget
from crossproof.store import access, availability
from crossproof.store.xtensa import in_place

_CORE_PLACEHOLDER = "${xtensa.core}"
_FORK = "a fork's pull request cannot reach the licensed tools"


def plan_target(project: ProjectFile, name: str, flag: ToolchainChoice | None) -> PlannedTarget:
    """`flag` is `--toolchain`. Unlike the project's own `toolchain`, it gives way to nothing."""
    catalog = project.catalog
    target = catalog.targets[name]
    kind, reason = _choose(catalog, name, target, flag, project.settings.toolchain)
    if target.left_out:
        left_out = f"it is left out of the matrix because {target.left_out.rstrip('.')}"
        reason = "; ".join(filter(None, (reason, left_out)))
    unreachable = kind == "licensed" and flag != "licensed" and _is_barred(catalog, target)
    skip = f"Not tested: {name} has no stand-in, and {_FORK}." if unreachable else ""
    definition = _with_core(catalog, target, kind)
    if project.settings.cycle_accurate:
        toolchains = {**definition.toolchains, kind: definition.toolchains[kind].counting_cycles()}
        definition = definition.model_copy(update={"toolchains": toolchains})
    return PlannedTarget(name, definition, kind, reason, skip, catalog.targets.is_as_shipped(name))


def recipes_of(toolchain: TargetToolchain) -> list[str]:
    return list(dict.fromkeys([*toolchain.tools, toolchain.emulator.recipe]))


def has_licensed_sources(catalog: Catalog, target: Target) -> bool:
    """Whether the project says where the licensed tools are, so that an identity would get them."""
    toolchain = target.toolchains.get("licensed")
    recipes = [catalog.recipes[name] for name in recipes_of(toolchain)] if toolchain else []
    return bool(recipes) and all(recipe.sources or not recipe.xtensa for recipe in recipes)


def _choose(
    catalog: Catalog,
    name: str,
    target: Target,
    flag: ToolchainChoice | None,
    configured: ToolchainChoice,
) -> tuple[ToolchainKind, str]:
    choice = flag or configured
    if "licensed" not in target.toolchains:
        if choice == "licensed" and target.toolchains["open"].stand_in_for:
            raise _lacks(name, choice, "open")
        return "open", "its open toolchain is the real one" if choice == "licensed" else ""
    if "open" not in target.toolchains:
        if choice == "open":
            raise _lacks(name, choice, "licensed")
        return "licensed", "it has no other"
    if choice == "open":
        return "open", ""
    if flag == "licensed":
        return "licensed", ""
    if _is_barred(catalog, target):
        return "open", _FORK
    if choice == "licensed":
        return "licensed", "the project requires it"
    if obstacle := _obstacle(catalog, target):
        return "open", obstacle
    if any(in_place.find(catalog.recipes[each]) for each in target.toolchains["licensed"].tools):
        return "licensed", "its tools are installed on this machine"
    if setting(access.STORE) and (identity := access.identity()):
        return "licensed", f"there is a private store, and {identity.value} to sign in with"
    return "licensed", "its sources are within reach"


def _obstacle(catalog: Catalog, target: Target) -> str:
    names = recipes_of(target.toolchains["licensed"])
    obstacles = (availability.obstacle(name, catalog.recipes[name]) for name in names)
    return next(filter(None, obstacles), "")


def _is_barred(catalog: Catalog, target: Target) -> bool:
    return is_from_a_fork() and bool(_obstacle(catalog, target))


def _lacks(name: str, wanted: str, other: str) -> UsageError:
    return UsageError(
        f"Target {name} has no {wanted} toolchain.", f"Define one, or use --toolchain {other}."
    )


def _with_core(catalog: Catalog, target: Target, kind: ToolchainKind) -> Target:
    """The bundle names the core, so that a replay cannot run its images on another."""
    toolchain = target.toolchains[kind]
    parameters = toolchain.emulator.parameters
    if _CORE_PLACEHOLDER not in parameters.values():
        return target
    xtensa = catalog.recipes[toolchain.emulator.recipe].xtensa
    # With no core the tools cannot be had, and every case says so before anything is run.
    core = (xtensa and in_place.core_name(xtensa)) or "unnamed"
    filled = {key: core if text == _CORE_PLACEHOLDER else text for key, text in parameters.items()}
    emulator = toolchain.emulator.model_copy(update={"parameters": filled})
    toolchain = toolchain.model_copy(update={"emulator": emulator})
    return target.model_copy(update={"toolchains": {**target.toolchains, kind: toolchain}})
