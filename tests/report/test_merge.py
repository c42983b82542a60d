"""`crossproof report` as a gate: it passes only when every planned case passed, once."""

import json

import pytest

from crossproof.report.merge.accounting import merge
from tests.report.making import case, document, results, save
from tests.support import crossproof, in_process

PLAN = [case("a"), case("b"), case("c")]
A, B, C = PLAN


def statuses(merged):
    return {each.name: each.status for each in merged.results}


def test_shards_merge_in_the_order_of_the_plan():
    parts = {"2": results([B], PLAN), "1": results([A, C], PLAN), "empty": results([], PLAN)}
    merged = merge(parts, ["thumbv6m"])
    assert [each.name for each in merged.results] == ["a", "b", "c"]
    assert merged.exit_status == 0


@pytest.mark.parametrize(
    ("second", "name", "words"),
    [
        (results([B], PLAN), "c", "Missing"),
        (results([A, B, C], PLAN), "a", "Repeated: this case has 2 results, in 1 (pass), 2 (pass)"),
        (results([B, C, C], PLAN), "c", "Repeated"),
        (results([B, C, case("d")], PLAN), "d", "Foreign: 2 has this case"),
        (results([B], [A, B]), "b", "Foreign: 2 was made from another plan"),
        (results([case("d", toolchain="licensed")]), "d", "Foreign: 2 used the licensed"),
        (results([B, C], PLAN).model_copy(update={"targets": {}}), "b", "2 has no plan"),
    ],
)
def test_a_case_that_is_not_accounted_for_is_an_error(second, name, words):
    merged = merge({"1": results([A], PLAN), "2": second})
    (result,) = [each for each in merged.results if each.name == name]
    assert (result.status, merged.exit_status) == ("error", 1)
    assert words in result.message
    assert merge({"again": merged}).exit_status == 1


def test_the_odd_shard_out_is_the_foreign_one_wherever_it_comes():
    merged = merge({"odd": results([A], [A]), "rest": results([B, C], PLAN)})
    assert statuses(merged) == {"a": "error", "b": "pass", "c": "pass"}


def test_an_empty_shard_of_another_plan_fails():
    merged = merge({"all": results(PLAN), "odd": results([], [A])})
    assert (merged.exit_status, merged.problems[0][:30]) == (2, "odd was made from another plan")


def test_a_later_merge_fills_what_an_earlier_one_missed():
    early = merge({"1": results([A], PLAN)}, ["hifi4"])
    late = merge({"early": early, "2": results([B, C], PLAN)})
    assert [each.target for each in late.results if each.failed] == ["hifi4"]
    assert merge({"late": late, "3": results([case(target="hifi4")])}).exit_status == 0


@pytest.mark.parametrize(
    ("cases", "status"),
    [
        ([A, case("b", "xfail"), case("c", "skip")], 0),
        ([A, case("b", "melted")], 1),
        ([case("b", "skip")], 1),
        ([case("a", "fault"), case("b", "error", cause="environment")], 3),
        ([case("a", "error", cause="input"), case("b", "error", cause="environment")], 2),
    ],
)
def test_exit_statuses_are_those_of_a_test(cases, status):
    assert merge({"1": results(cases)}).exit_status == status


def test_no_results_at_all_is_a_failure_that_names_the_targets(tmp_path):
    (tmp_path / "empty").mkdir()
    assert crossproof(tmp_path, "report", "empty").status == 1
    run = crossproof(tmp_path, "report", "empty", "--target", "hifi4,vision")
    assert run.status == 1
    assert "no results for vision" in run.one(target="vision", status="error")["message"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (json.dumps(document(PLAN))[:-20], "is not JSON"),
        (json.dumps(document(PLAN) | {"format": 2}), "has format 2"),
        ('{"results": []}', "no format number"),
        (json.dumps(document([A | {"status": None}])), "results.0.status"),
    ],
    ids=["cut", "newer", "alien", "wrong"],
)
def test_a_bad_file_is_refused_by_name_and_leaves_no_earlier_pass(tmp_path, text, words):
    file = save(tmp_path / "shards/1", PLAN) / "results.json"
    assert in_process(tmp_path, "report", "shards").status == 0
    file.write_text(text)
    run = in_process(tmp_path, "report", "shards")
    assert (run.status, "shards/1/results.json" in run.stderr) == (2, True)
    assert words in run.stderr
    assert not [each for each in run.out.iterdir() if each.suffix in (".json", ".xml", ".html")]


def test_logs_are_copied_and_no_other_file_is(tmp_path):
    logs = {"a": "logs/a.log", "b": "../secret", "c": "logs/link.log"}
    shard = save(tmp_path / "1", [case(name, "fault", log=log) for name, log in logs.items()])
    (shard / "logs").mkdir()
    (shard / "logs/a.log").write_text("the log")
    (tmp_path / "secret").write_text("private")
    (shard / "logs/link.log").symlink_to(tmp_path / "secret")
    run = crossproof(tmp_path, "report", "1")
    assert run.log(run.one(name="a")) == "the log"
    assert [each.name for each in run.out.glob("logs/*.log")] == ["a.log"]


def test_a_search_passes_over_its_own_output_and_the_baseline(tmp_path):
    save(tmp_path / "now", PLAN)
    save(tmp_path / "before", PLAN)
    for _ in range(2):
        assert crossproof(tmp_path, "report", ".", "--baseline", "before").status == 0
    (tmp_path / "now/results.json").unlink()
    assert crossproof(tmp_path, "report", ".", "--baseline", "before").status == 1


def test_a_run_s_own_results_are_never_lost(tmp_path):
    own = save(tmp_path / "build/crossproof", [case("a", "fault", log="logs/a.log")], PLAN)
    (own / "logs").mkdir()
    (own / "logs/a.log").write_text("the log")
    save(tmp_path / "other", [B, C], PLAN)
    assert crossproof(tmp_path, "report", "build/crossproof").status == 1
    assert "Choose another folder" in crossproof(tmp_path, "report", ".").stderr
    run = crossproof(tmp_path, "report", "misspelt")
    assert (run.status, run.log(run.one(name="a"))) == (2, "the log")
