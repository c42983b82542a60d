"""Finds the typos in a project's own target that no schema can: names of other things."""

from collections.abc import Collection

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.config.catalog import Catalog
from crossproof.plan.cases import PlannedTarget

_USUAL_MEMORY = ("flash", "ram", "stack")


def check_target(catalog: Catalog, target: PlannedTarget) -> None:
    def require(noun: str, given: str, known: Collection[str], *location: str | int) -> None:
        if given not in known:
            place = catalog.targets.place(target.name, "toolchains", target.kind, *location)
            raise UsageError(f"{place}: unknown {noun} '{given}'.", choices_remedy(given, known))

    if not catalog.targets.is_declared(target.name):
        return
    toolchain, recipes = target.toolchain, catalog.recipes
    emulator = toolchain.emulator
    for index, name in enumerate(toolchain.tools):
        require("toolchain", name, recipes.names, "tools", index)
    require("toolchain", emulator.recipe, recipes.names, "emulator", "recipe")
    launchers = recipes[emulator.recipe].launchers
    require("launcher", emulator.launcher, launchers, "emulator", "launcher")
    for key in toolchain.memory:
        if key not in _USUAL_MEMORY and not _is_used(f"${{memory.{key}}}", catalog, target):
            require("memory", key, _USUAL_MEMORY, "memory", key)


def _is_used(placeholder: str, catalog: Catalog, target: PlannedTarget) -> bool:
    definitions = (target.toolchain, *(catalog.runners[name] for name in catalog.runners.names))
    return any(placeholder in each.model_dump_json() for each in definitions)
