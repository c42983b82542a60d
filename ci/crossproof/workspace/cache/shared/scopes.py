"""Which folders of the store a job reads, and which one it writes. Contacts nothing.

This keeps an honest job in its place. Only the store's policy can keep a dishonest one there.
"""

from urllib.parse import quote

from crossproof.base.ci_job import Origin, current_origin
from crossproof.base.errors import UsageError
from crossproof.config.recipe import STORE_SCHEME


class Scopes(Origin):
    """The folders of the shared cache that belong to an origin."""

    def given(self, repository: str | None, branch: str | None, request: str | None) -> "Scopes":
        """With the command line's values. None of them makes a pull request a branch."""
        return self._replace(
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


def current_scopes() -> Scopes:
    return Scopes(*current_origin())


def _segment(name: str) -> str:
    """One folder, so that a branch called `main/x` is not inside `main`."""
    if not name.strip("."):
        raise UsageError(f"'{name}' is not the name of a repository or a branch.", "Correct it.")
    return quote(name, safe="", errors="surrogateescape")
