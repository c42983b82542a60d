"""The files of the project that a program may open while it runs."""

import os
from collections.abc import Iterable
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.files import files_in
from crossproof.formats.bundle.manifest import check_guest_files
from crossproof.plan import paths
from crossproof.plan.cases import Program


def guest_files(program: Program, root: Path, beside: Iterable[str] = ()) -> dict[str, Path]:
    """By the path at which it finds each. `beside` is other names that its folder will have.

    They are looked for once the models are made, since a `make` command may write them.
    """
    model, standalone = program.model, program.standalone
    written = (*model.settings.files, *(standalone.files if standalone else ()))
    found = paths.find_all(written, root, "file", model.place)
    listed = (each for path in found for each in files_in(path, without=".*"))
    files = {os.path.relpath(each, root): each for each in listed}
    try:
        check_guest_files([*files, *beside])
    except ValueError as error:
        raise UsageError(f"`files`: {error}.", "Rename it, or move it into the project.") from error
    for name, path in files.items():
        if not (path.is_file() and os.access(path, os.R_OK)):
            raise UsageError(
                f"`files`: {name} is not a file that can be read.",
                "Check its permissions, or leave it out.",
            )
    return files
