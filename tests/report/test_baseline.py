import pytest

from crossproof.base.errors import UsageError
from crossproof.cli.arguments import parse_arguments
from crossproof.report import sentences, step_summary
from crossproof.report.baseline import apply_baseline, read_baseline
from tests.report.making import METRICS, case, results, save


@pytest.fixture
def against(tmp_path):
    def against(before, now, *flags):
        arguments = parse_arguments(["test", "--baseline", str(save(tmp_path, before)), *flags])
        return apply_baseline(now, read_baseline(arguments.baseline, arguments.max_growth or ()))

    return against


def grown(status="pass", **metrics):
    return results([case(status=status, metrics=METRICS | metrics)])


@pytest.mark.parametrize(
    ("metrics", "limits", "status"),
    [
        ({"flash": 10_200}, None, "pass"),
        ({"flash": 10_201}, None, "over-budget"),
        ({"ram": 2_041}, None, "over-budget"),
        ({"instructions": 51_001}, None, "over-budget"),
        ({"flash": 10, "stack": 200}, None, "pass"),
        ({"flash": 10_001}, "0", "over-budget"),
        ({"flash": 10_057}, "0.57%", "pass"),
        ({"flash": 10_900}, "flash=10%,1%", "pass"),
        ({"flash": 99_000}, "flash=off", "pass"),
        ({"stack": 111}, "stack=10", "over-budget"),
        ({"heap": 8}, "off,heap=50", "over-budget"),
    ],
)
def test_growth_past_the_threshold_is_over_budget(against, metrics, limits, status):
    judged = against([case()], grown(**metrics), *(["--max-growth", limits] if limits else []))
    assert (judged.results[0].status, judged.exit_status) == (status, int(status != "pass"))
    assert judged.results[0].baseline.measured == METRICS


def test_growth_is_told_once_with_both_figures(against):
    judged = against([case()], against([case()], grown(flash=11_000)))
    assert judged.results[0].message == (
        "Flash grew from 10,000 in the baseline to 11,000 bytes (+10.00%); 2% is allowed."
    )


@pytest.mark.parametrize("status", ["mismatch", "xfail"])
def test_another_verdict_stands_and_gains_a_warning(against, status):
    (result,) = against([case()], grown(status, ram=4_000)).results
    assert (result.status, result.warnings[0][:8]) == (status, "RAM grew")


def test_a_figure_that_is_no_longer_measured_fails_unless_it_has_no_limit(against):
    (result,) = against([case()], against([case()], grown(instructions=None))).results
    assert (result.status, result.message.count("figure for instructions")) == ("over-budget", 1)
    waived = against([case()], grown(instructions=None), "--max-growth=instructions=off")
    assert waived.results[0].status == "pass"


@pytest.mark.parametrize(
    "before", [case(toolchain="licensed"), case("other"), case(status="build-error", metrics={})]
)
def test_a_baseline_that_matches_no_case_fails_the_run(against, before):
    judged = against([before], grown(flash=99_000))
    assert (judged.results[0].status, judged.exit_status) == ("pass", 2)
    assert "matches no case" in judged.problems[0]


def test_what_is_not_compared_is_said(against):
    before = [case(), case(target="hifi4", toolchain="licensed")]
    shard = results([case(target="hifi4")], [case(), case(target="hifi4")])
    judged = against(before, shard)
    assert judged.exit_status == 0
    assert "none of these cases for hifi4 with its open toolchain" in sentences.notes(judged)[-1]


def test_a_folder_with_no_results_or_with_two_runs_is_refused(tmp_path):
    with pytest.raises(UsageError, match="holds no results"):
        read_baseline(tmp_path)
    save(tmp_path / "1", [case()])
    save(tmp_path / "2", [case(metrics={"flash": 1})])
    with pytest.raises(UsageError, match="two different results"):
        read_baseline(tmp_path)


@pytest.mark.parametrize("limit", ["watts=1", "nan", "flash=", "flash=-1", "1,,2"])
def test_a_bad_threshold_is_refused(limit, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse_arguments(["test", "--max-growth", limit])
    assert "argument --max-growth" in capsys.readouterr().err


def profiled(extra=0, **more):
    layers = [("stem", 30_000), ("head", 20_000 + 10 * extra)]
    profile = {
        "ram": {"static": 100, "arena": 1_800 + extra, "tensors": 0, "heap": 0, "stack": 100},
        "layers": [{"name": n, "operator": "Conv", "instructions": i} for n, i in layers],
        "flash_symbols": {"weights": 8_000, "conv": 2_000} | ({"table": extra} if extra else {}),
    }
    gains = {"flash": extra, "ram": extra, "instructions": 10 * extra}
    metrics = {name: value + gains.get(name, 0) for name, value in METRICS.items()}
    return case(metrics=metrics, profile=profile | more)


def test_growth_names_the_layers_and_symbols_in_the_message_and_the_summary(against, tmp_path):
    judged = against([profiled()], results([profiled(500)]))
    assert judged.results[0].message.splitlines()[1::2] == [
        "  +500  table (new)",
        "  +500  the arena (from 1,800 to 2,300)",
        "  +5,000  head (Conv) (from 20,000 to 25,000)",
    ]
    grew = step_summary.render(judged, tmp_path).decode().partition("What grew")[2]
    assert [each in grew for each in ("table", "head (Conv)", "stem")] == [True, True, False]


def test_a_symbol_that_was_too_small_to_be_listed_is_not_called_new(against):
    judged = against([profiled(unlisted=600)], results([profiled(500)]))
    assert "table" not in judged.results[0].message


@pytest.mark.parametrize(
    ("then", "status"),
    [
        ({"compiler": "GCC 12.2"}, "pass"),
        ({"compiler": "GCC 13.2"}, "over-budget"),
        ({}, "over-budget"),
    ],
)
def test_a_baseline_from_another_toolchain_is_named_and_blames_nobody(tmp_path, then, status):
    baseline = read_baseline(save(tmp_path, [profiled()], built_with=then))
    judged = apply_baseline(results([profiled(500)], built_with={"compiler": "GCC 13.2"}), baseline)
    notes = "\n".join(sentences.notes(judged))
    assert judged.results[0].status == status
    assert ("compiler was GCC 12.2, and is GCC 13.2" in notes) == (status == "pass")
    assert (b"What grew" in step_summary.render(judged, tmp_path)) == (status != "pass")


@pytest.mark.parametrize("earlier", [None, [], [case("renamed")]])
def test_an_optional_baseline_that_is_of_no_use_is_said_to_be(tmp_path, earlier):
    if earlier is not None:
        save(tmp_path / "base", earlier)
    judged = apply_baseline(grown(), read_baseline(tmp_path / "base", is_optional=True))
    assert judged.exit_status == 0
    assert any("There is no baseline" in each for each in sentences.notes(judged))
