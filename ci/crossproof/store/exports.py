"""The environment in which a shell, or a later step of a CI job, can use some toolchains."""

import os
import re
import secrets
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.execute.local import BASE_ENVIRONMENT
from crossproof.store.installation import Installation

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Exports:
    variables: dict[str, str]
    folders: list[str]
    """To go in front of PATH."""

    @property
    def for_shell(self) -> str:
        lines = [f"export {name}={shlex.quote(value)}" for name, value in self.variables.items()]
        if self.folders:
            lines.append(f'export PATH={shlex.quote(os.pathsep.join(self.folders))}:"$PATH"')
        return "".join(f"{line}\n" for line in lines)

    @property
    def for_github_env(self) -> str:
        end = f"END_{secrets.token_hex(16)}"  # No value can hold it, and so set another variable.
        return "".join(
            f"{name}<<{end}\n{value}\n{end}\n" if {"\n", "\r"} & set(value) else f"{name}={value}\n"
            for name, value in self.variables.items()
        )

    @property
    def for_github_path(self) -> str:
        """GitHub puts each line in front of those before it."""
        return "".join(f"{folder}\n" for folder in reversed(self.folders))


def exports_of(installations: Iterable[Installation]) -> Exports:
    variables: dict[str, str] = {}
    owners: dict[str, str] = {}
    folders: list[str] = []
    for tool in installations:
        own = {_path_variable(tool.name, label): path for label, path in tool.paths.items()}
        own |= tool.env
        folders += own.pop("PATH", "").split(os.pathsep)
        folders += [str(path.parent) for path in map(Path, tool.paths.values()) if _runs(path)]
        for name, value in own.items():
            if not _VARIABLE.fullmatch(name):
                raise UsageError(f"{tool.name} sets {name!r}.", "A shell has no such variable.")
            if variables.setdefault(name, value) != value:
                raise UsageError(
                    f"{owners[name]} and {tool.name} need different values of {name}.",
                    "Export them one at a time.",
                )
            owners[name] = tool.name
    standard = ("", *BASE_ENVIRONMENT["PATH"].split(os.pathsep))
    return Exports(variables, [each for each in dict.fromkeys(folders) if each not in standard])


def _path_variable(recipe: str, label: str) -> str:
    return re.sub(r"\W", "_", f"CROSSPROOF_{recipe}_{label}").upper()


def _runs(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)
