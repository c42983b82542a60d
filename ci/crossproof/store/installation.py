"""What the store hands to the other stages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from crossproof.base.schema import Schema, Sha256
from crossproof.base.templates import expand
from crossproof.config.recipe import Recipe


class Package(Schema):
    """A download that gave files to an installation."""

    name: str
    version: str
    sha256: Sha256


@dataclass(frozen=True)
class Installation:
    name: str
    root: Path
    """Holds everything in `paths`. It does not exist if the recipe has no sources."""
    paths: Mapping[str, str]
    """Absolute. A program here runs from any folder, with an empty environment."""
    env: Mapping[str, str]
    packages: tuple[Package, ...]
    digest: str
    """Identifies the installed files, wherever the store is. Empty for tools used in place."""


def path_variables(tools: Iterable[Installation]) -> dict[str, str]:
    """What `${RECIPE.PATH}` stands for."""
    return {f"{tool.name}.{name}": path for tool in tools for name, path in tool.paths.items()}


def environment(recipe: Recipe, paths: Mapping[str, str]) -> dict[str, str]:
    return {variable: expand(value, paths) for variable, value in recipe.env.items()}
