import json
from pathlib import Path

import pytest

from tests.github.projects import config, pull_request
from tests.support import write_project


@pytest.fixture
def matrix(cli):
    def run(settings, *flags):
        write_project(".", settings)
        done = cli("matrix", *flags)
        assert done.status == 0, done.text
        return json.loads(done.stdout)

    return run


def kinds(matrix):
    return {job["target"]: job["toolchain"] for job in matrix["build"]}


def left_out(matrix):
    return {each["target"]: each["reason"] for each in matrix["left_out"]}


@pytest.mark.parametrize(
    ("toolchain", "store", "event", "dsp", "secret"),
    [
        ("auto", "", {}, "open", "licensed"),
        ("auto", "s3://tools", {}, "licensed", "licensed"),
        ("open", "s3://tools", {}, "open", None),
        ("licensed", "", {}, "licensed", "licensed"),
        ("licensed", "", pull_request("acme/chip"), "licensed", "licensed"),
        ("licensed", "s3://tools", pull_request("other/chip"), "open", None),
        ("licensed", "s3://tools", pull_request(None), "open", None),
    ],
)
def test_who_gets_the_licensed_tools(matrix, monkeypatch, toolchain, store, event, dsp, secret):
    Path("event.json").write_text(json.dumps(event))
    monkeypatch.setenv("GITHUB_EVENT_PATH", "event.json")
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request" if event else "push")
    monkeypatch.setenv("CROSSPROOF_STORE", store)
    made = matrix(config(["plain", "dsp", "secret"], toolchain))
    assert [kinds(made).get(name) for name in ("plain", "dsp", "secret")] == ["open", dsp, secret]
    assert made["build"][1]["stand_in"] == (dsp == "open")
    assert left_out(made).get("secret", "").startswith("Not tested") == (secret is None)


def test_an_open_toolchain_with_a_private_part(matrix, monkeypatch):
    pin = {"from": "store:sdk.tar.gz", "sha256": "0" * 64}
    settings = config(["plain", "thumbv6m"])
    settings["define"] = settings["define"] | {
        "toolchains": {"arm-gcc": {"extends": "arm-gcc", "sources": [pin]}}
    }
    assert [job["private"] for job in matrix(settings)["test"]] == [False, True]
    assert "Not tested" in left_out(matrix(settings, "--fork"))["thumbv6m"]
    settings["define"]["toolchains"] = {
        "arm-gcc": {"extends": "arm-gcc", "frozen": {"x86_64": pin}}
    }
    monkeypatch.setenv("CROSSPROOF_STORE", "s3://tools")
    assert [job["private"] for job in matrix(settings)["test"]] == [True, True]
    assert [job["private"] for job in matrix(settings, "--fork")["test"]] == [False, False]


def test_the_shipped_targets_by_default(matrix):
    made = matrix({})
    assert kinds(made) == {"thumbv6m": "open", "hifi4": "open", "vision": "open"}
    assert left_out(made)["fusion_g3"]


def test_targets_are_left_out_with_a_reason_unless_asked_for(matrix):
    settings = config(left_out={"dsp": "Too slow."})
    made = matrix(settings)
    assert list(kinds(made)) == ["plain"]
    assert left_out(made).items() >= {"dsp": "Too slow.", "unlinkable": "It does not link."}.items()
    asked = matrix(settings, "--target", "dsp,unlinkable")
    assert list(kinds(asked)) == ["dsp", "unlinkable"]
    assert not left_out(asked).keys() & kinds(asked).keys()


def test_outputs_and_summary(matrix, monkeypatch):
    monkeypatch.setenv("GITHUB_OUTPUT", "outputs")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    settings = config(["cortex-m0"], shards=2, build_only="dsp", left_out={"plain": "a|b\n<i>"})
    matrix(settings, "--github-output")
    outputs = dict(line.split("=", 1) for line in Path("outputs").read_text().splitlines())
    assert [job["target"] for job in json.loads(outputs["build"])] == ["thumbv6m", "dsp"]
    tests = [(job["target"], job["shard"], job["native"]) for job in json.loads(outputs["test"])]
    assert tests == [("thumbv6m", 1, False), ("thumbv6m", 2, False)]
    assert (outputs["build-private"], outputs["tested"]) == ("[]", "thumbv6m")
    summary = Path("summary").read_text()
    assert "| dsp | open (stand-in) | built only |" in summary
    assert r"| left out | a\|b \<i\> |" in summary


def test_a_replay_in_cadences_simulator_is_marked_as_needing_consent(matrix):
    jobs = matrix(config(["hifi4", "thumbv6m"], "licensed") | {"define": {}})["test"]
    assert {job["target"]: job["native"] for job in jobs} == {"hifi4": True, "thumbv6m": False}


@pytest.mark.parametrize(
    ("settings", "flags", "words"),
    [
        (config(["plain"], build_only="plain"), (), "would test nothing"),
        (config(["secret"]), ("--fork",), "secret: Not tested"),
        (config(["pretend"], "licensed"), (), "has only a stand-in"),
        (config(shards=129), (), "258 jobs"),
        (config(build_only="plane"), (), "Did you mean 'plain'"),
        (config(), ("--github-output",), "GITHUB_OUTPUT is not set"),
    ],
)
def test_refusals(cli, settings, flags, words):
    write_project(".", settings)
    run = cli("matrix", *flags)
    assert (run.status, words in run.stderr) == (2, True), run.text
