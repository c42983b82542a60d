"""`crossproof durations`, and the file that it writes."""

import json
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossproof.plan.shards.durations import Durations
from crossproof.plan.shards.durations_file import read_durations, write_durations
from tests.report.making import case, save
from tests.support import in_process, write_project

FILE = Path("crossproof-durations.json")
BUILD = "thumbv6m/open/onnx/a"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(in_process, tmp_path)


@pytest.fixture
def record(cli):
    def record(cases, *flags):
        save(Path("build/crossproof"), cases)
        return cli("durations", *flags)

    return record


def recorded(file=FILE):
    return {each.split("/")[3]: time for each, time in read_durations(file).recorded.items()}


@given(
    st.dictionaries(
        st.builds("m0/open/c/{}/{}".format, st.text(), st.sampled_from(["ones", 'a"b', "é"])),
        st.integers(0, 10**10),
    )
)
def test_what_is_written_is_read_back(tmp_path_factory, milliseconds):
    file = tmp_path_factory.getbasetemp() / "round-trip.json"
    write_durations(Durations(milliseconds), file)
    assert read_durations(file).recorded == milliseconds


def test_shards_results_make_a_file_with_a_line_for_each_build(cli):
    plan = [case("b", seconds=12.345), case("a", seconds=0.5), case("a", inputs="z", seconds=0.004)]
    save(Path("shards/1"), plan[:1], plan)
    save(Path("shards/2"), plan[1:], plan)
    assert "put `durations: crossproof-durations.json` in" in cli("durations", "shards").stdout
    assert FILE.read_text().splitlines() == [
        '{"format": 1, "seconds": {',
        '  "thumbv6m/open/onnx/a": {"ones": 0.5, "z": 0.004},',
        '  "thumbv6m/open/onnx/b": {"ones": 12.0}',
        "}}",
    ]
    assert cli("report", "shards").status == 0
    assert cli("durations", "--durations", "merged.json").status == 0
    assert Path("merged.json").read_text() == FILE.read_text()


def test_only_a_real_change_in_a_typical_run_changes_a_figure(record):
    record([case(name, seconds=2) for name in "abcde"] + [case("tiny", seconds=0.01)])
    run = record(
        [
            case("a", seconds=2.6),
            case("b", cached=True),
            case("c", "timeout", seconds=60),
            case("d", "build-error", seconds=0),
            case("e", "xfail", seconds=9),
            case("tiny", seconds=0.04),
            case("new", cached=True),
        ]
    )
    assert recorded() == dict.fromkeys("abcd", 2000) | {"e": 9000, "tiny": 10}
    assert "3 cases timed, 0 new, 1 changed" in run.stdout
    assert "1 planned case will be estimated" in run.stdout


def test_a_warm_run_spoils_no_file_and_makes_none(record):
    warm = [case(cached=True)]
    refused = record(warm)
    assert (refused.status, "--no-cache" in refused.stderr, FILE.exists()) == (2, True, False)
    record([case(seconds=3)])
    said = record(warm).stdout
    assert ("is unchanged" in said, "--no-cache" in said, recorded()) == (True, True, {"net": 3000})


def test_only_prune_removes_and_only_from_the_targets_that_ran(record):
    record([case("a", seconds=1), case("gone", seconds=1), case("b", target="hifi4", seconds=1)])
    assert "--prune would remove 1 case" in record([case("a", seconds=1)]).stdout
    assert set(recorded()) == {"a", "b", "gone"}
    record([case("a", cached=True)], "--prune")
    assert set(recorded()) == {"a", "b"}


def test_the_configs_file_is_relative_to_the_config(record):
    write_project("ml", {"durations": "ci/times.json"})
    assert "put `durations" not in record([case(seconds=1)], "--config", "ml").stdout
    assert recorded(Path("ml/ci/times.json")) == {"net": 1000}


def holding(seconds):
    return f'{{"format": 1, "seconds": {{"{BUILD}": {{"ones": {seconds}}}}}}}'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "times.json:1: is not JSON"),
        ('{"format": 1, "seconds": {\n<<<<<<< HEAD\n', "times.json:2: has a merge conflict"),
        pytest.param("[" * 100_000, "is not JSON text", id="deep"),
        (b"\x80\x81 binary", "is not JSON text"),
        ("[]", "is not a durations file"),
        ('{"a/b/c/d/e": 1}', "is not a durations file"),
        ('{"format": 2}', "Upgrade crossproof"),
        ('{"format": 1, "results": []}', "`crossproof durations times.json`"),
        (json.dumps({"format": 1, "seconds": {BUILD: 1}}), "is not like"),
        (json.dumps({"format": 1, "seconds": {"a": {"ones": 1}}}), "is not like"),
        (holding('1, "ones": 2'), "'ones' is there twice"),
        *(
            (holding(each), f"{BUILD}/ones has {each}, which is not a number of seconds")
            for each in ("-1", "NaN", "Infinity", "true", "null", '"1s"', "1e+30")
        ),
    ],
)
def test_a_bad_file_is_refused_and_left_alone(cli, record, text, words):
    data = text if isinstance(text, bytes) else text.encode()
    write_project(".", {"models": "a.onnx", "durations": "times.json"}, {"times.json": data})
    Path("a.onnx").touch()
    for run in (
        record([case(seconds=1)]),
        cli("package", "--shard", "1/2"),
        cli("replay", "absent.tar.gz", "--durations", "times.json"),
    ):
        assert (run.status, words in run.stderr) == (2, True), run.text
    assert Path("times.json").read_bytes() == data


def test_a_shard_never_goes_on_without_the_file_that_the_config_names(cli):
    write_project(".", {"models": "a.onnx", "durations": "times.json"}, {"a.onnx": ""})
    run = cli("test", "--shard", "1/2")
    assert run.status == 2
    assert "crossproof.yaml:2: Cannot read the durations in times.json" in run.stderr


def test_a_note_in_the_file_is_kept(record):
    FILE.write_text('{"format": 1, "note": "from the nightly", "seconds": {}}')
    assert record([case("a", seconds=2)]).status == 0
    assert (json.loads(FILE.read_text())["note"], recorded()) == ("from the nightly", {"a": 2000})
