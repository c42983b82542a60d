"""What the environment says about the private store, and who we are to it. Contacts nothing."""

import configparser
import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from crossproof.base import ci_job
from crossproof.base.ci_job import setting
from crossproof.base.errors import EnvironmentFailure, UsageError
from crossproof.config.recipe import STORE_SCHEME

STORE = "CROSSPROOF_STORE"
ROLE = "CROSSPROOF_ROLE_ARN"
AUDIENCE = "CROSSPROOF_OIDC_AUDIENCE"
TOKEN = "CROSSPROOF_OIDC_TOKEN"
TOKEN_FILE = "CROSSPROOF_OIDC_TOKEN_FILE"
OFFLINE = "CROSSPROOF_OFFLINE"
AWS_TOKEN_FILE = "AWS_WEB_IDENTITY_TOKEN_FILE"

IDENTITY_REMEDY = (
    f"In GitHub Actions, give the job `id-token: write` and set {ROLE}. In other CI, also set "
    f"{TOKEN} or {TOKEN_FILE}. On your own machine, set AWS_PROFILE. "
    "See `crossproof docs licensed`."
)

_S3_URL = re.compile(r"s3://([A-Za-z0-9._-]+)(?:/(.*))?")
_AWS_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)
_PROFILE_KEYS = {
    "aws_access_key_id",
    "credential_process",
    "login_session",
    "role_arn",
    "sso_session",
    "sso_start_url",
}


class Identity(Enum):
    VARIABLE = f"the token in {TOKEN}"
    FILE = "the token in a file"
    GITHUB = "GitHub Actions' token"
    AWS = "this machine's AWS credentials"


@dataclass(frozen=True)
class S3Object:
    bucket: str
    key: str

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


def role() -> str:
    return setting(ROLE, "AWS_ROLE_ARN")


def is_offline() -> bool:
    return setting(OFFLINE).lower() not in ("", "0", "false", "no")


def require_network(what: str) -> None:
    if is_offline():
        raise EnvironmentFailure(
            f"{what} needs the network, and this run is offline.",
            f"Run once without --offline and {OFFLINE}.",
        )


def identity() -> Identity | None:
    if setting(TOKEN):
        return Identity.VARIABLE
    if setting(TOKEN_FILE):
        return Identity.FILE
    on_github = ci_job.token_service() is not None
    if on_github and setting(ROLE):
        return Identity.GITHUB
    if setting(AWS_TOKEN_FILE):
        return Identity.FILE
    if setting(*_AWS_VARIABLES) or _has_default_profile():
        return Identity.AWS
    # With no role this will fail and say so, which is better than a quiet stand-in.
    return Identity.GITHUB if on_github else None


def obstacle(location: str) -> str:
    """Why a private location cannot even be tried, or nothing if it can."""
    if location.startswith(STORE_SCHEME) and not setting(STORE):
        return f"{STORE} is not set to a private store"
    if identity() is None:
        return "there is no OIDC token or AWS profile to sign in with"
    return ""


def s3_object(location: str) -> S3Object:
    """Read `s3://BUCKET/KEY`, or `store:KEY`."""
    if not location.startswith(STORE_SCHEME):
        if (url := _S3_URL.fullmatch(location)) and url[2]:
            return S3Object(url[1], url[2])
        raise UsageError("That is not the address of an S3 object.", "Write s3://BUCKET/KEY.")
    if not setting(STORE):
        raise EnvironmentFailure(
            f"{location}: {STORE} is not set.", "Set it to s3://BUCKET or s3://BUCKET/PREFIX."
        )
    if not (url := _S3_URL.fullmatch(setting(STORE))):
        # Its value is not shown, since a URL pasted by mistake may hold a key.
        raise UsageError(
            f"{STORE} is not like s3://BUCKET or s3://BUCKET/PREFIX.",
            "Correct it. The address of an S3-compatible server goes in AWS_ENDPOINT_URL.",
        )
    parts = ((url[2] or "").strip("/"), location.removeprefix(STORE_SCHEME).lstrip("/"))
    return S3Object(url[1], "/".join(filter(None, parts)))


def _has_default_profile() -> bool:
    files = (
        setting("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials",
        setting("AWS_CONFIG_FILE") or "~/.aws/config",
    )
    profiles = configparser.RawConfigParser(strict=False)
    try:
        profiles.read([Path(file).expanduser() for file in files], encoding="utf-8")
    except (configparser.Error, UnicodeError):
        return True  # botocore then says what is wrong with it.
    return "default" in profiles and not _PROFILE_KEYS.isdisjoint(profiles["default"])
