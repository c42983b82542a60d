"""Where the shipped data and the user's store are."""

import os
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
CCACHE_FOLDER = "ccache"
"""In `home`, for what open toolchains compile."""


@cache
def data_root() -> Path:
    """The folder that holds `targets/`, `toolchains/` and `runners/`."""
    in_wheel = PACKAGE / "data"
    return in_wheel if in_wheel.is_dir() else PACKAGE.parents[1]


def shipped_folders() -> list[Path]:
    return [data_root() / name for name in ("runners", "targets", "toolchains")]


def home() -> Path:
    """The folder that holds the toolchain store and the caches."""
    if chosen := os.environ.get("CROSSPROOF_HOME"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_cache_path("crossproof").resolve()
