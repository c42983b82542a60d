"""Downloads over HTTPS, through the proxies and with the CAs that the environment names."""

import os
import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
import truststore
import urllib3

from crossproof.base.errors import EnvironmentFailure
from crossproof.store.transfer.addresses import without_secrets
from crossproof.store.transfer.receive import CHUNK_BYTES, Body, Download, receive, timeout_seconds
from crossproof.store.transfer.retry import Interrupted

PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
_LONGEST_WAIT_SECONDS = 60
_CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")


class Bearer(requests.auth.AuthBase):
    """A bearer token. Unlike a plain header, it wins over `.netrc`. No other host gets it."""

    def __init__(self, token: str) -> None:
        self._token = token

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


class _SystemTrust(requests.adapters.HTTPAdapter):
    """Trusts the machine's own authorities, such as a company's, which requests alone ignores."""

    def build_connection_pool_key_attributes(self, *arguments: Any, **more: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **more)
        return host, {**pool, "ssl_context": truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}

    def proxy_manager_for(self, proxy: str, **more: Any) -> Any:
        if urlsplit(proxy).scheme == "https":  # It has a certificate of its own.
            more["proxy_ssl_context"] = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return super().proxy_manager_for(proxy, **more)


def new_session() -> requests.Session:
    session = requests.Session()
    if not (os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")):
        session.mount("https://", _SystemTrust())
    return session


def download(url: str, file: Path, wanted: Download, bearer: str | None = None) -> None:
    with new_session() as session:
        session.auth = Bearer(bearer) if bearer else None
        receive(without_secrets(url), _Resource(url, session).open, file, wanted)


@contextmanager
def network_errors(shown: str) -> Iterator[None]:
    """The libraries' own messages quote the address, which may be signed, so none is passed on."""
    try:
        yield
    except requests.exceptions.SSLError:
        raise EnvironmentFailure(
            f"{shown}: no trusted TLS connection could be made.",
            "If the server or a proxy uses a private CA, name its file in REQUESTS_CA_BUNDLE.",
        ) from None
    except requests.exceptions.ProxyError:
        raise Interrupted("the proxy could not be reached, or refused") from None
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise Interrupted(f"the server was silent for {timeout_seconds():g} s") from None
    except requests.ConnectionError:
        raise Interrupted("no connection could be made") from None
    except (ValueError, requests.TooManyRedirects):
        raise EnvironmentFailure(
            f"{shown} is malformed, or redirects to nowhere.", "Check the address."
        ) from None
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        raise Interrupted("the connection was cut") from None


class _Resource:
    def __init__(self, url: str, session: requests.Session) -> None:
        self._url, self._session = url, session
        self._shown = without_secrets(url)
        self._version = ""

    @contextmanager
    def open(self, offset: int) -> Iterator[Body]:
        headers = {"Accept-Encoding": "identity"}
        if offset:
            headers["Range"] = f"bytes={offset}-"
            if self._version:
                headers["If-Range"] = self._version
        with (
            network_errors(self._shown),
            self._session.get(
                self._url, headers=headers, stream=True, timeout=timeout_seconds()
            ) as response,
        ):
            self._check(response)
            self._version = _version_of(response.headers)
            # Some servers label a .tar.gz as gzip-encoded. The pin is of the bytes as they are.
            chunks = response.raw.stream(CHUNK_BYTES, decode_content=False)
            if response.status_code == requests.codes.ok:
                length = response.headers.get("Content-Length", "")
                yield Body(0, int(length) if length.isdecimal() else None, chunks)
                return
            part = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
            if not part or int(part[1]) > offset:
                raise Interrupted("the server sent the wrong part of the file")
            yield Body(int(part[1]), int(part[2]), chunks)

    def _check(self, response: requests.Response) -> None:
        status = response.status_code
        if urlsplit(self._url).scheme == "https" and urlsplit(response.url).scheme != "https":
            raise EnvironmentFailure(
                f"{self._shown} redirects to an address with no TLS.", "Use another mirror."
            )
        if status in PASSING_STATUSES:
            asked = response.headers.get("Retry-After", "")
            wait = min(int(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else 0
            raise Interrupted(f"the server answered {status}", wait)
        if status not in (requests.codes.ok, requests.codes.partial_content):
            raise EnvironmentFailure(
                f"{self._shown}: the server answered {status}.",
                "Check the address, and that you may read it.",
            )


def _version_of(headers: Mapping[str, str]) -> str:
    """What tells the server to start afresh if the file has changed since the last try."""
    tag = headers.get("ETag", "")
    return tag if tag and not tag.startswith("W/") else headers.get("Last-Modified", "")
