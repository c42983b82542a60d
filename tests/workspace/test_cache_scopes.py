"""Which scopes of the shared cache a job reads and writes."""

import json

import pytest

from crossproof.base.errors import UsageError
from crossproof.cli.arguments import parse_arguments
from crossproof.workspace.cache.shared.scopes import Scopes, current_scopes

MAIN = "branch/main"


def scopes(origin):
    def short(location):
        return location and location.removeprefix("store:cache/acme/chip/")

    return short(origin.writable), list(map(short, origin.readable))


@pytest.fixture
def on_github(monkeypatch, tmp_path):
    def origin(event, ref, base=""):
        payload = {"repository": {"default_branch": "main"}}
        if event == "merge_group":
            payload["merge_group"] = {"base_ref": "refs/heads/next"}
        (tmp_path / "event.json").write_text(json.dumps(payload))
        values = {"EVENT_NAME": event, "REF": ref, "BASE_REF": base, "REPOSITORY": "acme/chip"}
        for name, value in (values | {"EVENT_PATH": str(tmp_path / "event.json")}).items():
            monkeypatch.setenv(f"GITHUB_{name}", value)
        return current_scopes()

    return origin


@pytest.mark.parametrize(
    ("run", "writes", "reads"),
    [
        (("push", "refs/heads/main"), MAIN, [MAIN]),
        (("schedule", "refs/heads/main"), MAIN, [MAIN]),
        (("push", "refs/heads/main/x"), "branch/main%2Fx", ["branch/main%2Fx", MAIN]),
        (("push", "refs/tags/main"), None, [MAIN]),
        (("pull_request", "refs/pull/7/merge", "next"), "pull/7", ["pull/7", "branch/next", MAIN]),
        # Once it is merged, a pull request's event has the ref of its base.
        (("pull_request", "refs/heads/main", "main"), None, [MAIN]),
        (("pull_request_target", "refs/heads/main", "main"), None, [MAIN]),
        (("workflow_run", "refs/heads/main"), None, [MAIN]),
        (("merge_group", "refs/heads/gh-readonly-queue/next/pr-7"), None, ["branch/next", MAIN]),
    ],
)
def test_github(on_github, run, writes, reads):
    assert scopes(on_github(*run)) == (writes, reads)


def test_no_flag_makes_a_pull_request_a_branch(on_github):
    request = on_github("pull_request", "refs/pull/7/merge", "main")
    assert scopes(request.given(None, "main", ""))[0] == "pull/7"
    assert on_github("issue_comment", "refs/heads/main").given(None, "main", None).writable is None


@pytest.mark.parametrize(
    ("variables", "writes"),
    [
        ({"COMMIT_BRANCH": "main"}, MAIN),
        ({"MERGE_REQUEST_IID": "7", "MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}, "pull/7"),
        ({"EXTERNAL_PULL_REQUEST_IID": "7", "COMMIT_BRANCH": "main"}, "pull/7"),
        ({"COMMIT_TAG": "main"}, None),
    ],
)
def test_gitlab(monkeypatch, variables, writes):
    monkeypatch.setattr("os.environ", {"GITLAB_CI": "true"})
    for name, value in {"PROJECT_PATH": "acme/chip", "DEFAULT_BRANCH": "main", **variables}.items():
        monkeypatch.setenv(f"CI_{name}", value)
    assert scopes(current_scopes()) == (writes, [MAIN] if writes != "pull/7" else [writes, MAIN])


@pytest.mark.parametrize(
    ("repository", "branch"), [("acme/chip", None), (None, "main"), ("a/../b", "main"), ("a", "..")]
)
def test_an_unknown_or_impossible_origin_has_no_scope(repository, branch):
    with pytest.raises(UsageError):
        scopes(Scopes().given(repository, branch, None))


@pytest.mark.parametrize("flag", ["--pull-request=false", "--name=a/b", "--part=.."])
def test_a_flag_that_would_name_the_wrong_pack_is_refused(capsys, flag):
    with pytest.raises(SystemExit, match="2"):
        parse_arguments(["cache", "push", flag])
    assert f"argument {flag.partition('=')[0]}: " in capsys.readouterr().err
