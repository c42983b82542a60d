"""Lists and downloads a run's artifacts through GitHub's REST API."""

import hashlib
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar
from urllib.parse import urljoin, urlsplit

import requests
from pydantic import BaseModel, ValidationError

from crossproof.base.errors import CrossproofError, EnvironmentFailure, UsageError
from crossproof.base.files import replacing
from crossproof.base.progress import Progress
from crossproof.formats.bundle.archive import MAX_UNPACKED_BYTES
from crossproof.github.runs import WorkflowRun
from crossproof.store.transfer.https import new_session
from crossproof.store.transfer.retry import Interrupted, retrying

T = TypeVar("T")

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_TIMEOUT = (15, 60)
_LONGEST_WAIT = 60
_MAX_PAGES = 100
_MAX_REDIRECTS = 5
_GET_A_TOKEN = "Run `gh auth login`, or set GH_TOKEN to a token that may read its Actions."
_RUN_AGAIN = "Run the workflow again, or build the bundle with `crossproof package`."


class Artifact(BaseModel):
    id: int
    name: str
    size_in_bytes: int = 0
    expired: bool = False
    expires_at: str | None = None
    created_at: str | None = None
    digest: str | None = None


class _Page(BaseModel):
    artifacts: list[Artifact]


class Client:
    def __init__(self, run: WorkflowRun, token: str | None, progress: Progress) -> None:
        self._run = run
        self._token = token
        self._progress = progress
        self._base = f"{run.api}/repos/{run.repository}/actions"

    def artifacts(self) -> list[Artifact]:
        """Oldest first. A job that was run again may have left two with one name."""
        found: dict[int, Artifact] = {}
        url: str | None = f"{self._base}/runs/{self._run.id}/artifacts?per_page=100"
        for _ in range(_MAX_PAGES):
            if url is None:
                return sorted(found.values(), key=lambda each: (each.created_at or "", each.id))
            page, url = self._retrying(partial(self._page, url))
            found |= {artifact.id: artifact for artifact in page.artifacts}
        raise EnvironmentFailure(
            f"The list of artifacts of {self._run.url} does not end.",
            "Download the bundle from the run's page, and replay the zip.",
        )

    def download(self, artifact: Artifact, path: Path) -> None:
        if artifact.expired:
            day = f" on {artifact.expires_at[:10]}" if artifact.expires_at else ""
            raise UsageError(f"The artifact {artifact.name} expired{day}.", _RUN_AGAIN)
        self._retrying(partial(self._download, artifact, path))

    def _retrying(self, attempt: Callable[[], T]) -> T:
        def once() -> T:
            try:
                return attempt()
            except requests.RequestException as error:
                # Its own text holds the URL, which for a download is a credential.
                raise Interrupted(_in_words(error)) from None

        subject = f"Cannot get the artifacts of {self._run.url}"
        return retrying(
            subject, once, time.sleep, lambda text: self._progress.note(f"GitHub: {text}")
        )

    def _page(self, url: str) -> tuple[_Page, str | None]:
        with self._get(url, "the run") as response:
            try:
                page = _Page.model_validate_json(response.content)
            except ValidationError as error:
                raise EnvironmentFailure(
                    f"{self._run.api} did not answer with a list of artifacts.",
                    "Check the URL, and any proxy or sign-in page in the way.",
                ) from error
            return page, response.links.get("next", {}).get("url")

    def _download(self, artifact: Artifact, path: Path) -> None:
        # Each attempt asks the API afresh, since the address that it gives lasts a minute.
        url = f"{self._base}/artifacts/{artifact.id}/zip"
        digest = hashlib.sha256()
        with (
            self._get(url, f"the artifact {artifact.name}") as response,
            self._progress.task(artifact.name, artifact.size_in_bytes, "bytes") as advance,
            replacing(path) as file,
        ):
            for chunk in response.iter_content(1 << 20):
                digest.update(chunk)
                advance(file.write(chunk))
                if file.tell() > MAX_UNPACKED_BYTES:
                    raise UsageError(f"{artifact.name} is too large to be a bundle.", "Split it.")
            algorithm, _, wanted = (artifact.digest or "").lower().partition(":")
            if algorithm == "sha256" and digest.hexdigest() != wanted:
                raise UsageError(
                    f"The artifact {artifact.name} does not match the digest that GitHub lists.",
                    "Try again. If it happens twice, do not trust the download.",
                )

    def _get(self, url: str, subject: str) -> requests.Response:
        # Redirects are followed here, since requests would add a .netrc's password to each.
        for _ in range(_MAX_REDIRECTS):
            to_api = urlsplit(url)[:2] == urlsplit(self._run.api)[:2]
            if urlsplit(url).scheme not in ("https", urlsplit(self._run.api).scheme):
                raise EnvironmentFailure(
                    f"The address that GitHub gave for {subject} is not https.", "Check any proxy."
                )
            with new_session() as session:
                response = session.get(
                    url,
                    headers=_HEADERS if to_api else {},
                    auth=partial(_authorize, self._token if to_api else None),
                    allow_redirects=False,
                    stream=True,
                    timeout=_TIMEOUT,
                )
            if response.status_code == HTTPStatus.OK:
                return response
            with response:
                if response.is_redirect:
                    url = urljoin(url, response.headers["Location"])
                elif to_api:
                    raise self._refusal(response, subject)
                else:
                    raise Interrupted(f"its storage answered {response.status_code}")
        raise Interrupted("it keeps redirecting")

    def _refusal(self, response: requests.Response, subject: str) -> CrossproofError | Interrupted:
        status, run, said = response.status_code, self._run, _message(response)
        if (wait := _rate_limit_wait(response, said)) is not None:
            if wait <= _LONGEST_WAIT:
                return Interrupted("the rate limit is reached", wait)
            end = datetime.fromtimestamp(time.time() + min(wait, 86400), UTC)
            return EnvironmentFailure(
                f"GitHub's rate limit is reached until {end:%H:%M} UTC.",
                "Try again then." if self._token else f"A token has a higher limit. {_GET_A_TOKEN}",
            )
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return Interrupted(f"it answered {status}")
        if status == HTTPStatus.GONE:
            return UsageError(f"GitHub no longer has {subject}: it has expired.", _RUN_AGAIN)
        remedy = _GET_A_TOKEN
        if run.host != "github.com":
            remedy = f"Run `gh auth login -h {run.host}`, or set GH_HOST and GH_ENTERPRISE_TOKEN."
        if status == HTTPStatus.NOT_FOUND:
            return UsageError(
                f"GitHub cannot find {subject} at {run.url}.",
                f"Check the URL. A private repository needs a token. {remedy}",
            )
        sent = "with the token" if self._token else "without a token, even in a public repository"
        return EnvironmentFailure(
            f"GitHub refuses {subject} of {run.repository} {sent} ({status}: {said}).", remedy
        )


def _authorize(token: str | None, request: requests.PreparedRequest) -> requests.PreparedRequest:
    """Passed even with no token, to keep a .netrc out of it."""
    if token:
        request.headers["Authorization"] = f"Bearer {token}"
    return request


def _message(response: requests.Response) -> str:
    try:
        return str(response.json()["message"])[:300]
    except (ValueError, KeyError, TypeError):
        return response.reason


def _rate_limit_wait(response: requests.Response, message: str) -> float | None:
    """Seconds until the limit ends. None if the answer is not about a limit."""
    status, headers = response.status_code, response.headers
    if status not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    if (seconds := headers.get("Retry-After", "")).isdecimal():
        return int(seconds)
    reset = headers.get("X-RateLimit-Reset", "")
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(int(reset) - int(time.time()), 0) + 1
    limited = status == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in message.lower()
    return _LONGEST_WAIT if limited else None


def _in_words(error: requests.RequestException) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate cannot be verified"
    return "it timed out" if isinstance(error, requests.Timeout) else "the connection failed"
