"""Chooses the files of a prefix that are worth keeping."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wcmatch import glob

from crossproof.base.errors import EnvironmentFailure
from crossproof.config.recipe import Trim
from crossproof.store.tree import Tree, folders_of, parents

GLOB_FLAGS = glob.BRACE | glob.GLOBSTAR | glob.DOTGLOB
# These must match the host's dynamic loader, so they always come from the host.
_GLIBC = re.compile(r"(ld-linux.*|ld64|lib(anl|c|dl|m|mvec|pthread|resolv|rt|util))\.so\.\d+")


@dataclass(frozen=True)
class KeptFiles:
    files: set[str]
    links: dict[str, str]
    """Each leads straight to a kept file or folder."""
    libraries: dict[str, str]
    """The files that kept programs load, by the name that they ask for."""


def matching(patterns: Sequence[str], paths: Iterable[str]) -> set[str]:
    return set(glob.globfilter(list(paths), patterns, flags=GLOB_FLAGS))


def select(name: str, tree: Tree, trim: Trim, *, with_libraries: bool) -> KeptFiles:
    dropped = _covered(trim.drop, tree)
    wanted = _covered(trim.keep, tree) - dropped
    targets = {path: tree.resolve(path) for path in sorted(wanted)}
    files = {end for end in targets.values() if end and end in tree.files} - dropped
    libraries = _libraries(name, tree, files, dropped) if with_libraries else {}
    files.update(libraries.values())
    # A folder that holds nothing but links to kept files is worth a link too.
    present = files | folders_of([*files, *(path for path in targets if targets[path] in files)])
    links = {
        path: end
        for path, end in targets.items()
        if end is not None and end != path and end in present
    }
    return KeptFiles(files, links, libraries)


def _covered(patterns: Sequence[str], tree: Tree) -> set[str]:
    hits = matching(patterns, [*tree.files, *tree.folders])
    return {path for path in tree.files if path in hits or not hits.isdisjoint(parents(path))}


def _libraries(name: str, tree: Tree, files: set[str], dropped: set[str]) -> dict[str, str]:
    # Of several with one name the shallowest wins: deeper ones are variants for special uses.
    deepest_first = sorted(tree.files.keys() - dropped, key=lambda path: (-path.count("/"), path))
    by_name = {posixpath.basename(path): path for path in deepest_first}
    found: dict[str, str] = {}
    pending = sorted(files)
    while pending:
        user = pending.pop()
        for library in _needed(tree.on_disk(user)):
            if library in found or _GLIBC.fullmatch(library):
                continue
            file = tree.resolve(by_name[library]) if library in by_name else None
            if file is None or file not in tree.files:
                raise EnvironmentFailure(
                    f"{name}: {user} needs {library}, which none of the recipe's sources gave.",
                    "Add the library to the sources, or list the program under trim.drop. "
                    "With 'isolate: false' it loads this machine's libraries instead.",
                )
            found[library] = file
            pending.append(file)
    return found


def _needed(file: Path) -> list[str]:
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    with file.open("rb") as stream:
        if stream.read(4) != b"\x7fELF":
            return []
        try:
            return [
                tag.needed  # type: ignore[attr-defined]
                for segment in ELFFile(stream).iter_segments()
                if isinstance(segment, DynamicSegment)
                for tag in segment.iter_tags("DT_NEEDED")
            ]
        except ELFError:
            return []  # Nothing could load it either.
