"""Gets this job's OIDC token. It is asked for afresh each time, since it may have been renewed."""

import base64
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import requests

from crossproof.base.certificates import trusted_authorities
from crossproof.base.errors import EnvironmentFailure
from crossproof.store import access
from crossproof.store.access import Identity
from crossproof.store.transfer.https import PASSING_STATUSES, Bearer, network_errors
from crossproof.store.transfer.receive import (
    BACKOFF_SECONDS,
    NETWORK_REMEDY,
    Interrupted,
    timeout_seconds,
)

DEFAULT_AUDIENCE = "sts.amazonaws.com"
_SERVICE = "GitHub's token service"


@dataclass(frozen=True)
class Token:
    secret: str = field(repr=False)

    def describe(self) -> list[str]:
        """The claims that a trust policy looks at. They are not secret, and not verified here."""
        claims = self._claims()
        if not claims:
            return ["token: not a JWT"]
        names = {"subject": "sub", "audience": "aud", "issuer": "iss"}
        lines = [f"{name}: {_text(claims.get(claim))}" for name, claim in names.items()]
        expiry = claims.get("exp")
        if isinstance(expiry, int | float) and 0 <= expiry < time.time():
            lines.append(f"expired: {datetime.fromtimestamp(expiry, UTC):%Y-%m-%d %H:%M:%S} UTC")
        return lines

    def _claims(self) -> dict[str, Any]:
        try:
            _, payload, _ = self.secret.split(".")
            claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
        except ValueError:
            return {}
        return claims if isinstance(claims, dict) else {}


def fetch_token(identity: Identity, pause: Callable[[float], None]) -> Token:
    if identity is Identity.VARIABLE:
        return Token(access.setting(access.TOKEN))
    if identity is Identity.FILE:
        return _from_file()
    waits = iter(BACKOFF_SECONDS)
    while True:
        try:
            return _from_github()
        except Interrupted as interruption:
            if (wait := next(waits, None)) is None:
                raise EnvironmentFailure(f"{_SERVICE}: {interruption}.", NETWORK_REMEDY) from None
            pause(wait)


def _from_file() -> Token:
    variable = access.TOKEN_FILE if access.setting(access.TOKEN_FILE) else access.AWS_TOKEN_FILE
    try:
        return Token(Path(access.setting(variable)).read_text("ascii", "replace").strip())
    except OSError as error:
        # The name is not shown, in case it is the token itself.
        raise EnvironmentFailure(
            f"Cannot read the file that {variable} names: {error.strerror}.",
            f"Set it to a file's path. A token itself goes in {access.TOKEN}.",
        ) from None


def _from_github() -> Token:
    with network_errors(_SERVICE):
        response = requests.get(
            access.setting(access.GITHUB_URL),
            params={"audience": access.setting(access.AUDIENCE) or DEFAULT_AUDIENCE},
            auth=Bearer(access.setting(access.GITHUB_BEARER)),
            verify=trusted_authorities(),
            timeout=timeout_seconds(),
        )
    if response.status_code in PASSING_STATUSES:
        raise Interrupted(f"the server answered {response.status_code}")
    try:
        value = response.json()["value"] if response.ok else None
    except (ValueError, LookupError, TypeError):
        value = None
    if not (value and isinstance(value, str)):
        raise EnvironmentFailure(
            f"{_SERVICE} answered {response.status_code}, with no token.",
            "Check that the job has `permissions: {id-token: write}`.",
        )
    return Token(value)


def _text(claim: object) -> str:
    return ", ".join(map(str, claim)) if isinstance(claim, list) else str(claim or "none")
