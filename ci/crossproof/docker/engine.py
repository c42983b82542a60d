"""Finds the Docker engine, and puts its failures plainly."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException

from crossproof.base.errors import EnvironmentFailure

_GREETING_SECONDS = 60
_BUSY_SECONDS = 1800
FAILURES = (
    DockerException,
    requests.ConnectionError,
    requests.Timeout,
    urllib3.exceptions.HTTPError,
)


@dataclass(frozen=True)
class DockerEngine:
    client: docker.DockerClient
    memory: int
    rootless: bool
    selinux: bool

    @property
    def api(self) -> docker.APIClient:
        return self.client.api

    @property
    def user(self) -> tuple[int, int]:
        """Who to be in a container, so that its files belong to our user."""
        return (0, 0) if self.rootless else (os.getuid(), os.getgid())


def connect() -> DockerEngine:
    """To the engine that the `docker` command would use."""
    try:
        client = docker.from_env(timeout=_GREETING_SECONDS)
        system = client.info()
    except (*FAILURES, OSError) as error:
        raise _unreachable(error) from error
    client.api.timeout = _BUSY_SECONDS
    if system.get("OSType") != "linux":
        raise EnvironmentFailure(
            f"The Docker engine runs {system.get('OSType')} containers.",
            "Switch it to Linux containers.",
        )
    security = " ".join(system.get("SecurityOptions") or ())
    return DockerEngine(
        client, system["MemTotal"], "name=rootless" in security, "name=selinux" in security
    )


@contextmanager
def explained(problem: str, remedy: str = "Check the engine with `docker info`.") -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        raise EnvironmentFailure(f"{problem}: {reason(error)}.", remedy) from error


def reason(error: BaseException) -> str:
    if isinstance(error, APIError) and error.explanation:
        return str(error.explanation).strip().rstrip(".")
    first = _first_cause(error)
    return (getattr(first, "strerror", None) or str(first)).rstrip(".")


def _first_cause(error: BaseException) -> BaseException:
    earlier = error.__cause__ or error.__context__
    return _first_cause(earlier) if earlier else error


def _unreachable(error: BaseException) -> EnvironmentFailure:
    where = f" at {host}" if (host := os.environ.get("DOCKER_HOST")) else ""
    if isinstance(_first_cause(error), PermissionError):
        return EnvironmentFailure(
            f"You have no permission to use the Docker engine's socket{where}.",
            "Join the group that owns it (usually `sudo usermod -aG docker $USER`) and log in "
            "again, or use rootless Docker.",
        )
    return EnvironmentFailure(
        f"No Docker engine answers{where}: {reason(error)}.",
        "Install or start Docker, or name an engine with DOCKER_HOST or `docker context use`.",
    )
