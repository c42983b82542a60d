"""Naming and listing files, and writing one so that a reader never sees half of it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import BinaryIO

_PARTIAL = re.compile(r"\.(.+)\.[0-9a-f]{16}\.partial")
_NAME_CHARACTERS = 50


def shown(path: Path) -> str:
    """A path as the user would type it."""
    return os.path.relpath(path) if path.absolute().is_relative_to(Path.cwd()) else str(path)


def files_in(path: Path, *, without: str, above: tuple[Path, ...] = ()) -> list[Path]:
    """The file itself, or all in a folder but the names that match the glob `without`.

    Links are followed, except loops.
    """
    if not path.is_dir():
        return [path]
    if (real := path.resolve()) in above:
        return []
    return [
        file
        for each in sorted(path.glob("*"))
        if not fnmatchcase(each.name, without) and (each.is_file() or each.is_dir())
        for file in files_in(each, without=without, above=(*above, real))
    ]


@contextmanager
def replacing(path: Path, modified_ns: int | None = None) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A name that neither the user nor another writer has.
    partial = path.with_name(f".{path.name[:_NAME_CHARACTERS]}.{os.urandom(8).hex()}.partial")
    try:
        with partial.open("xb") as file:
            yield file
        if modified_ns is not None:
            os.utime(partial, ns=(modified_ns, modified_ns))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_partial(name: str, of: str) -> bool:
    """Whether `name` is what `replacing` leaves of the file named `of` when it is killed."""
    match = _PARTIAL.fullmatch(name)
    return match is not None and match[1] == of[:_NAME_CHARACTERS]
