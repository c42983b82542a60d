"""A profile that `aws login` made, with MinIO and a stand-in for AWS's sign-in service."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

import boto3
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from crossproof.base.errors import EnvironmentFailure
from crossproof.store.downloads import download_s3
from crossproof.store.transfer.receive import Download
from tests.store.licensed.bucket import ROLE
from tests.store.web import Server

pytestmark = pytest.mark.slow
SESSION = "arn:aws:iam::123456789012:user/developer"


class SignInService(Server):
    def __init__(self, keys):
        self.keys = keys
        super().__init__()

    def answer(self, request):
        request.rfile.read(int(request.headers["Content-Length"]))
        if not self.keys:
            refusal = json.dumps({"error": "TOKEN_EXPIRED", "message": "Expired"}).encode()
            return request.reply(401, refusal, {"x-amzn-ErrorType": "AccessDeniedException"})
        body = {"accessToken": self.keys, "expiresIn": 900, "refreshToken": "second"}
        return request.reply(200, json.dumps(body).encode())


@pytest.fixture
def service(bucket, issuer):
    sts = boto3.client("sts", endpoint_url=bucket.url, region_name="us-east-1")
    granted = sts.assume_role_with_web_identity(
        RoleArn=ROLE, RoleSessionName="developer", WebIdentityToken=issuer.token()
    )["Credentials"]
    names = ("AccessKeyId", "SecretAccessKey", "SessionToken")
    with SignInService({name[0].lower() + name[1:]: granted[name] for name in names}) as service:
        yield service


@pytest.fixture
def get(bucket, service, set_variables, tmp_path):
    """Downloads as a developer whose cached keys last for so many more minutes."""
    pinned, keys = bucket.publish("for-login", b"tools"), service.keys
    (tmp_path / "config").write_text(f"[default]\nlogin_session = {SESSION}\nregion = us-east-1\n")
    set_variables(
        bucket.variables,
        AWS_CONFIG_FILE=tmp_path / "config",
        AWS_LOGIN_CACHE_DIRECTORY=tmp_path,
        AWS_ENDPOINT_URL_SIGNIN=service.url,
    )
    proof_key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )

    def get(minutes):
        expiry = (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()
        token = {
            "accessToken": keys | {"accountId": "123456789012", "expiresAt": expiry},
            "refreshToken": "first",
            "clientId": "arn:aws:signin:::devtools/same-device",
            "dpopKey": proof_key.decode(),
        }
        name = hashlib.sha256(SESSION.encode()).hexdigest()
        (tmp_path / f"{name}.json").write_text(json.dumps(token))
        download_s3(pinned["from"], tmp_path / "file", Download(pinned["sha256"]))
        return (tmp_path / "file").read_bytes()

    return get


def test_fresh_keys_are_used_as_they_are(get, service):
    assert get(minutes=60) == b"tools"
    assert service.requests == []


def test_keys_that_ran_out_are_renewed(get, service):
    assert get(minutes=-1) == b"tools"
    assert len(service.requests) == 1


def test_a_session_that_is_over_says_to_log_in(get, service):
    service.keys = None
    with pytest.raises(EnvironmentFailure, match="aws login"):
        get(minutes=-1)
