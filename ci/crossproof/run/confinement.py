"""Whether a launcher is confined and cached, and what it reads: docs/reference/confinement.md."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import PurePath

from crossproof.config.catalog import Catalog
from crossproof.config.launcher import Launcher
from crossproof.config.recipe import Recipe

_OUTSIDE_PATH = re.compile(r"(?:^|[=,:\s])((?:\.\.)?/(?!dev/null)[^,:]*)")


def with_defaults(launcher: Launcher, recipe: Recipe, *, is_declared: bool) -> Launcher:
    """Settle `repeatable` and `confined`. A project's own command may drive anything."""
    is_ours = not is_declared or launcher.command in _shipped_commands()
    repeatable = is_ours if launcher.repeatable is None else launcher.repeatable
    is_emulator = is_ours or runs_natively(launcher) or is_qemu(launcher, recipe)
    confined = (is_emulator or repeatable) if launcher.confined is None else launcher.confined
    return launcher.model_copy(update={"repeatable": repeatable, "confined": confined})


def runs_natively(launcher: Launcher) -> bool:
    return launcher.command[0] == "${image}"


def is_qemu(launcher: Launcher, recipe: Recipe) -> bool:
    paths = {f"${{{name}}}": path for name, path in recipe.paths.items()}
    return PurePath(paths.get(launcher.command[0], launcher.command[0])).name.startswith("qemu-")


def named_outside(launcher: Launcher, recipe: Recipe) -> Iterator[str]:
    """The paths that it names outside the store, whose content no cache key has."""
    yield from launcher.reads
    yield from _paths_in((*launcher.command, *launcher.env.values(), *recipe.env.values()))


def _paths_in(words: Iterable[str]) -> Iterator[str]:
    return (path for word in words for path in _OUTSIDE_PATH.findall(word))


@cache
def _shipped_commands() -> set[tuple[str, ...]]:
    recipes = Catalog().recipes
    return {each.command for name in recipes.names for each in recipes[name].launchers.values()}
