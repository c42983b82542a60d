"""Builds an install out of sight, checks it, and then renames it into place."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.schema import format_size
from crossproof.base.templates import expand_all
from crossproof.config.recipe import (
    AptSource,
    ArchiveSource,
    CondaSource,
    PypiSource,
    Recipe,
    Source,
)
from crossproof.execute.step import Limits, Step
from crossproof.store import access, archives, frozen, pypi
from crossproof.store.apt import source as apt_source
from crossproof.store.context import Context
from crossproof.store.installation import environment
from crossproof.store.layout import lay_out
from crossproof.store.locks import lock_if_free, locked
from crossproof.store.receipt import Receipt, read_receipt, write_receipt
from crossproof.store.tree import Tree, UnpackedPackage
from crossproof.store.xtensa import registry

_CHECK_LIMITS = Limits(seconds=120)
_CHECK_REMEDY = (
    "Check that the recipe keeps all that this command needs, and that its "
    "sources are built for this machine's distribution and release."
)
_LICENCE_REMEDY = (
    "Check that the licence is current and covers this core, and that this machine has the "
    "libraries that the tools load."
)


def install(name: str, recipe: Recipe, root: Path, context: Context) -> Receipt:
    if recipe.isolate and (separators := set(":;") & set(str(root))):
        raise EnvironmentFailure(
            f"Cannot install {name} in {root.parent}: "
            f"a library search path cannot hold '{min(separators)}'.",
            "Set CROSSPROOF_HOME to a folder with no ':' or ';' in its path.",
        )
    staging = context.folder / ".staging"
    if recipe.is_licensed:
        context.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    staging.mkdir(parents=True, exist_ok=True)
    _sweep(staging, context)
    with locked(root.name, context, f"Waiting for another install of {name}"):
        if receipt := read_receipt(root):
            return receipt
        # A new name each time: the children of a killed install may still be writing to theirs.
        work = Path(tempfile.mkdtemp(prefix=f"{root.name}@", dir=staging))
        try:
            if root.exists():
                context.progress.note(f"{name} is damaged; installing it again")
            receipt = _build(name, recipe, work, context)
            if root.exists():
                root.rename(work / "damaged")
            (work / "root").rename(root)
        finally:
            shutil.rmtree(work, ignore_errors=True)
    _sweep(staging, context)  # Again, in case the install that we waited for was killed.
    context.progress.note(f"Installed {name} ({format_size(sum(receipt.sizes.values()))})")
    return receipt


def uninstall(root: Path, context: Context) -> None:
    """The folder goes all at once, so that no other run sees half of it."""
    staging = context.folder / ".staging"
    staging.mkdir(exist_ok=True)
    with locked(root.name, context, f"Waiting for an install of {root.name}"):
        if root.exists():
            root.rename(tempfile.mkdtemp(prefix=f"{root.name}@", dir=staging))
    _sweep(staging, context)


def _sweep(staging: Path, context: Context) -> None:
    """Remove what killed installs left. A live one holds the lock that its folder names."""
    for work in staging.glob("?*@*"):
        with lock_if_free(work.name.partition("@")[0], context) as abandoned:
            if abandoned:
                shutil.rmtree(work, ignore_errors=True)


def _build(name: str, recipe: Recipe, work: Path, context: Context) -> Receipt:
    root = work / "root"
    if pinned := recipe.frozen_here:
        thawed = frozen.thaw(name, recipe, pinned, root, context)
        paths, packages = thawed.paths, list(thawed.packages)
    else:
        paths, packages = lay_out(name, *_unpack_sources(name, recipe, work, context), root)
    absolute = {label: str(root / path) for label, path in paths.items()}
    env = environment(recipe, absolute)
    if recipe.xtensa:
        env = registry.register(name, recipe, root / "prefix", work / "registry").env | env
    run_checks(name, recipe, absolute, env, work / "checks", context)
    return write_receipt(root, paths, packages, context.pause)


def _unpack_sources(name: str, recipe: Recipe, work: Path, context: Context) -> tuple[Recipe, Tree]:
    if len(recipe.archives) < len(recipe.sources):  # An archive may be on this machine.
        access.require_network(f"{name} is not installed. Fetching it")
    unpacked: list[UnpackedPackage] = []
    for index, source in enumerate(recipe.sources):
        unpacked += _fetch(name, source, work / f"source-{index}", context)
    tree = Tree(unpacked)
    if recipe.xtensa:
        recipe = registry.with_paths_in_prefix(name, recipe, tree.folders)
    return recipe, tree


def _fetch(name: str, source: Source, work: Path, context: Context) -> list[UnpackedPackage]:
    """A source downloads, verifies and unpacks into `work`. The rest is common to all."""
    work.mkdir()
    match source:
        case AptSource():
            return apt_source.fetch(name, source, work, context)
        case CondaSource():
            from crossproof.store import conda  # Slow to import.

            return conda.fetch(name, source, work, context)
        case ArchiveSource():
            return archives.fetch(name, source, work, context)
        case PypiSource():
            return pypi.fetch(name, source, work, context)


def run_checks(
    name: str,
    recipe: Recipe,
    paths: Mapping[str, str],
    env: Mapping[str, str],
    scratch: Path,
    context: Context,
) -> None:
    scratch.mkdir()
    for check in recipe.checks:
        for file, text in check.files.items():
            (scratch / file).write_text(text, encoding="utf-8")
        step = Step(expand_all(check.run, paths), scratch, env, limits=_CHECK_LIMITS)
        outcome = context.executor.run(step)
        if not outcome.ok:
            raise EnvironmentFailure(
                f"{name} was fetched, but fails its check:\n{outcome.transcript.rstrip()}",
                _LICENCE_REMEDY if recipe.xtensa else _CHECK_REMEDY,
            )
