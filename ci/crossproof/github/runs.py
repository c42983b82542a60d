"""Reads a workflow run's URL, and finds the token that belongs to its host."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from crossproof.base import ci_job
from crossproof.base.errors import UsageError
from crossproof.execute.step import Executor, Limits, Step

_RUN_PATH = re.compile(
    r"/(?P<repository>[\w-]+/[\w.-]+)/actions/runs/(?P<run>\d+)"
    r"(/attempts/\d+)?(/artifacts/(?P<artifact>\d+)|/jobs?/\d+|/workflow|/usage)?/?",
    re.ASCII,
)
_TOKEN = re.compile(r"[\x21-\x7e]+")
# What gh needs to find its configuration and the desktop's keyring.
_GH_VARIABLES = ("HOME", "PATH", "GH_CONFIG_DIR", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS")


@dataclass(frozen=True)
class WorkflowRun:
    server: str
    repository: str
    id: int
    artifact: int | None = None
    """Set where the URL is that of one artifact."""

    @property
    def url(self) -> str:
        return f"{self.server}/{self.repository}/actions/runs/{self.id}"

    @property
    def host(self) -> str:
        return urlsplit(self.server).netloc

    @property
    def api(self) -> str:
        if self.server == _own_server() and (given := ci_job.api_url()):
            return given.rstrip("/")
        if self.server == ci_job.PUBLIC_SERVER or self.host.endswith(".ghe.com"):
            return f"https://api.{self.host}"
        return f"{self.server}/api/v3"


def parse_run_url(url: str) -> WorkflowRun | None:
    """None if `url` is not that of a run, or of one of its jobs or artifacts."""
    parts = urlsplit(url)
    server = f"{parts.scheme}://{parts.netloc.lower()}".replace("://www.github.", "://github.")
    if match := _RUN_PATH.fullmatch(parts.path):
        if parts.username or (parts.scheme != "https" and server != _own_server()):
            raise UsageError(
                "A run's URL starts with https://, and has no user name.",
                "Copy it from the browser's address bar.",
            )
        artifact = int(match["artifact"]) if match["artifact"] else None
        return WorkflowRun(server, match["repository"], int(match["run"]), artifact)
    if server == ci_job.PUBLIC_SERVER and re.match(
        r"/[^/]+/[^/]+/(pull|commit|actions)\b", parts.path
    ):
        raise UsageError(
            f"{url} is not the page of a workflow run.",
            "Open the failed check, and copy its URL: .../actions/runs/NUMBER.",
        )
    return None


def find_token(run: WorkflowRun, executor: Executor) -> str | None:
    """A token goes only to the host that it was set for, whatever URL is pasted."""
    names: list[str] = []
    if run.host == os.environ.get("GH_HOST", "").lower() and run.server != ci_job.PUBLIC_SERVER:
        names += ["GH_ENTERPRISE_TOKEN"]
    if run.server == _own_server():
        names += ["GH_TOKEN", "GITHUB_TOKEN"]
    for name in names:
        if token := os.environ.get(name, "").strip():
            if not _TOKEN.fullmatch(token):
                raise UsageError(f"{name} is not a token.", "Set it again, or unset it.")
            return token
    return _token_from_gh(run.host, executor)


def _own_server() -> str:
    return ci_job.server_url().lower()


def _token_from_gh(host: str, executor: Executor) -> str | None:
    if not (gh := shutil.which("gh")):
        return None
    # With no token in its environment, gh answers only for a host that it is signed in to.
    env = {name: os.environ[name] for name in _GH_VARIABLES if name in os.environ}
    argv = [gh, "auth", "token", f"--hostname={host}"]
    outcome = executor.run(Step(argv, Path.cwd(), env, limits=Limits(seconds=30), on_host=True))
    token = outcome.output.strip()
    return token if outcome.ok and _TOKEN.fullmatch(token) else None
