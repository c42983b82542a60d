"""Makes unpacked tool and core archives into tools that run where they now are."""

import os
import re
from pathlib import Path

from crossproof.base.ci_job import setting
from crossproof.base.errors import EnvironmentFailure
from crossproof.base.files import replacing
from crossproof.config.recipe import Recipe, Xtensa
from crossproof.store.xtensa.tools import FOLDER, LICENCE, LICENCE_VARIABLES, Tools

_CLANG_MAJORS = {"RI": 10, "RJ": 15}
_NAMES_REMEDY = (
    "The sources must hold RELEASE/XtensaTools and RELEASE/CORE/config/CORE-params. "
    "Check them, and the recipe's 'xtensa'."
)


def with_paths_in_prefix(name: str, recipe: Recipe, folders: set[str]) -> Recipe:
    """An Xtensa recipe's paths start from XtensaTools, which is one of the unpacked `folders`."""
    assert recipe.xtensa is not None
    tools = _tools_folder(name, recipe.xtensa, folders)
    paths = {label: f"{tools}/{path}".removesuffix("/.") for label, path in recipe.paths.items()}
    return recipe.model_copy(update={"paths": paths})


def register(name: str, recipe: Recipe, prefix: Path, registry: Path) -> Tools:
    """Done at every use, since the params hold absolute paths and the store may have moved."""
    xtensa = recipe.xtensa
    assert xtensa and xtensa.core
    if re.search(r"\s", str(prefix)):
        raise EnvironmentFailure(
            f"Cannot install {name} in {prefix.parent}: a params file cannot quote a space.",
            "Set CROSSPROOF_HOME to a folder with no space in its path.",
        )
    found = {str(path.relative_to(prefix)) for path in prefix.glob(f"*/{FOLDER}")}
    tools = prefix / _tools_folder(name, xtensa, found)
    core = _core_folder(name, xtensa.core, prefix)
    _check_releases(name, tools.parent.name, core.parent.name)
    original = core / "config" / f"{xtensa.core}-params"
    places = {"install-prefix": tools, "xtensa-tools": tools / "Tools", "config-prefix": core}
    _write(registry / original.name, relocated(original, places))
    licence = core / "misc" / "license.dat"
    if licence.is_file():
        return Tools(tools, registry, xtensa.core, licence)
    if not (setting(*LICENCE_VARIABLES) or recipe.env.keys() & LICENCE_VARIABLES):
        raise EnvironmentFailure(
            f"{name}: the core's archive has no misc/license.dat.",
            f"Set {LICENCE} to your licence file, or to PORT@SERVER.",
        )
    return Tools(tools, registry, xtensa.core)


def relocated(params: Path, places: dict[str, Path]) -> bytes:
    """Replace the old value of each key in `places`, wherever in the file it appears."""
    text = params.read_bytes()
    moves: dict[bytes, bytes] = {}
    for key, place in places.items():
        line = re.search(rb"^[ \t]*%b[ \t]*=[ \t]*(\S*[^\s/])" % key.encode(), text, re.MULTILINE)
        if line is None:
            raise EnvironmentFailure(
                f"{params.name} has no {key}.", "Use the core's archive as Cadence built it."
            )
        moves.setdefault(line[1], os.fsencode(place))
    # One pass, longest first: one old path often begins another, and may begin a new one.
    olds = b"|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
    return re.sub(rb"(?:%b)(?![\w.-])" % olds, lambda old: moves[old[0]], text)


def _write(params: Path, content: bytes) -> None:
    if not (params.is_file() and params.read_bytes() == content):
        with replacing(params) as file:
            file.write(content)
    default = params.with_name("default-params")
    if not default.is_symlink():
        default.symlink_to(params.name)


def _tools_folder(name: str, xtensa: Xtensa, folders: set[str]) -> str:
    releases = sorted(each.split("/")[0] for each in folders if each.split("/")[1:] == [FOLDER])
    wanted = [release for release in releases if xtensa.release in (None, release)]
    if len(wanted) != 1:
        raise EnvironmentFailure(
            f"{name} needs the tools of {xtensa.release or 'one release'}, and its sources hold "
            f"{', '.join(releases) or 'none'}.",
            _NAMES_REMEDY,
        )
    return f"{wanted[0]}/{FOLDER}"


def _core_folder(name: str, core: str, prefix: Path) -> Path:
    configs = prefix.glob("*/*/config")
    cores = sorted(
        each.parent for each in configs if (each / f"{each.parent.name}-params").is_file()
    )
    wanted = [folder for folder in cores if folder.name == core]
    if len(wanted) != 1:
        held = ", ".join(str(folder.relative_to(prefix)) for folder in cores)
        raise EnvironmentFailure(
            f"{name} needs one core called {core}, and its sources hold {held or 'none'}.",
            _NAMES_REMEDY,
        )
    return wanted[0]


def _check_releases(name: str, tools: str, core: str) -> None:
    ours, theirs = (_CLANG_MAJORS.get(release.split("-")[0]) for release in (tools, core))
    if ours and theirs and ours != theirs:
        raise EnvironmentFailure(
            f"{name}: the tools are {tools}, with clang {ours}, "
            f"but the core was built for {core}, with clang {theirs}.",
            "Use tools of the core's series, or have the core built again for these.",
        )
