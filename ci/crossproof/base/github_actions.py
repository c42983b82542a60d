"""What a GitHub Actions job's environment says of the job."""

import os
from pathlib import Path


def is_active() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def run_url() -> str | None:
    repository, run = os.environ.get("GITHUB_REPOSITORY"), os.environ.get("GITHUB_RUN_ID")
    if not (is_active() and repository and run):
        return None
    server = os.environ.get("GITHUB_SERVER_URL") or "https://github.com"
    return f"{server.rstrip('/')}/{repository}/actions/runs/{run}"


def summary_file() -> Path | None:
    name = os.environ.get("GITHUB_STEP_SUMMARY")
    return Path(name) if name else None


def in_repository(folder: Path) -> str | None:
    checkout = os.environ.get("GITHUB_WORKSPACE")
    if not (is_active() and checkout):
        return None
    return os.path.relpath(folder.resolve(), Path(checkout).resolve())
