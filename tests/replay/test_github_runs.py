import os
import time
from types import SimpleNamespace

import pytest

from crossproof.base.errors import UsageError
from crossproof.github import client
from crossproof.github.runs import find_token, parse_run_url
from tests.replay.github_server import SIGNATURE, TOKEN, GitHub, zipped
from tests.support import crossproof

GOOD = ("--case", "hifi4/open/c/good/ones")


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=slept.append, time=time.time))
    return slept


@pytest.fixture
def github(bundles, replay, pauses, monkeypatch):
    """A run with the artifacts that the generated workflow leaves. hifi4's bundle is number 2."""
    server = GitHub()
    for target, path in bundles.items():
        server.add(f"crossproof-bundle-{target}", zipped({path.name: path.read_bytes()}))
    server.add("crossproof-results-hifi4-1", zipped({"results.json": "{}"}))
    monkeypatch.setenv("GITHUB_SERVER_URL", server.api.url)
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    with server.api.running(), server.storage.running():
        yield server


def verdicts(run):
    keys = ("status", "message", "max_abs_error", "metrics")
    return {result["id"]: [result[key] for key in keys] for result in run.results}


def test_a_run_gives_the_original_verdicts(github, replay, original):
    run = replay(github.run_url, "--no-cache")
    assert (run.status, verdicts(run)) == (1, verdicts(original))
    assert sorted(github.downloaded) == [1, 2]
    assert f"crossproof replay {github.run_url} --case hifi4/open/c/wrong/ones" in run.stdout


@pytest.mark.slow
def test_an_empty_store_gets_the_emulator_alone(github, original, tmp_path):
    env = os.environ | {"CROSSPROOF_HOME": str(tmp_path / "home"), "PATH": os.defpath}
    run = crossproof(tmp_path, "replay", github.run_url, "--case", "thumbv6m/*", env=env)
    assert verdicts(run) == {k: v for k, v in verdicts(original).items() if "thumbv6m" in k}
    installed = (tmp_path / "home/toolchains").glob("*/[!.]*")
    assert [path.name.rpartition("-")[0] for path in installed] == ["qemu-arm"]


@pytest.mark.parametrize(
    ("tail", "flags", "downloaded"),
    [
        ("/job/99?pr=3#step:4:1", GOOD, [2]),
        ("/attempts/2", ("--case", "hi*/good/*"), [2]),
        ("", ("--case", "*/good/*"), [1, 2]),
        ("/artifacts/1", ("--case", "*/good/*"), [1]),
        ("", ("--case", "*/good/*", "--artifact", "*bundle-hifi4"), [2]),
    ],
)
def test_only_what_is_needed_is_downloaded(github, replay, tail, flags, downloaded):
    run = replay(github.run_url + tail, *flags)
    assert (run.status, github.downloaded) == (0, downloaded), run.text


def test_the_newest_of_a_name_is_taken_from_any_page(github, replay, bundles):
    for number in range(210):
        github.add(f"other-{number}", b"")
    # Uploaded with `archive: false`, by a server that lists no digest.
    later = {"created_at": "2026-01-11T00:00:00Z", "digest": None}
    newest = github.add("crossproof-bundle-hifi4", bundles["hifi4"].read_bytes(), **later)
    github.add("crossproof-bundle-hifi4", b"an earlier attempt's")
    assert (replay(github.run_url, *GOOD).status, github.downloaded) == (0, [newest])


def test_credentials_reach_the_api_alone(github, replay, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password something\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert replay(github.run_url.replace("/chip/", "/old-name/"), *GOOD).status == 0
    assert {header for _, header in github.api.requests} == {f"Bearer {TOKEN}"}
    assert {header for _, header in github.storage.requests} == {None}


def test_gh_supplies_the_token(github, replay, tmp_path, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    refused = replay(github.run_url, *GOOD)
    assert (refused.status, "gh auth login" in refused.stderr) == (3, True)
    gh = tmp_path / "bin/gh"
    gh.parent.mkdir()
    host = github.api.url.removeprefix("http://")
    gh.write_text(f'#!/bin/sh\n[ "$*" = "auth token --hostname={host}" ] && echo {TOKEN}\n')
    gh.chmod(0o755)
    assert replay(github.run_url, *GOOD).status == 0


def test_a_token_is_found_only_for_its_own_host(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("GH_TOKEN", "public")
    monkeypatch.setenv("GH_HOST", "git.acme.example")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "private")
    hosts = ("github.com", "git.acme.example", "github.com.other.example", "acme.ghe.com")
    runs = [parse_run_url(f"https://{host}/a/b/actions/runs/1") for host in hosts]
    assert [(run.api, find_token(run, None)) for run in runs] == [
        ("https://api.github.com", "public"),
        ("https://git.acme.example/api/v3", "private"),
        ("https://github.com.other.example/api/v3", None),
        ("https://api.acme.ghe.com", None),
    ]


@pytest.mark.parametrize(
    "url", ["http://github.com/a/b/actions/runs/1", "https://github.com/a/b/pull/4/checks"]
)
def test_a_near_miss_of_a_url_is_explained(url):
    with pytest.raises(UsageError, match=r"Copy it|copy its URL"):
        parse_run_url(url)


def test_passing_trouble_is_waited_out(github, replay, pauses):
    github.api.first["/runs/"] = [(429, {"Retry-After": 7}, {}), (502, {}, b"")]
    github.api.first["/zip"] = [(403, {}, {"message": "You have exceeded a secondary rate limit"})]
    github.storage.first["/"] = [(403, {}, b"expired"), (200, {"Content-Length": 999}, b"cut")]
    assert replay(github.run_url, *GOOD).status == 0
    assert (pauses[0], pauses[2], len(pauses)) == (7, 60, 5)
    assert sum("/zip" in path for path, _ in github.api.requests) == 4


def spent(github):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3000}
    github.api.first["/runs/"] = [(403, headers, {"message": "API rate limit exceeded"})]


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        (spent, 3, "rate limit is reached until"),
        (lambda g: g.artifacts[1].update(expired=True), 2, "hifi4 expired on 2026-01-24"),
        (lambda g: g.api.first.update({"/zip": [(410, {}, {})]}), 2, "has expired"),
        (lambda g: g.artifacts[1].update(digest="sha256:" + "0" * 64), 2, "not match the digest"),
        (lambda g: g.artifacts.pop(1), 2, "no bundle for the case"),
        (lambda g: g.artifacts.clear(), 2, "may still be running"),
        (lambda g: setattr(g, "run_url", g.run_url + "0"), 2, "private repository needs a token"),
        (lambda g: g.api.first.update({"/runs/": [(200, {}, b"<html>")]}), 3, "not answer with"),
        (lambda g: g.storage.first.update({"/": [(500, {}, b"")] * 9}), 3, "answered 500"),
        (lambda g: g.api.first.update({"/zip": [(403, {}, {"message": "No"})]}), 3, "403: No"),
    ],
)
def test_trouble_is_named_and_leaks_nothing(github, replay, change, status, words):
    change(github)
    run = replay(github.run_url, *GOOD)
    assert (run.status, words in run.stderr) == (status, True), run.text
    assert TOKEN not in run.text and SIGNATURE not in run.text
    assert not (run.out / "results.json").exists()
