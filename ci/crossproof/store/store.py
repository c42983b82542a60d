"""Finds a recipe's install, and has it made if there is none."""

import hashlib
import json
import re
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure, UsageError
from crossproof.base.progress import Progress
from crossproof.config.recipe import Pinned, PypiSource, Recipe
from crossproof.execute.step import Executor
from crossproof.store import archives, availability
from crossproof.store.context import Context
from crossproof.store.installation import Installation, environment
from crossproof.store.locks import locked
from crossproof.store.receipt import Receipt, read_receipt
from crossproof.store.system import System
from crossproof.store.users import record_use
from crossproof.store.xtensa import in_place, registry
from crossproof.store.xtensa.tools import Tools

OPEN_FOLDER, LICENSED_FOLDER = "toolchains", "licensed"
"""Apart, because a fork's pull request can restore whatever CI has cached."""
LISTS_FOLDER = "package-lists"

_SHAPING_FIELDS = {"sources", "trim", "paths", "isolate", "arguments", "xtensa"}
# An archive is its hash, wherever it came from.
_NOT_SHAPING = {"sources": {"__all__": {"locations", "max_unpacked"}}}


@dataclass(frozen=True)
class InstallFolder:
    """An install's folder, which no recipe may want any longer."""

    name: str
    root: Path
    size: int | None
    """None if it is damaged."""

    @property
    def is_licensed(self) -> bool:
        return self.root.parents[1].name == LICENSED_FOLDER


class Store:
    """The installed toolchains. Safe to share between threads, and its folder between processes."""

    def __init__(
        self, home: Path, executor: Executor, progress: Progress, system: System | None = None
    ) -> None:
        """`system` is where `executor` runs its steps, if not on this machine."""
        system = system or System.of_this_machine()
        self._home = home.absolute()
        folder = self._home / OPEN_FOLDER / _folder_name(system.name)
        lists = self._home / LISTS_FOLDER / folder.name
        self._context = Context(folder, lists, executor, progress, time.time(), system)
        self.ensured: dict[str, str] = {}
        """The digest of each recipe that has been asked for. Empty if it could not be had."""

    def ensure(self, name: str, recipe: Recipe, user: Path | None = None) -> Installation:
        """Install the recipe for `user` if need be. Once it is installed this needs no network."""
        self.ensured[name] = ""
        installation = self._ensure(name, recipe)
        if user and recipe.sources and installation.digest:
            record_use(installation.root, user)
        self.ensured[name] = installation.digest
        return installation

    def _ensure(self, name: str, recipe: Recipe) -> Installation:
        if tools := in_place.find(recipe):
            return _used_in_place(name, recipe, tools)
        if recipe.xtensa and not recipe.sources:
            raise EnvironmentFailure(
                f"There are no licensed tools: {availability.obstacle(name, recipe)}.",
                f"Set the core and archives of {name} in crossproof.yaml, as "
                "`crossproof docs licensed` shows, and give `replay` that file with --config. "
                "Or use --toolchain open.",
            )
        wanted, recipe = recipe, self._within_reach(name, recipe)
        root = self._root(name, recipe)
        if not recipe.sources:
            return Installation(name, root, {}, environment(recipe, {}), (), _key(recipe))
        if recipe is not wanted and wanted.frozen_here:
            why = archives.obstacle(wanted.frozen_here)
            self._context.progress.note(f"{name} is not the frozen copy, because {why}")
        try:
            return self._installed(name, recipe, root)
        except OSError as error:
            raise EnvironmentFailure(
                f"Cannot install {name} in {root.parent}: {error.strerror or error}.",
                "Check the folder's free space and permissions, or set CROSSPROOF_HOME to another.",
            ) from error

    def find(self, name: str, recipe: Recipe) -> Installation | None:
        """What `ensure` would return, unless it would have to fetch."""
        needs_nothing = not (recipe.sources or recipe.xtensa) or in_place.find(recipe)
        if needs_nothing or read_receipt(self.root_of(name, recipe)):
            return self.ensure(name, recipe)
        return None

    def check(self, tool: Installation, recipe: Recipe) -> None:
        """Run the recipe's checks again. Raises EnvironmentFailure at the first that fails."""
        from crossproof.store.install import run_checks

        with tempfile.TemporaryDirectory(prefix="crossproof-check-") as folder:
            scratch = Path(folder) / "checks"
            run_checks(tool.name, recipe, tool.paths, tool.env, scratch, self._context)

    def root_of(self, name: str, recipe: Recipe) -> Path:
        """Where the recipe is or would be installed."""
        return self._root(name, self._within_reach(name, recipe))

    def contents(self) -> list[InstallFolder]:
        return [InstallFolder(r.name.rpartition("-")[0], r, _size(r)) for r in self.roots()]

    def roots(self) -> list[Path]:
        """What is installed for this machine's platform."""
        platform_name = self._context.folder.name
        return [
            root
            for top in (OPEN_FOLDER, LICENSED_FOLDER)
            for root in sorted((self._home / top / platform_name).glob("[!.]*-" + "[0-9a-f]" * 12))
        ]

    def remove(self, stored: InstallFolder) -> None:
        from crossproof.store.install import uninstall

        uninstall(stored.root, self._context_of(stored.root))

    def push(self, name: str, recipe: Recipe) -> Pinned:
        """Upload the install to the private store, and return what `frozen` should say."""
        from crossproof.store import frozen

        installation = self.ensure(name, recipe)
        root = installation.root
        if not (installation.digest and (receipt := read_receipt(root))):
            raise UsageError(
                f"{name} has no installed files, so there is nothing to push.",
                "Only a toolchain that was fetched from `sources` can be frozen.",
            )
        return frozen.push(root, receipt, self._context_of(root))

    def _installed(self, name: str, recipe: Recipe, root: Path) -> Installation:
        receipt = read_receipt(root) or self._install(name, recipe, root)
        paths = {label: str(root / path) for label, path in receipt.paths.items()}
        env = environment(recipe, paths)
        if recipe.xtensa:
            with locked(root.name, self._context_of(root)):
                env = registry.register(name, recipe, root / "prefix", root / "registry").env | env
        return Installation(name, root, paths, env, receipt.packages, receipt.digest)

    def _install(self, name: str, recipe: Recipe, root: Path) -> Receipt:
        from crossproof.store.install import install  # Slow to import, and seldom needed.

        return install(name, recipe, root, self._context_of(root))

    def _within_reach(self, name: str, recipe: Recipe) -> Recipe:
        """A fork's pull request cannot read the private store, so it takes the sources."""
        pinned = recipe.frozen_here
        if pinned and archives.obstacle(pinned) and not self._root(name, recipe).exists():
            return recipe.model_copy(update={"frozen": {}})
        return recipe

    def _root(self, name: str, recipe: Recipe) -> Path:
        top = LICENSED_FOLDER if recipe.is_licensed else OPEN_FOLDER
        folder = self._home / top / self._context.folder.name
        return folder / f"{_folder_name(name)}-{_key(recipe)[:12]}"

    def _context_of(self, root: Path) -> Context:
        return replace(self._context, folder=root.parent)


def _used_in_place(name: str, recipe: Recipe, tools: Tools) -> Installation:
    paths = {label: str(tools.folder / path) for label, path in recipe.paths.items()}
    # These files can change at any time, and an empty digest keeps their work out of the cache.
    return Installation(name, tools.folder, paths, tools.env | environment(recipe, paths), (), "")


def _size(root: Path) -> int | None:
    try:
        receipt = read_receipt(root)
    except EnvironmentFailure:
        return None
    return sum(receipt.sizes.values()) if receipt else None


def _key(recipe: Recipe) -> str:
    # Defaults are left out so that a field added in a later release does not orphan every install.
    shape = recipe.model_dump(
        mode="json", include=_SHAPING_FIELDS, exclude=_NOT_SHAPING, exclude_defaults=True
    )
    for source in recipe.sources:
        if isinstance(source, PypiSource) and source.python:
            shape |= {"python": source.python}
    if recipe.frozen_here:
        shape |= {"frozen": recipe.frozen_here.sha256}
    return hashlib.sha256(json.dumps(shape, sort_keys=True).encode()).hexdigest()


def _folder_name(name: str) -> str:
    return re.sub(r"^\.|[^A-Za-z0-9._+-]", "_", name)
