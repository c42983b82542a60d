"""Fills an install's folder: `prefix/`, and `bin/` and `lib/` that make its programs run."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure, UsageError
from crossproof.base.templates import expand_all
from crossproof.config.recipe import Recipe
from crossproof.store.installation import Package
from crossproof.store.tree import Tree, folders_of
from crossproof.store.trim import KeptFiles, matching, select

_ROOT = "\0"  # Stands for the install's folder until a word is quoted. No argument can hold it.
_LIBRARY_NAME = re.compile(r"\.so(\.\d+)*$")

# The program's own folder leads PATH because GCC looks there for the assembler and the linker.
_WRAPPER = """\
#!/bin/sh
self=$0
[ -L "$self" ] && self=$(readlink -f -- "$self")
case $self in /*) ;; *) self=$PWD/$self ;; esac
case $self in */bin/{name}) root=${{self%/bin/*}} ;; *) root=${{self%/*}}/.. ;; esac
export LD_LIBRARY_PATH="$root/lib" PATH={folder}"${{PATH:+:$PATH}}"
exec {command} "$@"
"""


def lay_out(
    name: str, recipe: Recipe, tree: Tree, root: Path
) -> tuple[dict[str, str], list[Package]]:
    """Returns the recipe's paths relative to `root`, and the packages that gave any file."""
    kept = select(name, tree, recipe.trim, with_libraries=recipe.isolate)
    _move_files(tree, kept, root / "prefix")
    paths = _find_paths(name, recipe, kept)
    if recipe.isolate:
        # A folder of their own, since the prefix may hold a glibc that no program must load.
        for library, file in kept.libraries.items():
            _link(root / "lib" / library, root / "prefix" / file)
        paths |= _wrap_programs(name, recipe, paths, root)
    owners = {tree.files[path].package for path in (*kept.files, *kept.links)}
    return paths, sorted(filter(None, owners), key=lambda package: (package.name, package.sha256))


def _move_files(tree: Tree, kept: KeptFiles, prefix: Path) -> None:
    for folder in sorted(folders_of(kept.files)):
        (prefix / folder).mkdir(parents=True)
    for path in kept.files:
        file = tree.on_disk(path).rename(prefix / path)
        file.chmod(0o755 if file.stat().st_mode & 0o100 else 0o644)
    for path, target in kept.links.items():
        _link(prefix / path, prefix / target)


def _link(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(os.path.relpath(target, link.parent))


def _find_paths(name: str, recipe: Recipe, kept: KeptFiles) -> dict[str, str]:
    present = kept.files | kept.links.keys()
    present |= folders_of(present)
    paths = {}
    for label, pattern in recipe.paths.items():
        hits = [""] if pattern == "." else sorted(matching([pattern], present))
        # A link beside its target, like `12` beside `12.2.0`, is not a second match.
        if len({kept.links.get(hit, hit) for hit in hits}) != 1:
            raise EnvironmentFailure(
                f"{name}: the path '{label}', {pattern}, matches {', '.join(hits) or 'nothing'}.",
                "Change the recipe's paths or trim so that it matches one file or folder.",
            )
        paths[label] = f"prefix/{hits[0]}".rstrip("/")
    return paths


def _wrap_programs(
    name: str, recipe: Recipe, paths: Mapping[str, str], root: Path
) -> dict[str, str]:
    variables = {label: f"{_ROOT}/{path}" for label, path in paths.items()}
    wrappers = {}
    for label, path in paths.items():
        if not _is_program(root / path):
            continue
        # The program keeps its name, from which CMake and others guess those of its siblings.
        wrapper = root / "bin" / posixpath.basename(path)
        script = _WRAPPER.format(
            name=shlex.quote(wrapper.name),
            folder=_shell_words([posixpath.dirname(variables[label])]),
            command=_shell_words(
                [variables[label], *expand_all(recipe.arguments.get(label, ()), variables)]
            ),
        )
        if wrapper.exists() and wrapper.read_text(encoding="utf-8") != script:
            raise UsageError(
                f"{name}: two different programs in 'paths' are called {wrapper.name}.",
                "Give one of them a recipe of its own.",
            )
        wrapper.parent.mkdir(exist_ok=True)
        wrapper.write_text(script, encoding="utf-8")
        wrapper.chmod(0o755)
        wrappers[label] = f"bin/{wrapper.name}"
    return wrappers


def _is_program(file: Path) -> bool:
    executable = file.is_file() and bool(file.stat().st_mode & 0o100)
    return executable and not _LIBRARY_NAME.search(file.name)


def _shell_words(words: Iterable[str]) -> str:
    return " ".join(
        '"$root"'.join(part and shlex.quote(part) for part in word.split(_ROOT)) or "''"
        for word in words
    )
