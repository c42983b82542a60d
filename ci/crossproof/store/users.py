"""Which projects use each install, so that one project's tidying spares another's toolchains."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crossproof.base.files import replacing
from crossproof.base.hashing import short_hash

_FOLDER = ".users"


class Use(NamedTuple):
    user: Path
    """A config that defines the recipe, or the copy of crossproof that ships it."""
    is_current: bool
    """Whether the user still exists, and has taken no other install of the recipe since."""


def record_use(root: Path, user: Path) -> None:
    """An earlier install of the same recipe stays listed, as one that the user has left."""
    name = root.name.rpartition("-")[0]
    file = root.parent / _FOLDER / short_hash(str(user), name)
    _, installs = _read(file)
    if installs[-1:] != [root.name]:
        installs = [*(each for each in installs if each != root.name), root.name]
        with contextlib.suppress(OSError), replacing(file) as stream:  # A store may be read-only.
            stream.write(json.dumps({"user": str(user), "installs": installs}).encode())


def uses_of(root: Path) -> Iterator[Use]:
    for file in (root.parent / _FOLDER).glob("[!.]*"):
        user, installs = _read(file)
        if root.name in installs:
            yield Use(Path(user), installs[-1] == root.name and _may_exist(user))


def _may_exist(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:  # Someone else's folder may be closed to us.
        return isinstance(error, PermissionError)
    return True


def _read(file: Path) -> tuple[str, list[str]]:
    try:
        fields = json.loads(file.read_bytes())
        return str(fields["user"]), list(fields["installs"])
    except (OSError, ValueError, LookupError, TypeError):
        return "", []
