"""A real MinIO on loopback that trusts the issuer, and a relay that spoils its answers."""

import base64
import hashlib
import http.client
import json
import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import boto3
import requests
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from tests.store.licensed.issuer import AUDIENCE
from tests.store.web import Server, sha256
from tests.support import REPOSITORY, install

OWNER, OWNER_SECRET = "bucket-owner", "the-owners-secret-key"
_ROLE_ID = base64.urlsafe_b64encode(hashlib.sha1(AUDIENCE.encode()).digest()).decode().rstrip("=")
ROLE = f"arn:minio:iam:::role/{_ROLE_ID}"


def _documented(page, values):
    """A page's policies, filled in as the manual says."""
    text = (REPOSITORY / "docs/reference" / page).read_text()
    for placeholder, value in {"token.actions.githubusercontent.com:": "jwt:", **values}.items():
        text = text.replace(placeholder, value)
    return [json.loads(each) for each in re.findall(r"```json(.*?)```", text, re.S)]


def tools_policy():
    """MinIO has no trust policy, so that one's condition goes on the permissions."""
    values = {"OWNER/REPO": "example/firmware", "example-tools/cadence": "tools/team"}
    trust, permissions = _documented("licensed.md", values | {"sts.amazonaws.com": AUDIENCE})
    permissions["Statement"][0]["Condition"] = trust["Statement"][0]["Condition"]
    return permissions


def cache_policy(repository="example/firmware"):
    values = {"OWNER/REPO": repository, "DEFAULT": "main"}
    (policy,) = _documented("shared-cache.md", values | {"BUCKET": "tools", "PREFIX": "team"})
    return policy


class Bucket:
    def __init__(self, url):
        self.url = url
        self.owner = boto3.client(
            "s3",
            endpoint_url=url,
            region_name="us-east-1",
            aws_access_key_id=OWNER,
            aws_secret_access_key=OWNER_SECRET,
        )

    def publish(self, name, content):
        self.owner.put_object(Bucket="tools", Key=f"team/{name}", Body=content)
        return {"from": f"store:{name}", "sha256": sha256(content)}

    @property
    def variables(self):
        return {
            "CROSSPROOF_STORE": "s3://tools/team",
            "CROSSPROOF_ROLE_ARN": ROLE,
            "CROSSPROOF_OIDC_AUDIENCE": AUDIENCE,
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": "",
        }

    def add_policy(self, policy):
        url = f"{self.url}/minio/admin/v3/add-canned-policy?name=read-tools"
        request = AWSRequest("PUT", url, data=json.dumps(policy).encode())
        S3SigV4Auth(Credentials(OWNER, OWNER_SECRET), "s3", "us-east-1").add_auth(request)
        return requests.put(url, request.body, headers=dict(request.headers), timeout=60).ok


@contextmanager
def running_minio(folder, issuer, policy=None):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    env = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": OWNER,
        "MINIO_ROOT_PASSWORD": OWNER_SECRET,
        "MINIO_IDENTITY_OPENID_CONFIG_URL": f"{issuer.url}/.well-known/openid-configuration",
        "MINIO_IDENTITY_OPENID_CLIENT_ID": AUDIENCE,
        "MINIO_IDENTITY_OPENID_ROLE_POLICY": "read-tools",
        **dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off"),
    }
    command = [install("minio").paths["server"], "server", "--address", address, folder / "data"]
    log = folder / "log"
    with (
        log.open("w") as stream,
        subprocess.Popen(command, env=env, stdout=stream, stderr=-2) as minio,
    ):
        try:
            bucket = Bucket(f"http://{address}")
            _wait_until(lambda: bucket.add_policy(policy or tools_policy()), minio, log)
            bucket.owner.create_bucket(Bucket="tools")
            yield bucket
        finally:
            minio.kill()


def _wait_until(ready, process, log):
    for _ in range(1200):
        assert process.poll() is None, log.read_text()
        with suppress(requests.ConnectionError):
            if ready():
                return
        time.sleep(0.1)
    raise AssertionError(f"MinIO did not start:\n{log.read_text()}")


class ExpiringRelay(Server):
    """Cuts the first download short, and from then on calls that credential expired.

    MinIO grants none that lasts under 15 minutes, which is too long to wait.
    """

    def __init__(self, bucket):
        self._address = bucket.url.removeprefix("http://")
        self._expired = None
        super().__init__()

    def answer(self, request):
        credential = request.headers["X-Amz-Security-Token"]
        if credential == self._expired:
            return request.reply(400, b"<Error><Code>ExpiredToken</Code></Error>")
        upstream = http.client.HTTPConnection(self._address)
        upstream.request("GET", request.path, headers=dict(request.headers))
        response = upstream.getresponse()
        body = response.read()
        upstream.close()
        cut_at = None if self._expired else len(body) // 2
        self._expired = self._expired or credential
        return request.reply(response.status, body, response.getheaders(), cut_at)
