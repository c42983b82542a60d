"""Finds targets, recipes and runners by name: the project's own first, then the shipped ones."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.base.files import shown
from crossproof.base.locations import data_root
from crossproof.base.schema import NAME, Many, Schema
from crossproof.config.engines import with_engine
from crossproof.config.inheritance import anchor, merge
from crossproof.config.recipe import Recipe
from crossproof.config.runner import Runner
from crossproof.config.target import Target
from crossproof.config.validation import place_of, validate
from crossproof.config.yaml_file import Table, read_yaml

S = TypeVar("S", bound=Schema)
_Tally = Iterator[int]

MAX_ANCESTORS = 64

_SUFFIXES = (".yaml", ".yml")
_NOT_INHERITED = ("aliases", "left_out", "frozen")
_BUILD_PATHS = frozenset({"sources", "include_dirs", "linker_script"})
_RUNNER_PATHS = _BUILD_PATHS | {"folder"}
_RECIPE_PATHS = frozenset({"from"})


class Matrix(Schema):
    """The schema of `targets/matrix.yaml`."""

    default: Many[str]
    host: str
    """The target that references are built for."""


@dataclass(frozen=True)
class _Kind(Generic[S]):
    noun: str
    schema: type[S]
    pattern: str
    """Where the shipped ones are. The `*` is the name."""
    path_keys: frozenset[str]


class Shelf(Generic[S]):
    """Every definition of one kind."""

    def __init__(self, kind: _Kind[S], declared: Table, project_root: Path) -> None:
        self._kind = kind
        self._declared = declared
        self._project_root = project_root
        self._loaded: dict[str, tuple[S, Table]] = {}
        for name, place in declared.places.items():
            if not NAME.fullmatch(name):
                raise UsageError(
                    f"{place}: '{name}' cannot name a {kind.noun}.",
                    "Use letters, digits, '_', '-' and '.'.",
                )
            # Names ignore case, so this one would seem to apply where it does not.
            if (twin := _in_any_case(name, [*self._shipped, *declared])) != name:
                raise UsageError(
                    f"{place}: '{name}' differs from the {kind.noun} '{twin}' only in case.",
                    f"Write '{twin}' to adjust that one, or choose another name.",
                )

    @cached_property
    def _shipped(self) -> dict[str, Path]:
        root = data_root()
        paths = sorted(root.glob(self._kind.pattern))
        return {path.relative_to(root).parts[1].removesuffix(".yaml"): path for path in paths}

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._declared, *self._shipped]))

    def is_declared(self, name: str) -> bool:
        """Whether the project defines it."""
        return name in self._declared

    def is_as_shipped(self, name: str) -> bool:
        """Whether the project changes neither it nor any that it may extend."""
        return name not in self._declared and self._shipped.keys().isdisjoint(self._declared)

    def canonical(self, given: str, place: str = "") -> str:
        """The name that `given` means, in any case or as an alias."""
        if given in self._declared or given in self._shipped:
            return given
        if name := _in_any_case(given, self.names):
            return name
        for name in self.names:
            if given.lower() in map(str.lower, getattr(self[name], "aliases", ())):
                return name
        raise self._unknown(given, place)

    def __getitem__(self, name: str) -> S:
        if name not in self._loaded:
            place = self._declared.places.get(name, f"{self._kind.noun} {name}")
            data = self._named(name, "", shipped_only=False, ancestors=itertools.count(1))
            if self._kind.schema is Runner:
                data = with_engine(data, self._kind.path_keys)
            self._loaded[name] = validate(self._kind.schema, data, place), data
        return self._loaded[name][0]

    def place(self, name: str, *location: str | int) -> str:
        """The `file:line` of a key of a definition that has been loaded."""
        return place_of(self._loaded[name][1], location, f"{self._kind.noun} {name}")

    def _unknown(self, given: str, place: str) -> UsageError:
        problem = f"{place}: unknown" if place else "Unknown"
        remedy = choices_remedy(given, self.names)
        return UsageError(f"{problem} {self._kind.noun} '{given}'.", remedy)

    def _named(self, name: str, place: str, *, shipped_only: bool, ancestors: _Tally) -> Table:
        if name in self._declared and not shipped_only:
            entry, place = self._declared[name], self._declared.places[name]
            if isinstance(entry, Table):
                return self._flattened(entry, self._project_root, name, ancestors)
            if not isinstance(entry, str):
                raise UsageError(
                    f"{place}: '{name}' is not a definition.",
                    "Give a mapping, or the path of a file or folder that has one.",
                )
            return self._from_path(self._file(self._project_root, entry, place), name, ancestors)
        if name not in self._shipped:
            raise self._unknown(name, place)
        return self._from_path(self._shipped[name], name, ancestors)

    def _file(self, folder: Path, written: str, place: str) -> Path:
        path, noun = folder / written.replace("\\", "/"), self._kind.noun
        choices = [path / f"{noun}{end}" for end in _SUFFIXES] if os.path.isdir(path) else [path]  # noqa: PTH112
        found = [each for each in choices if os.path.exists(each)]  # noqa: PTH110 - as in plan/paths.py
        if len(found) > 1:
            raise UsageError(
                f"{place}: both {' and '.join(map(shown, found))} exist.", "Remove one."
            )
        if not found:
            raise UsageError(
                f"{place}: the {noun} {shown(choices[0])} does not exist.",
                "Check the path. It is relative to the file that it is written in.",
            )
        # Without `..`, all that extend one file spell its paths alike, and so share its objects.
        plain = Path(os.path.normpath(found[0]))
        return plain if plain.resolve() == found[0].resolve() else found[0]

    def _from_path(self, path: Path, name: str, ancestors: _Tally) -> Table:
        if not (written := read_yaml(path)):
            raise UsageError(f"{shown(path)} is empty.", f"It should define a {self._kind.noun}.")
        return self._flattened(written, path.parent, name, ancestors)

    def _flattened(self, written: Table, folder: Path, name: str, ancestors: _Tally) -> Table:
        own: Table = anchor(written, folder, self._kind.path_keys)
        if "extends" not in own:
            return merge(Table(), own)
        parents, place = own.pop("extends"), own.places["extends"]
        base = Table()
        for parent in parents if isinstance(parents, list) else [parents]:
            base = merge(base, self._parent(parent, place, folder, name, ancestors))
        return merge(base, own)

    def _parent(
        self, parent: object, place: str, folder: Path, name: str, ancestors: _Tally
    ) -> Table:
        remedy = f"Name another {self._kind.noun} or a .yaml file, or list a few."
        if not isinstance(parent, str):
            raise UsageError(f"{place}: `extends` is not a name.", remedy)
        if next(ancestors) > MAX_ANCESTORS:
            problem = f"leads round in a circle, or to more than {MAX_ANCESTORS} definitions"
            raise UsageError(f"{place}: `extends` {problem}.", remedy)
        if parent.lower().endswith(_SUFFIXES):
            return self._from_path(self._file(folder, parent, place), name, ancestors)
        parent = _in_any_case(parent, self.names) or parent
        # A definition that extends its own name adjusts the shipped one.
        base = self._named(parent, place, shipped_only=parent == name, ancestors=ancestors)
        for key in _NOT_INHERITED if parent != name else ():
            base.pop(key, None)
        return base


def _in_any_case(given: str, names: list[str]) -> str | None:
    return next((name for name in names if name.lower() == given.lower()), None)


class Catalog:
    def __init__(
        self, define: Table | None = None, project_root: Path = Path(), config: Path | None = None
    ) -> None:
        """`define` is that section of the file `config`, already validated."""
        self._config = config

        def shelf(kind: _Kind[S]) -> Shelf[S]:
            return Shelf(kind, (define or Table()).get(f"{kind.noun}s", Table()), project_root)

        self.targets = shelf(_Kind("target", Target, "targets/*/target.yaml", _BUILD_PATHS))
        self.runners = shelf(_Kind("runner", Runner, "runners/*/runner.yaml", _RUNNER_PATHS))
        self.recipes = shelf(_Kind("toolchain", Recipe, "toolchains/*.yaml", _RECIPE_PATHS))

    def owner_of(self, recipe: str) -> Path:
        """The config that defines it, or else the copy of crossproof that ships it."""
        return self._config if self._config and self.recipes.is_declared(recipe) else data_root()

    @cached_property
    def matrix(self) -> Matrix:
        path = data_root() / "targets" / "matrix.yaml"
        return validate(Matrix, read_yaml(path), shown(path))
