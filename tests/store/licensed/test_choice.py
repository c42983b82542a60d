"""Which toolchain a target gets, and what it says about why."""

import json

import pytest

from crossproof.base.errors import UsageError
from crossproof.config.project_file import load_project
from crossproof.plan.planner import Request, plan_targets
from tests.support import c_model, crossproof, write_project

TOOLS = {
    "extends": "cadence-hifi4",
    "xtensa": {"core": "ours"},
    "sources": {"from": "store:tools.tgz", "sha256": "0" * 64},
}
STORE = {"CROSSPROOF_STORE": "s3://tools", "CROSSPROOF_ROLE_ARN": "arn:aws:iam::1:role/read"}
IDENTITY = {"CROSSPROOF_OIDC_TOKEN": "unread"}


def event(folder, name, head):
    request = {
        "head": {"repo": head and {"full_name": head}},
        "base": {"repo": {"full_name": "a/b"}},
    }
    (folder / "event.json").write_text(json.dumps({"pull_request": request}))
    return {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(folder / "event.json")}


@pytest.fixture
def choose(tmp_path):
    def choose(target="hifi4", flag=None, targets=None, **config):
        define = {"toolchains": {"cadence-hifi4": TOOLS}, "targets": targets or {}}
        project = load_project(write_project(tmp_path, {"define": define, **config}))
        (planned,) = plan_targets(project, Request(targets=(target,), toolchain=flag))
        return f"{planned.kind}: {planned.reason}"

    return choose


@pytest.mark.parametrize(
    ("variables", "start"),
    [
        ({}, "open: CROSSPROOF_STORE is not set"),
        (IDENTITY | {"CROSSPROOF_STORE": ""}, "open: CROSSPROOF_STORE is not set"),
        (STORE, "open: there is no OIDC token or AWS profile"),
        (STORE | IDENTITY, "licensed: there is a private store, and the token in"),
        (STORE | {"AWS_PROFILE": "work"}, "licensed: there is a private store, and this machine's"),
    ],
)
def test_auto_needs_a_store_and_an_identity(choose, set_variables, variables, start):
    set_variables(variables)
    assert choose().startswith(start)
    assert choose(flag="open") == "open: "
    assert choose("vision").endswith("the project names no core for cadence-vision)")


@pytest.mark.parametrize(
    ("name", "head", "expected"),
    [
        (
            "pull_request",
            "someone/b",
            "open: a fork's pull request cannot reach the licensed tools",
        ),
        ("pull_request", None, "open: a fork's pull request cannot reach the licensed tools"),
        ("pull_request", "a/b", "licensed: the project requires it"),
        ("pull_request_target", "someone/b", "licensed: the project requires it"),
        ("push", "a/b", "licensed: the project requires it"),
    ],
)
def test_only_a_fork_is_excused_a_requirement(
    choose, set_variables, tmp_path, name, head, expected
):
    set_variables(STORE, event(tmp_path, name, head))
    assert choose(toolchain="licensed") == expected
    assert choose(flag="licensed") == "licensed: "
    (tmp_path / "event.json").write_text("{")
    assert choose(toolchain="licensed").startswith("licensed")


def test_a_gitlab_fork_is_excused_too(choose, set_variables):
    set_variables(CI_MERGE_REQUEST_SOURCE_PROJECT_ID=2, CI_MERGE_REQUEST_PROJECT_ID=1)
    assert choose(toolchain="licensed").startswith("open: a fork's")
    set_variables(CI_MERGE_REQUEST_SOURCE_PROJECT_ID=1)
    assert choose(toolchain="licensed").startswith("licensed")


def test_one_installed_core_does_not_pass_for_every_target(choose, set_variables, tmp_path):
    tools = tmp_path / "RJ-2025.5-linux" / "XtensaTools"
    write_project(tools, {}, {"bin/xt-clang": "", "config/XRC_Vision_110-params": ""})
    (tools / "bin/xt-clang").chmod(0o755)
    set_variables(XTENSA_TOOLCHAIN=tmp_path, TOOLCHAIN_VER=tools.parent.name)
    set_variables(XTENSA_CORE="XRC_Vision_110")
    assert choose("vision") == "licensed: its tools are installed on this machine"
    assert choose("hifi4").startswith("open")


def test_fusion_g3_is_left_out_and_says_why(choose):
    assert "left out of the matrix because ExecuTorch's Fusion G3" in choose("fusion_g3")
    assert "left out" not in choose("mine", targets={"mine": {"extends": "fusion_g3"}})
    with pytest.raises(UsageError, match="has no open toolchain"):
        choose("fusion_g3", "open")


def test_a_forks_pull_request_is_tested_on_the_stand_in_and_a_trusted_event_fails(
    set_variables, tmp_path
):
    config = {"toolchain": "licensed", "inputs": ["ones"], "models": [c_model("copy.c")]}
    config["define"] = {"toolchains": {"cadence-hifi4": TOOLS}}
    write_project(tmp_path, config, {"copy.c": "void kernel(const int *i, int *o) { *o = *i; }"})
    set_variables(STORE, event(tmp_path, "pull_request", "someone/b"))
    fork = crossproof(tmp_path, "test", "--target", "hifi4,fusion_g3")
    assert fork.status == 0, fork.text
    assert fork.one(target="hifi4", toolchain="open", stand_in=True)["status"] == "pass"
    assert "Not tested" in fork.one(target="fusion_g3", status="skip")["message"]
    assert "a fork's pull request cannot reach the licensed tools" in fork.text
    set_variables(event(tmp_path, "push", "a/b"))
    trusted = crossproof(tmp_path, "test", "--target", "hifi4")
    assert trusted.status == 3
    assert "id-token: write" in trusted.one(toolchain="licensed")["message"]
