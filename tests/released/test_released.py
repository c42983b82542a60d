"""What a release wrote opens whole. Each folder here is named after the commit that wrote it."""

import json
import shutil
from pathlib import Path

import pytest
from junitparser import JUnitXml

from tests.support import crossproof

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/results.json"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    """The results that the release wrote. Its files are in `tmp_path / "old"`."""
    shutil.copytree(request.param, tmp_path / "old")
    results = json.loads((request.param / "results.json").read_text())["results"]
    assert {each["status"] for each in results} == {"pass", "mismatch"}
    return [each | {"metrics": {"cycles": None} | each["metrics"]} for each in results]


def by_id(results, *keys):
    return {each["id"]: [each[key] for key in keys] for each in results}


def test_its_bundles_replay_with_the_same_verdicts_and_its_results_are_a_baseline(tmp_path, stored):
    run = crossproof(tmp_path, "replay", "old", "--no-cache", "--baseline", "old/results.json")
    assert run.status == 1
    keys = ("status", "max_abs_error", "metrics", "stand_in_for")
    assert by_id(run.results, *keys) == by_id(stored, *keys)
    assert by_id(run.results, "baseline") == by_id(stored, "metrics")


def test_its_results_are_reported_with_the_same_verdicts(tmp_path, stored):
    run = crossproof(tmp_path, "report", "old/results.json")
    assert run.status == 1
    keys = ("status", "message", "metrics", "warnings", "details", "reference")
    assert by_id(run.results, *keys) == by_id(stored, *keys)
    cases = [case for suite in JUnitXml.fromfile(str(run.out / "junit.xml")) for case in suite]
    assert len(cases) == len(stored)
    assert sum(case.is_passed for case in cases) == sum(e["status"] == "pass" for e in stored)
    page = (run.out / "report.html").read_text()
    assert all(each["name"] in page for each in stored)
