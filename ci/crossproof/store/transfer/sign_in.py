"""Turns this run's identity into an S3 client. Credentials stay in this process's memory."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import boto3
import botocore.session
from botocore import UNSIGNED, credentials
from botocore.config import Config
from botocore.exceptions import ClientError, ParamValidationError

from crossproof.base import ci_job
from crossproof.base.ci_job import setting
from crossproof.base.errors import EnvironmentFailure
from crossproof.store import access
from crossproof.store.access import Identity
from crossproof.store.transfer.addresses import without_secrets
from crossproof.store.transfer.oidc import Token, fetch_token
from crossproof.store.transfer.receive import timeout_seconds

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

# The most that every role allows. botocore would renew a 900-second credential at every call.
_SESSION_SECONDS = 3600
_TRUST_REMEDY = (
    "Check that the role exists, and that its trust policy accepts this issuer, audience and "
    f"subject. {access.AUDIENCE} sets the audience that GitHub is asked for. "
    "See `crossproof docs licensed`."
)


class SignIn(credentials.CredentialProvider):
    METHOD = "crossproof-oidc"

    def __init__(self, identity: Identity, pause: Callable[[float], None]) -> None:
        self._identity, self._pause = identity, pause
        self._token: Token | None = None
        self._secrets = [setting("AWS_SECRET_ACCESS_KEY"), setting("AWS_SESSION_TOKEN")]

    def client(self, *, tries: int) -> "S3Client":
        """Each client signs in anew, and again whenever its credential is about to run out."""
        session = botocore.session.Session()
        if self._identity is Identity.AWS:
            # Off EC2, asking the metadata address is a long wait that explains nothing.
            session.get_component("credential_provider").remove("iam-role")
        else:
            session.register_component(
                "credential_provider", credentials.CredentialResolver([self])
            )
        # Many S3-compatible servers refuse the checksums that AWS's clients add by default.
        config = Config(
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        return _session(session).client("s3", config=_config(tries).merge(config))

    def load(self) -> credentials.Credentials:
        """botocore calls this."""
        return credentials.RefreshableCredentials.create_from_metadata(
            self._assume_role(), self._assume_role, self.METHOD
        )

    def refusal(self, problem: str, remedy: str) -> EnvironmentFailure:
        """An error that says who was refused."""
        facts = [f"identity: {self._identity.value}"]
        if self._token:
            facts += [*self._token.describe(), f"role: {access.role()}"]
        elif profile := setting("AWS_PROFILE"):
            facts.append(f"profile: {profile}")
        return EnvironmentFailure(self.censored("\n  ".join([problem, *facts])), remedy)

    def censored(self, text: str) -> str:
        """A server may quote what it was sent."""
        for secret in self._secrets:
            text = text.replace(secret, "***") if secret else text
        return without_secrets(text)

    def _assume_role(self) -> dict[str, Any]:
        if not access.role():
            raise EnvironmentFailure(
                f"There is an identity, {self._identity.value}, but no role to exchange it for.",
                f"Set {access.ROLE}. See `crossproof docs licensed`.",
            )
        self._token = fetch_token(self._identity, self._pause)
        self._secrets.append(self._token.secret)
        config = _config(tries=3).merge(Config(signature_version=UNSIGNED))
        sts = _session(botocore.session.Session()).client("sts", config=config)
        try:
            granted = sts.assume_role_with_web_identity(
                RoleArn=access.role(),
                RoleSessionName=_session_name(),
                WebIdentityToken=self._token.secret,
                DurationSeconds=_SESSION_SECONDS,
            )["Credentials"]
        except ClientError as error:
            raise self.refusal(f"STS refused the token: {said(error)}.", _TRUST_REMEDY) from None
        except ParamValidationError:
            raise self.refusal("The token or the role is too short.", _TRUST_REMEDY) from None
        except KeyError:
            raise self.refusal(
                "The STS endpoint answered with no credential.",
                "Check AWS_ENDPOINT_URL_STS and AWS_ENDPOINT_URL.",
            ) from None
        self._secrets += [
            granted["SessionToken"],
            granted["SecretAccessKey"],
            granted["AccessKeyId"],
        ]
        return {
            "access_key": granted["AccessKeyId"],
            "secret_key": granted["SecretAccessKey"],
            "token": granted["SessionToken"],
            "expiry_time": granted["Expiration"].isoformat(),
        }


def said(error: ClientError) -> str:
    details = error.response.get("Error", {})
    return f"{(details.get('Message') or 'no reason given').rstrip('.')} ({details.get('Code')})"


def _session(inner: botocore.session.Session) -> boto3.Session:
    region = setting("AWS_REGION") or inner.get_config_variable("region") or "us-east-1"
    return boto3.Session(botocore_session=inner, region_name=region)


def _config(tries: int) -> Config:
    return Config(
        connect_timeout=timeout_seconds(),
        read_timeout=timeout_seconds(),
        retries={"mode": "standard", "total_max_attempts": tries},
    )


def _session_name() -> str:
    """It appears in the account's audit log."""
    run = ci_job.run_id()
    return f"crossproof-{run[:32]}" if run.isascii() and run.isdecimal() else "crossproof"
