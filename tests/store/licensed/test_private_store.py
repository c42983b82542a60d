"""From a token to a file, against a real MinIO."""

import random
import traceback
from urllib.parse import parse_qs

import pytest
import requests

from crossproof.base.errors import CrossproofError, EnvironmentFailure, UsageError
from crossproof.config.ci import Triggers
from crossproof.store.downloads import download_s3
from crossproof.store.transfer.receive import Download
from tests.store.licensed.bucket import OWNER, OWNER_SECRET, ROLE, ExpiringRelay
from tests.store.licensed.issuer import AUDIENCE, BEARER, SUBJECT, new_key
from tests.store.web import Server, Web

pytestmark = pytest.mark.slow
DATA = random.Random(0).randbytes(600_000)
SUBJECTS = {
    "push": ["ref:refs/heads/main", "ref:refs/heads/master", "ref:refs/tags/v1.0"],
    "pull_request": ["pull_request"],
    "merge_group": ["ref:refs/heads/gh-readonly-queue/master/pr-7-5f3a"],
    "release": ["ref:refs/tags/v1.0"],
    "schedule": ["ref:refs/heads/develop"],
    "workflow_dispatch": ["ref:refs/heads/fix/overflow"],
}


@pytest.fixture
def get(bucket, set_variables, tmp_path):
    pinned = bucket.publish("data", DATA)
    set_variables(bucket.variables)

    def get(location=pinned["from"]):
        download_s3(location, tmp_path / "file", Download(pinned["sha256"], pause=lambda _: None))
        return (tmp_path / "file").read_bytes()

    return get


@pytest.fixture
def refusal(get, issuer, tmp_path):
    def refusal(*location, kind=EnvironmentFailure):
        with pytest.raises(CrossproofError) as caught:
            get(*location)
        assert type(caught.value) is kind
        with_debug = "".join(traceback.format_exception(caught.value))
        assert not [each for each in (*issuer.issued, BEARER, OWNER_SECRET) if each in with_debug]
        assert not list(tmp_path.glob("*file*"))
        return str(caught.value)

    return refusal


def test_github_gives_a_token_after_a_passing_failure(get, issuer, set_variables):
    set_variables(issuer.job_variables)
    issuer.faults[:] = [502, 504]
    assert get() == get("s3://tools/team/data") == DATA
    assert issuer.requests[-1][0] == f"/token?api-version=2.0&audience={AUDIENCE}"


@pytest.mark.parametrize("event", Triggers.model_fields)
def test_the_documented_trust_policy_admits_every_trigger(get, issuer, set_variables, event):
    for subject in SUBJECTS[event]:
        set_variables(CROSSPROOF_OIDC_TOKEN=issuer.token(sub=f"repo:example/firmware:{subject}"))
        assert get() == DATA


@pytest.mark.parametrize(
    "subject",
    [
        "example/firmware-2:ref:refs/heads/main",
        "other/firmware:pull_request",
        "example/firmware:environment:pages",
        "example/firmware:ref:refs/pull/7/merge",
    ],
)
def test_the_documented_trust_policy_admits_no_other(refusal, issuer, set_variables, subject):
    set_variables(CROSSPROOF_OIDC_TOKEN=issuer.token(sub=f"repo:{subject}"))
    assert f"subject: repo:{subject}" in refusal()


def test_a_token_in_a_variable(get, issuer, set_variables):
    set_variables(CROSSPROOF_OIDC_TOKEN=issuer.token())
    assert get() == DATA


@pytest.mark.parametrize("variable", ["CROSSPROOF_OIDC_TOKEN_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"])
def test_a_token_in_a_file(get, refusal, issuer, set_variables, tmp_path, variable):
    set_variables({variable: issuer.token()})
    assert f"Cannot read the file that {variable} names" in refusal()
    (tmp_path / "token").write_text(issuer.token() + "\n")
    set_variables({variable: tmp_path / "token"})
    assert get() == DATA


@pytest.mark.parametrize("profile", ["default", "work"])
def test_a_developers_profile(get, set_variables, tmp_path, profile):
    keys = tmp_path / "credentials"
    keys.write_text(f"[{profile}]\naws_access_key_id={OWNER}\naws_secret_access_key={OWNER_SECRET}")
    set_variables({"AWS_PROFILE": "work"} if profile == "work" else {})
    set_variables(AWS_SHARED_CREDENTIALS_FILE=keys)
    assert get() == DATA


def test_an_unknown_profile_is_named(refusal, set_variables):
    set_variables(AWS_PROFILE="wrok")
    assert "(wrok) could not be found" in refusal()


@pytest.mark.parametrize(
    ("claims", "words"),
    [
        ({"aud": "someone-else"}, ["STS refused", "audience: someone-else", SUBJECT]),
        ({"sub": "repo:other/fork:x"}, ["refused s3:GetObject", "subject: repo:other/fork:x"]),
        ({"exp": 1_700_000_000}, ["STS refused", "expired: 2023-11-14 22:13:20 UTC"]),
        ({"key": new_key()}, ["STS refused", "trust policy"]),
    ],
    ids=["audience", "subject", "expired", "signature"],
)
def test_a_wrong_token_is_refused_and_explained(refusal, issuer, set_variables, claims, words):
    set_variables(CROSSPROOF_OIDC_TOKEN=issuer.token(**claims))
    message = refusal()
    assert [word for word in [*words, f"role: {ROLE}"] if word not in message] == [], message


@pytest.mark.parametrize("token", ["garbage", "x"])
def test_something_that_is_no_token_is_refused(refusal, set_variables, token):
    set_variables(CROSSPROOF_OIDC_TOKEN=token)
    assert "token: not a JWT" in refusal()


def test_anonymous_access_is_refused(refusal, bucket):
    assert requests.get(f"{bucket.url}/tools/team/data", timeout=60).status_code == 403
    assert "id-token: write" in refusal()


def test_what_a_job_lacks_is_named(refusal, issuer, set_variables):
    set_variables(issuer.job_variables)
    assert "tools/team/absent" in refusal("store:absent")
    set_variables(ACTIONS_ID_TOKEN_REQUEST_TOKEN="stale")
    assert "answered 401, with no token" in refusal()
    set_variables(CROSSPROOF_ROLE_ARN="")
    assert "Set CROSSPROOF_ROLE_ARN" in refusal()
    set_variables(CROSSPROOF_STORE=f"https://me:{OWNER_SECRET}@tools/")
    assert "is not like s3://" in refusal(kind=UsageError)


def test_a_credential_that_runs_out_mid_download_is_renewed(get, bucket, issuer, set_variables):
    before = len(issuer.issued)
    with ExpiringRelay(bucket) as relay:
        set_variables(issuer.job_variables, AWS_ENDPOINT_URL_S3=relay.url)
        assert get() == DATA
    first, expired, renewed = (headers for _, headers in relay.requests)
    assert first["Range"] is None
    assert renewed["Range"] == expired["Range"]
    assert renewed["Range"].startswith("bytes=")
    assert len(issuer.issued) == before + 2


@pytest.mark.parametrize("variables", [{"CROSSPROOF_STORE": ""}, {"CROSSPROOF_OFFLINE": "1"}])
def test_with_no_store_or_offline_nothing_is_contacted(refusal, issuer, set_variables, variables):
    before = len(issuer.requests)
    with Web() as endpoint:
        set_variables(issuer.job_variables, variables, AWS_ENDPOINT_URL=endpoint.url)
        assert next(iter(variables)) in refusal()
    assert endpoint.requests == issuer.requests[before:] == []


class Parrot(Server):
    def answer(self, request):
        form = parse_qs(request.rfile.read(int(request.headers["Content-Length"])).decode())
        said = f"<Code>Bad</Code><Message>Who sent {form['WebIdentityToken'][0]}?</Message>"
        request.reply(400, f"<ErrorResponse><Error>{said}</Error></ErrorResponse>".encode())


def test_a_token_that_the_server_quotes_is_not_shown(refusal, issuer, set_variables):
    with Parrot() as parrot:
        set_variables(issuer.job_variables, AWS_ENDPOINT_URL=parrot.url)
        assert "Who sent ***?" in refusal()


@pytest.mark.parametrize("page", [b"<html><p>Sign in</p></html>", b"<html><p>Sign in", b""])
def test_an_endpoint_that_is_no_sts_is_explained(refusal, issuer, set_variables, page):
    with Web() as web:
        web.publish("", page)
        set_variables(issuer.job_variables, AWS_ENDPOINT_URL=web.url)
        assert "AWS_ENDPOINT_URL" in refusal()
