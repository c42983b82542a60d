"""`crossproof cache`, against a real MinIO with the policy in docs/reference/shared-cache.md."""

import gzip
import hashlib
import itertools
import json
import os
import random
import shutil
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError

from crossproof import main
from crossproof.base import locations
from crossproof.store import access
from crossproof.store.transfer.sign_in import SignIn
from crossproof.workspace.cache.entries import Entries, Entry, machine_cache
from tests.store.licensed.bucket import cache_policy, running_minio
from tests.store.licensed.issuer import BEARER
from tests.store.web import Server, Web
from tests.support import Run, c_model, crossproof, write_project

pytestmark = pytest.mark.slow
TOP = "team/cache/example/firmware"
MAIN_PACK = f"{TOP}/branch/main/default/1.pack"
MAIN = {"GITHUB_EVENT_NAME": "push", "GITHUB_REF": "refs/heads/main", "GITHUB_BASE_REF": ""}
DAY = 24 * 3600


def pull_request(number):
    ref = f"refs/pull/{number}/merge"
    return {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_REF": ref, "GITHUB_BASE_REF": "main"}


def key_of(name):
    return hashlib.sha256(str(name).encode()).hexdigest()


@pytest.fixture(scope="module")
def minio(bare_machine, issuer, tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio"), issuer, cache_policy()) as bucket:
        yield bucket


@pytest.fixture
def stored(minio):
    """The bucket's objects by key. It starts empty."""

    def stored():
        listed = minio.owner.list_objects_v2(Bucket="tools").get("Contents", ())
        keys = [each["Key"] for each in listed]
        return {k: minio.owner.get_object(Bucket="tools", Key=k)["Body"].read() for k in keys}

    for key in stored():
        minio.owner.delete_object(Bucket="tools", Key=key)
    return stored


class Job:
    """The newest one has the environment."""

    def __init__(self, capsys, flags):
        self._capsys, self._flags = capsys, flags
        self.folder, limit = machine_cache()
        self.entries = Entries(self.folder, limit)

    def cache(self, *words):
        run = Run(main(["cache", *words, *self._flags]), *self._capsys.readouterr(), None)
        assert run.status == 0 or "--strict" in words, run.text
        return run

    def pull(self):
        run = self.cache("pull", "--strict")
        assert run.status == 0, run.text
        return self

    def push(self):
        run = self.cache("push", "--strict")
        assert run.status == 0, run.text
        return run.stdout

    def make(self, *names, content=b"made"):
        for name in names:
            self.entries.put(key_of(name), Entry(name, [content]))
        return self

    def use(self, *names):
        return [entry and entry.files[0] for entry in map(self.entries.get, map(key_of, names))]

    @property
    def held(self):
        lines = (self.entries.read(each.key).split(b"\n") for each in self.entries.files())
        return {json.loads(each[1])[0] for each in lines}


@pytest.fixture
def job(minio, stored, issuer, set_variables, tmp_path, capsys):
    numbers = itertools.count()

    def job(event=MAIN, *flags, **variables):
        subject = "pull_request" if event["GITHUB_BASE_REF"] else f"ref:{event['GITHUB_REF']}"
        usual = {
            "GITHUB_REPOSITORY": "example/firmware",
            "CROSSPROOF_HOME": tmp_path / f"home{next(numbers)}",
            "CROSSPROOF_CACHE_SIZE": "",
            "CROSSPROOF_OIDC_TOKEN": issuer.token(sub=f"repo:example/firmware:{subject}"),
        }
        set_variables(minio.variables, event, usual, variables)
        return Job(capsys, flags)

    return job


def test_thousands_of_entries_travel_in_one_object_and_only_when_some_are_new(job, stored):
    assert "Pushed 2,000 entries" in job().pull().make(*range(2000)).push()
    assert list(stored()) == [MAIN_PACK]
    second = job().pull()
    assert second.use(*range(2000)) == [b"made"] * 2000
    assert "nothing new" in second.push()
    assert "Pushed 2,000 entries" in second.make(7, content=b"changed").push()
    assert "nothing new" in second.push()


def test_a_pull_request_reads_mains_and_stores_only_its_own_where_main_never_looks(job, stored):
    job().pull().make("shared", "edited").push()
    before = stored()[MAIN_PACK]
    request = job(pull_request(7)).pull()
    assert request.use("shared") == [b"made"]
    assert "Pushed 2 entries" in request.make("edited", "new", content=b"theirs").push()
    assert stored().keys() == {MAIN_PACK, f"{TOP}/pull/7/default/1.pack"}
    assert stored()[MAIN_PACK] == before
    names = ("shared", "edited", "new")
    assert job(pull_request(7)).pull().use(*names) == [b"made", b"theirs", b"theirs"]
    for other in (MAIN, pull_request(8)):
        assert job(other).pull().use(*names) == [b"made", b"made", None]


def test_a_pull_request_that_takes_an_edit_back_stops_hiding_mains_entry(job):
    job().pull().make("a").push()
    job(pull_request(7)).pull().make("a", content=b"edited").push()
    job(pull_request(7)).pull().make("a").push()
    assert job(pull_request(7)).pull().use("a") == [b"made"]


@pytest.mark.parametrize(
    ("subject", "allowed"),
    [
        ("example/firmware:ref:refs/heads/main", {"get main", "put main"}),
        ("example/firmware:pull_request", {"get main", "get pull", "put pull"}),
        ("example/firmware:ref:refs/heads/main-2", {"get main"}),
        ("example/firmware:ref:refs/heads/gh-readonly-queue/main/pr-7-5f3a", {"get main"}),
        ("example/firmware:ref:refs/tags/main", {"get main"}),
        ("example/firmware:environment:licensed", set()),
        ("other/firmware:ref:refs/heads/main", set()),
    ],
)
def test_the_policy_holds_whatever_the_client_asks(job, minio, issuer, subject, allowed):
    job(CROSSPROOF_OIDC_TOKEN=issuer.token(sub=f"repo:{subject}"))
    client = SignIn(access.identity(), time.sleep).client(tries=1)
    actions = {"get": client.get_object, "put": client.put_object, "delete": client.delete_object}
    keys = {"main": MAIN_PACK, "pull": f"{TOP}/pull/7/default/1.pack", "tools": "team/tools.tgz"}
    granted = set()
    for (verb, action), (name, key) in itertools.product(actions.items(), keys.items()):
        minio.owner.put_object(Bucket="tools", Key=key)
        try:
            action(Bucket="tools", Key=key)
            granted.add(f"{verb} {name}")
        except ClientError as error:
            assert error.response["Error"]["Code"] == "AccessDenied"
    assert granted == allowed


def test_a_pull_request_that_claims_to_be_main_is_refused_and_only_warned(job, stored, issuer):
    token = issuer.token(sub="repo:example/firmware:pull_request")
    liar = job(MAIN, CROSSPROOF_OIDC_TOKEN=token, GITHUB_ACTIONS="true").make("forged")
    (line,) = liar.cache("push").text.splitlines()
    assert line.startswith("::warning::cache push: The private store refused s3:PutObject")
    assert "subject: repo:example/firmware:pull_request" in line and token not in line
    assert line.endswith("See `crossproof docs shared-cache`.")
    assert (liar.cache("push", "--strict").status, stored()) == (3, {})


def test_shards_read_each_other_and_keep_what_they_used(job):
    for part in "12":
        job(MAIN, "--part", part).pull().make(part, f"moves from {part}").push()
    first = job(MAIN, "--part", "1").pull()
    assert first.use("moves from 2") == [b"made"]
    assert "Pushed 3 entries" in first.push()
    assert job(MAIN, "--name", "other").pull().held == set()


def test_a_pack_sheds_what_goes_unused_and_is_renewed_while_in_use(job, monkeypatch):
    first = job().make("old", "recent", "used")
    for name, days in (("old", 8), ("recent", 3)):
        (file,) = first.folder.glob(f"*/{key_of(name)}")
        os.utime(file, (time.time() - days * DAY,) * 2)
    first.push()
    assert "nothing new" in job().pull().push()
    second = job().pull()
    second.use("used")
    tomorrow = time.time() + 1.5 * DAY
    with monkeypatch.context() as patch:
        patch.setattr(
            "crossproof.workspace.cache.shared.push.time", type("", (), {"time": lambda: tomorrow})
        )
        assert "Pushed 2 entries" in second.push()
    assert job().pull().held == {"recent", "used"}


def test_the_size_limit_bounds_a_push_and_a_pull(job):
    small = {"CROSSPROOF_CACHE_SIZE": "100 KiB"}
    assert "Pushed 10 entries" in job(**small).make(*range(50), content=bytes(10_000)).push()
    job().make(*range(500)).push()
    limited = job(**small)
    assert "kept some out" in limited.cache("pull").stdout
    assert len(limited.held) == 25


def forged(key, body):
    data = hashlib.sha256(key.encode() + body).hexdigest().encode() + b"\n" + body
    return struct.pack(">32sQQ", bytes.fromhex(key), 2**64 - 1, len(data)) + data


def opening(pack):
    return gzip.decompress(pack).partition(b"\n")[0] + b"\n"


def repacked(change):
    return lambda pack: gzip.compress(change(gzip.decompress(pack)))


@pytest.mark.parametrize(
    "damage",
    [
        lambda pack: b"",
        lambda pack: b"<html>Sign in</html>",
        lambda pack: pack[: len(pack) // 2],
        lambda pack: pack[:5000] + b"\0\1\2\3" + pack[5004:],
        repacked(lambda plain: plain[:-1] + b"!"),
        repacked(lambda plain: plain.replace(b"pack 1", b"pack 2", 1)),
        repacked(lambda plain: plain.replace(bytes.fromhex(key_of(1)), b"../" * 10 + b"xx")),
        repacked(lambda plain: plain + struct.pack(">32sQQ", b"", 0, 2**63)),
        repacked(lambda plain: plain + bytes(30 << 20)),
    ],
    ids=["empty", "html", "cut", "flipped", "edited", "newer", "path", "huge", "zeros"],
)
def test_a_bad_pack_is_a_warning_and_a_miss_and_is_mended(job, minio, stored, tmp_path, damage):
    content = random.Random(0).randbytes(40_000)
    job().make(0, 1, 2, content=content).push()
    minio.owner.put_object(Bucket="tools", Key=MAIN_PACK, Body=damage(stored()[MAIN_PACK]))
    victim, before = job(), set(tmp_path.rglob("*"))
    assert victim.cache("pull").stderr.startswith(f"warning: cache pull: s3://tools/{MAIN_PACK} ")
    assert set(victim.use(0, 1, 2)) <= {content, None}
    written = {each for each in set(tmp_path.rglob("*")) - before if each.is_file()}
    assert all(each.parents[1] == victim.folder for each in written)
    victim.make(0, 1, 2, content=content).push()
    assert job().pull().use(0, 1, 2) == [content] * 3


def test_nonsense_with_a_good_checksum_is_a_miss_and_odd_names_are_passed_over(job, minio, stored):
    job().make("good").push()
    bodies = [b"\xff", b"7\n", b'[0, ["x"]]\n', b"[0, [5]]\nab", b"[" * 100_000]
    records = b"".join(forged(key_of(index), body) for index, body in enumerate(bodies))
    pack = gzip.compress(opening(stored()[MAIN_PACK]) + records)
    for name in ("2.pack", "\x1b[2J .pack", "notes.txt", "inner/3.pack"):
        minio.owner.put_object(Bucket="tools", Key=MAIN_PACK.replace("1.pack", name), Body=pack)
    victim = job()
    assert "Pulled 2 packs" in victim.cache("pull").stdout
    assert victim.use(*range(5), "good") == [None] * 5 + [b"made"]


@pytest.mark.parametrize("fault", [403, 503, "html"])
def test_a_store_that_is_down_is_only_a_warning(job, issuer, fault):
    class Broken(Server):
        def answer(self, request):
            echo = f"<Error><Message>{request.headers['X-Amz-Security-Token']}</Message></Error>"
            self.secret = request.headers["X-Amz-Security-Token"]
            request.reply(*((200, b"<html><p>") if fault == "html" else (fault, echo.encode())))

    with Broken() as broken:
        signed_in = issuer.job_variables | {"CROSSPROOF_OIDC_TOKEN": ""}
        run = job(AWS_ENDPOINT_URL_S3=broken.url, **signed_in).cache("pull")
    assert run.stderr.startswith("warning: cache pull: ") and "tools/team/cache" in run.stderr
    assert not [each for each in (broken.secret, BEARER, *issuer.issued) if each in run.text]


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"CROSSPROOF_STORE": ""}, "CROSSPROOF_STORE is not set"),
        ({"CROSSPROOF_OIDC_TOKEN": ""}, "there is no OIDC token"),
        ({"CROSSPROOF_OFFLINE": "1"}, "this run is offline"),
    ],
)
def test_with_no_store_or_no_identity_nothing_is_contacted(job, variables, words):
    with Web() as web:
        alone = job(AWS_ENDPOINT_URL=web.url, **variables).make("a")
        for action in ("pull", "push"):
            assert words in alone.cache(action).stdout
            assert alone.cache(action, "--strict").status == 3
    assert web.requests == []


def test_a_pack_takes_entries_and_nothing_else_from_the_machine(job, stored):
    machine = job().make("a")
    (entry,) = machine.folder.glob("??/*")
    licence = locations.home() / "licensed/license.dat"
    licence.parent.mkdir()
    for file in (licence, entry.with_name("stray"), entry.with_name(entry.name[:2] * 32)):
        file.write_text("LICENCE-KEY")
    entry.with_name(entry.name[:4] * 16).symlink_to(licence)
    assert "Pushed 1 entry" in machine.push()
    assert b"LICENCE-KEY" not in gzip.decompress(stored()[MAIN_PACK])


def test_jobs_that_push_and_pull_at_once_see_only_whole_packs(job):
    environments = []
    for number in range(4):
        job().make(*range(300), content=random.Random(number).randbytes(20_000))
        environments.append(dict(os.environ))

    def work(env):
        command = [sys.executable, "-m", "crossproof", "cache", "--strict"]
        runs = [subprocess.run([*command, each], env=env) for each in ("push", "pull", "push")]
        return [each.returncode for each in runs]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, environments)) == [[0, 0, 0]] * 4
    (content,) = set(job().pull().use(*range(300)))
    assert len(content) == 20_000


def test_a_second_machine_reuses_a_real_run_but_not_after_an_edit(job, issuer, tmp_path):
    assert crossproof(tmp_path, "fetch", "--target", "thumbv6m").status == 0
    toolchains = locations.home() / "toolchains"
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": [c_model("k.c")]}
    source = '#include "k.h"\nvoid kernel(const int *x, int *y) { *y = *x + OFFSET; }'

    def run(event, offset, checkout="checkout"):
        machine = job(event).pull()
        (locations.home() / "toolchains").symlink_to(toolchains)
        files = {"k.c": source, "k.h": f"#define OFFSET {offset}"}
        shutil.rmtree(tmp_path / checkout, ignore_errors=True)
        result = crossproof(write_project(tmp_path / checkout, config, files), "test").one()
        return result["status"], result["cached"], "Pushed" in machine.push()

    assert run(MAIN, "1") == ("pass", False, True)
    assert run(MAIN, "1") == ("pass", True, False)
    assert run(pull_request(7), "(sizeof(void *) == 4)") == ("mismatch", False, True)
    assert run(MAIN, "1", "elsewhere")[:2] == ("pass", True)
    secrets = [each.encode() for each in issuer.issued]
    kept = (each.read_bytes() for each in tmp_path.glob("home*/cache/**/*") if each.is_file())
    assert not any(secret in data for data in kept for secret in secrets)
