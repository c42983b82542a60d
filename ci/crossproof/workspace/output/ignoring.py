"""Keeps an output folder out of git, for as long as it holds nothing of the user's."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from crossproof.base.files import replacing
from crossproof.workspace.output.layout import BUNDLES, KINDS, MARKER

_NAME = ".gitignore"
_CONTENT = b"# Written by crossproof, while every file here is its own.\n*\n"


def update_ignore_file(out: Path, is_ours: Callable[[str], bool], *, has_theirs: bool) -> None:
    """`is_ours` judges reports and bundles. `has_theirs` speaks for the folders that runs fill."""
    file = out / _NAME
    with contextlib.suppress(OSError):
        names = {each.name for each in out.iterdir()} - {_NAME, MARKER, *KINDS}
        if (out / BUNDLES).is_dir():
            names.remove(BUNDLES)
            names |= {f"{BUNDLES}/{each.name}" for each in (out / BUNDLES).iterdir()}
        # The user goes on to put files in the folder that they work in.
        is_wanted = not has_theirs and out != Path.cwd() and all(map(is_ours, names))
        if is_wanted and not os.path.lexists(file):
            with replacing(file) as stream:
                stream.write(_CONTENT)
        elif not is_wanted and not file.is_symlink() and file.read_bytes() == _CONTENT:
            file.unlink()
