"""Gets this job's OIDC token. It is asked for afresh each time, since it may have been renewed."""

import base64
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from crossproof.base import ci_job
from crossproof.base.ci_job import setting
from crossproof.base.errors import EnvironmentFailure
from crossproof.store import access
from crossproof.store.access import Identity
from crossproof.store.transfer.https import PASSING_STATUSES, Bearer, network_errors, new_session
from crossproof.store.transfer.receive import timeout_seconds
from crossproof.store.transfer.retry import Interrupted, retrying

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
        return Token(setting(access.TOKEN))
    if identity is Identity.FILE:
        return _from_file()
    return retrying(_SERVICE, _from_github, pause)


def _from_file() -> Token:
    variable = access.TOKEN_FILE if setting(access.TOKEN_FILE) else access.AWS_TOKEN_FILE
    try:
        return Token(Path(setting(variable)).read_text("ascii", "replace").strip())
    except OSError as error:
        # The name is not shown, in case it is the token itself.
        raise EnvironmentFailure(
            f"Cannot read the file that {variable} names: {error.strerror}.",
            f"Set it to a file's path. A token itself goes in {access.TOKEN}.",
        ) from None


def _from_github() -> Token:
    url, bearer = ci_job.token_service() or ("", "")
    with network_errors(_SERVICE), new_session() as session:
        response = session.get(
            url,
            params={"audience": setting(access.AUDIENCE) or DEFAULT_AUDIENCE},
            auth=Bearer(bearer),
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
