"""Unpacked downloads seen as one prefix, without trusting the links in them."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.store.installation import Package
from crossproof.store.receipt import files_under

_MOST_LINKS = 40


@dataclass(frozen=True)
class UnpackedPackage:
    """One download, unpacked into a folder of its own."""

    folder: Path
    package: Package | None
    is_system_root: bool = True
    """Whether it was made to be unpacked at `/`, so that an absolute link stays inside it."""


class Tree:
    """Packages laid over one another, the later winning. Paths start from the prefix, ""."""

    def __init__(self, unpacked: Iterable[UnpackedPackage]) -> None:
        owners = {path: each for each in unpacked for path in files_under(each.folder)}
        self.folders = folders_of(owners)
        # A folder wins over a link of the same name, so nothing is ever written through a link.
        self.files = {path: each for path, each in owners.items() if path not in self.folders}

    def on_disk(self, path: str) -> Path:
        return self.files[path].folder / path

    def is_link(self, path: str) -> bool:
        return path in self.files and self.on_disk(path).is_symlink()

    def resolve(self, path: str) -> str | None:
        """Follow links as if the prefix were `/`. None if they lead to nothing."""
        here, pending, followed = "", path.split("/")[::-1], 0
        while pending:
            part = pending.pop()
            if part == "..":
                if not here:
                    raise self._escape(path)
                here = posixpath.dirname(here)
            elif part not in ("", "."):
                here = posixpath.join(here, part)
                if self.is_link(here):
                    if (followed := followed + 1) > _MOST_LINKS:
                        return None
                    target = str(self.on_disk(here).readlink())
                    if target.startswith("/") and not self.files[here].is_system_root:
                        raise self._escape(here)
                    here = "" if target.startswith("/") else posixpath.dirname(here)
                    pending += target.split("/")[::-1]
        return here if here in self.files or here in self.folders else None

    def _escape(self, link: str) -> EnvironmentFailure:
        package = self.files[link].package
        return EnvironmentFailure(
            f"The link {link}{f' in {package.name}' if package else ''} leads out of the prefix.",
            "If you trust the download, list that link under the recipe's trim.drop.",
        )


def parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def folders_of(files: Iterable[str]) -> set[str]:
    return {"", *(folder for path in files for folder in parents(path))}
