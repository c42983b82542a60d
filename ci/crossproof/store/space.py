"""Refuses work that the disk has no room for, before it starts."""

import shutil
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.schema import format_size

SPACE_REMEDY = "Free some disk space, or set CROSSPROOF_HOME to a folder on another disk."


def require_space(purpose: str, needed: int, folder: Path) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise EnvironmentFailure(
            f"{purpose} needs {format_size(needed)} in {folder}, and {format_size(free)} is free.",
            SPACE_REMEDY,
        )
