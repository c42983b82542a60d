"""What the environment says of the CI job that this is. Only this module names its variables."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from crossproof.base.errors import UsageError

PUBLIC_SERVER = "https://github.com"
# pull_request_target is not here: it runs with the base repository's permissions.
_UNPRIVILEGED_EVENTS = ("pull_request", "pull_request_review", "pull_request_review_comment")
# Others, such as pull_request_target, have a branch's ref and may yet run a pull request's code.
_BRANCH_EVENTS = ("push", "schedule", "workflow_dispatch")


class Origin(NamedTuple):
    """Where the code that a job tests comes from."""

    repository: str = ""
    branch: str = ""
    """For a pull request, the one that it would be merged into."""
    default_branch: str = ""
    pull_request: str = ""
    read_only: bool = False


def setting(*variables: str) -> str:
    """The first that is set. Empty counts as unset, which is how CI passes what it lacks."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), "")


def is_on_github() -> bool:
    return setting("GITHUB_ACTIONS") == "true"


def server_url() -> str:
    return (setting("GITHUB_SERVER_URL") or PUBLIC_SERVER).rstrip("/")


def api_url() -> str:
    return setting("GITHUB_API_URL")


def run_id() -> str:
    return setting("GITHUB_RUN_ID", "CI_JOB_ID")


def run_url() -> str | None:
    repository, run = setting("GITHUB_REPOSITORY"), setting("GITHUB_RUN_ID")
    is_known = is_on_github() and repository and run
    return f"{server_url()}/{repository}/actions/runs/{run}" if is_known else None


def withholds_bundles() -> bool:
    """Whether the generated workflow says that this job uploads no bundle."""
    return setting("CROSSPROOF_BUNDLES_WITHHELD") == "true"


def token_service() -> tuple[str, str] | None:
    """Where GitHub hands out this job's OIDC tokens, and the bearer token that it asks for."""
    service = setting("ACTIONS_ID_TOKEN_REQUEST_URL"), setting("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    return service if all(service) else None


def checkout() -> Path | None:
    folder = _path("GITHUB_WORKSPACE")
    return folder and folder.resolve()


def in_repository(folder: Path) -> str | None:
    root = checkout()
    return os.path.relpath(folder.resolve(), root) if root and is_on_github() else None


def summary_file() -> Path | None:
    return _path("GITHUB_STEP_SUMMARY")


def write_outputs(outputs: str, summary: str) -> None:
    if not (file := _path("GITHUB_OUTPUT")):
        raise UsageError("GITHUB_OUTPUT is not set.", "--github-output is for a workflow.")
    append(file, outputs)
    if file := summary_file():
        append(file, summary)


def export_files() -> tuple[Path, Path]:
    """Where a step lists variables, and folders of programs, for the job's later steps."""
    if not ((variables := _path("GITHUB_ENV")) and (folders := _path("GITHUB_PATH"))):
        raise UsageError(
            "--github needs GITHUB_ENV and GITHUB_PATH, which GitHub Actions sets.",
            'In a shell, use: eval "$(crossproof toolchain env NAME)"',
        )
    return variables, folders


def is_from_a_fork() -> bool:
    """An event that cannot be read counts as trusted, so that a requirement is never waived."""
    if source := setting("CI_MERGE_REQUEST_SOURCE_PROJECT_ID"):
        return source != setting("CI_MERGE_REQUEST_PROJECT_ID")
    if setting("GITHUB_EVENT_NAME") not in _UNPRIVILEGED_EVENTS:
        return False
    try:
        request = _event()["pull_request"]
        head = request["head"]["repo"]  # Null once the fork is deleted.
        return head is None or bool(head["full_name"] != request["base"]["repo"]["full_name"])
    except (OSError, ValueError, LookupError, TypeError):
        return False


def current_origin() -> Origin:
    if event := setting("GITHUB_EVENT_NAME"):
        return _on_github(event)
    return _on_gitlab() if setting("GITLAB_CI") else Origin()


def _on_github(event: str) -> Origin:
    ref = setting("GITHUB_REF")
    request = re.fullmatch(r"refs/pull/(\d+)/merge", ref) if event == "pull_request" else None
    branch = setting("GITHUB_BASE_REF") or _branch_of(_from_event("merge_group", "base_ref") or ref)
    return Origin(
        repository=setting("GITHUB_REPOSITORY"),
        branch=branch,
        default_branch=_from_event("repository", "default_branch"),
        pull_request=request[1] if request else "",
        read_only=not (request or (event in _BRANCH_EVENTS and _branch_of(ref))),
    )


def _on_gitlab() -> Origin:
    request = setting("CI_MERGE_REQUEST_IID", "CI_EXTERNAL_PULL_REQUEST_IID")
    branch = setting(
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
        "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
        "CI_COMMIT_BRANCH",
    )
    return Origin(
        repository=setting("CI_PROJECT_PATH"),
        branch=branch,
        default_branch=setting("CI_DEFAULT_BRANCH"),
        pull_request=request,
        read_only=not (request or setting("CI_COMMIT_BRANCH")),
    )


def _branch_of(ref: str) -> str:
    return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else ""


def _from_event(table: str, key: str) -> str:
    try:
        value = _event()[table][key]
    except (OSError, ValueError, LookupError, TypeError):
        return ""
    return value if isinstance(value, str) else ""


def _event() -> Any:
    return json.loads(Path(setting("GITHUB_EVENT_PATH")).read_bytes())


def _path(variable: str) -> Path | None:
    return Path(name) if (name := os.environ.get(variable)) else None


def append(file: Path, text: str) -> None:
    with file.open("a", encoding="utf-8") as stream:
        stream.write(text)
