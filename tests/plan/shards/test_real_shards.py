"""From a timed run to balanced shards, on a real compiler and QEMU."""

import json

import pytest

from tests.support import c_model, crossproof, write_project

pytestmark = pytest.mark.slow
NAMES = ("a", "b", "c")
TIMES = {"a": 1, "b": 1, "c": 30}


def names(run):
    return sorted(each["name"] for each in run.results)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    config = {
        "targets": ["thumbv6m"],
        "inputs": ["ones"],
        "durations": "times.json",
        "models": [c_model(f"{name}.c") for name in NAMES],
    }
    files = {f"{n}.c": f"void kernel(const int *x, int *y) {{ *y = *x + '{n}'; }}" for n in NAMES}
    folder = write_project(tmp_path_factory.mktemp("shards"), config, files)
    # The file is not there yet, which only a shard minds.
    assert crossproof(folder, "package", "--out", "whole").status == 0
    seconds = {f"thumbv6m/open/c/{name}": {"ones": time} for name, time in TIMES.items()}
    (folder / "times.json").write_text(json.dumps({"format": 1, "seconds": seconds}))
    return folder


def test_a_run_is_timed_unless_it_is_cached_and_its_bundle_is_not(project):
    cold = crossproof(project, "replay", "whole", "--no-cache")
    assert all(each["seconds"] > 0 for each in cold.results)
    assert "3 cases timed" in crossproof(project, "durations", "--durations", "new.json").stdout
    warm = [crossproof(project, "test") for _ in range(2)][-1]
    assert {(each["cached"], each["seconds"]) for each in warm.results} == {(True, None)}
    bundle = "bundles/thumbv6m.tar.gz"
    assert (warm.out / bundle).read_bytes() == (project / "whole" / bundle).read_bytes()


def test_a_shard_with_no_case_fails_unless_it_is_left_to_the_merge(project):
    empty = ("test", "--shard", "4/4", "--out", "empty")
    refused = crossproof(project, *empty)
    assert (refused.status, "Shard 4/4 was dealt no case" in refused.stdout) == (1, True)
    assert crossproof(project, *empty, "--allow-empty").status == 0
    merged = crossproof(project, "report", "empty")
    assert (merged.status, "Shards 1/4, 2/4, 3/4 are missing." in merged.stdout) == (1, True)


def test_test_package_and_replay_assign_alike(project):
    assert names(crossproof(project, "test", "--shard", "1/2", "--out", "one")) == ["c"]
    assert crossproof(project, "package", "--shard", "2/2", "--out", "packed").status == 0
    assert names(crossproof(project, "replay", "packed", "--out", "two")) == ["a", "b"]
    assert crossproof(project, "report", "one", "two").status == 0
    assert "Shard 1/2 is missing." in crossproof(project, "report", "two").stdout

    replay = ("replay", "whole", "--shard", "2/2", "--out", "other")
    crossproof(project, *replay, "--config", "crossproof.yaml")
    assert crossproof(project, "report", "one", "other").status == 0
    # With neither --config nor --durations, a replay has no figures.
    crossproof(project, *replay)
    mixed = crossproof(project, "report", "one", "other")
    assert (mixed.status, "no file: 2/2 (other/results.json)" in mixed.stdout) == (2, True)
    assert "did not agree on which should take it" in mixed.one(name="a", missing=True)["message"]
