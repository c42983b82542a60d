"""The released crossproof, taken from this repository's history, to run beside the present one."""

import subprocess
from pathlib import Path

from benchmarks.errors import Invalid

COMMIT = "2d7da09"


def unpack_commit(commit: str, folder: Path) -> Path:
    repository = Path(__file__).parents[1]
    archive = subprocess.run(["git", "archive", commit], cwd=repository, capture_output=True)
    if archive.returncode:
        raise Invalid(f"This clone lacks commit {commit}. Run `git fetch --unshallow`.")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "--no-same-owner"], input=archive.stdout, cwd=folder, check=True)
    return folder
