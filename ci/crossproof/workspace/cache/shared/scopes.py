"""Which folders of the store a job reads, and which one it writes. Contacts nothing.

This keeps an honest job in its place. Only the store's policy can keep a dishonest one there.
"""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from crossproof.base.errors import UsageError
from crossproof.config.recipe import STORE_SCHEME
from crossproof.store.access import setting

# Others, such as pull_request_target, have a branch's ref and may yet run a pull request's code.
_BRANCH_EVENTS = ("push", "schedule", "workflow_dispatch")


@dataclass(frozen=True)
class Origin:
    """Where the code that a job tests comes from."""

    repository: str = ""
    branch: str = ""
    """For a pull request, the one that it would be merged into."""
    default_branch: str = ""
    pull_request: str = ""
    read_only: bool = False

    def given(self, repository: str | None, branch: str | None, request: str | None) -> "Origin":
        """With the command line's values. None of them makes a pull request a branch."""
        return replace(
            self,
            repository=repository or self.repository,
            branch=branch or self.branch,
            pull_request=request or self.pull_request,
        )

    @property
    def readable(self) -> list[str]:
        """The nearest first."""
        scopes = [("pull", self.pull_request), ("branch", self.branch)]
        scopes.append(("branch", self.default_branch))
        found = [f"{kind}/{_segment(name)}" for kind, name in scopes if name]
        if not (found and self.repository):
            raise UsageError(
                "It is not known which repository and branch this job is of.",
                "Outside GitHub Actions and GitLab, give --repository and --branch.",
            )
        repository = "/".join(map(_segment, self.repository.split("/")))
        return [f"{STORE_SCHEME}cache/{repository}/{each}" for each in dict.fromkeys(found)]

    @property
    def writable(self) -> str | None:
        return None if self.read_only else self.readable[0]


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
        value = json.loads(Path(setting("GITHUB_EVENT_PATH")).read_bytes())[table][key]
    except (OSError, ValueError, LookupError, TypeError):
        return ""
    return value if isinstance(value, str) else ""


def _segment(name: str) -> str:
    """One folder, so that a branch called `main/x` is not inside `main`."""
    if not name.strip("."):
        raise UsageError(f"'{name}' is not the name of a repository or a branch.", "Correct it.")
    return quote(name, safe="", errors="surrogateescape")
