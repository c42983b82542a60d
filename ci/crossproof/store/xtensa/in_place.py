"""Finds tools that a developer has installed, by the variables that the tools themselves read."""

import os
import shutil
from fnmatch import fnmatchcase
from pathlib import Path

from crossproof.base import locations
from crossproof.base.ci_job import setting
from crossproof.base.schema import NAME
from crossproof.config.recipe import Recipe, Xtensa
from crossproof.store.xtensa.tools import FOLDER, Tools


def find(recipe: Recipe) -> Tools | None:
    """None unless this machine has the recipe's release, with its core registered."""
    if recipe.xtensa is None:
        return None
    core, folder = core_name(recipe.xtensa), _tools_folder(recipe.xtensa)
    if not (core and folder):
        return None
    # `toolchain env` points these variables at our own install, which has a digest.
    if recipe.sources and folder.is_relative_to(locations.home()):
        return None
    registries = setting("XTENSA_SYSTEM") or str(folder / "config")
    for registry in map(Path, filter(None, registries.split(os.pathsep))):
        if os.path.isfile(registry / f"{core}-params"):  # noqa: PTH113 - it never raises.
            return Tools(folder, registry.absolute(), core)
    return None


def core_name(xtensa: Xtensa) -> str:
    """XTENSA_CORE names one core, which must not pass for that of every target."""
    if xtensa.core:
        return xtensa.core
    given = setting("XTENSA_CORE")
    fits = any(fnmatchcase(given.lower(), each.lower()) for each in xtensa.core_patterns)
    return given if fits and NAME.fullmatch(given) else ""


def _tools_folder(xtensa: Xtensa) -> Path | None:
    candidates = []
    release = xtensa.release or setting("TOOLCHAIN_VER")
    if release and (parent := setting("XTENSA_TOOLCHAIN")):
        candidates.append(Path(parent, release, FOLDER).absolute())
    if compiler := shutil.which("xt-clang"):
        candidates += [Path(compiler).absolute().parents[1], Path(compiler).resolve().parents[1]]
    for folder in candidates:
        wanted = folder.name == FOLDER and xtensa.release in (None, folder.parent.name)
        if wanted and os.access(folder / "bin" / "xt-clang", os.X_OK):
            return folder
    return None
