"""What the terminal, JUnit, the step summary and the annotations say, and what they must not."""

import html
import io
import re
from pathlib import Path

import pytest
from junitparser import Error, Failure, JUnitXml, Skipped
from markdown_it import MarkdownIt
from rich.console import Console

from crossproof.report import annotations, junit, page, step_summary
from crossproof.report.merge.accounting import merge
from crossproof.report.sentences import notes
from crossproof.report.terminal import print_results
from tests.report.making import HOSTILE, case, five_thousand, mismatch, results

OUT = Path.cwd() / "out"


def terminal(run):
    text = io.StringIO()
    print_results(Console(file=text, width=400), run, OUT)
    return text.getvalue()


FORMATS = {
    "terminal": terminal,
    "junit": lambda run: junit.render(run, OUT).decode(),
    "summary": lambda run: step_summary.render(run, OUT).decode(),
    "annotations": lambda run: "\n".join(annotations.render(run, OUT)),
    "page": lambda run: page.render(run, OUT).decode(),
}
every_format = pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)


@every_format
def test_a_failure_shows_its_reason_its_stand_in_and_its_quoted_command(render):
    text = render(results([case("my net", "fault", "hifi4")]))
    assert "why my net is a fault" in text
    assert "(stand-in" in text
    assert "crossproof replay out/bundles/hifi4.tar.gz --case 'hifi4/open/onnx/my net/ones'" in text
    assert "cycle" not in text.lower()


@every_format
def test_a_stand_in_runtime_is_labelled_on_a_real_core(render):
    real = case(status="fault")
    assert "stand-in" not in render(results([real])).split("<script>")[0]
    labelled = real | {"stand_in": True, "stand_in_for": ["runtime"]}
    assert "stand-in" in render(results([labelled], [real])).split("<script>")[0]


@every_format
def test_a_problem_with_the_whole_run_is_shown(render):
    assert "all is lost" in render(
        results([case()]).model_copy(update={"problems": ("all is lost",)})
    )


def test_a_missing_case_has_a_command_that_builds_it():
    text = terminal(merge({"1": results([], [case()])}, ["hifi4"]))
    assert "$ crossproof test --target thumbv6m --case thumbv6m/open/onnx/net/ones\n" in text
    assert "$ crossproof test --target hifi4\n" in text


def test_a_command_repeats_the_flags_that_its_run_needed():
    replay = {
        "sources": ["https://example.com/a?b&c"],
        "other_model": ["--model", "my.pte"],
        "artifacts": ["b*"],
        "docker": True,
        "config": "ml/c.yaml",
        "timeout": 90,
    }
    assert (
        "$ crossproof replay 'https://example.com/a?b&c' --model my.pte --artifact 'b*' --docker "
        "--config ml/c.yaml --timeout 90\n"
    ) in terminal(results([case(status="fault")], replay=replay))


@pytest.fixture
def hostile():
    everywhere = {"message": HOSTILE, "warnings": [HOSTILE], "target": HOSTILE, "inputs": HOSTILE}
    failure = mismatch(HOSTILE, **everywhere)
    failure["details"]["source"]["file"] = "a,b::c\n.c"
    run = results([failure, case("a", HOSTILE), case("b", "skip", **everywhere)])
    return run.model_copy(update={"problems": (HOSTILE,)})


def test_hostile_text_gives_no_command_in_a_log(hostile):
    text = terminal(hostile)
    assert not re.search(r"^\s*::|##\[|[\x00\x1b]", text, re.MULTILINE)
    commands = annotations.render(hostile, OUT)
    assert len(commands) == 3
    assert commands[1].startswith("::error file=a%2Cb%3A%3Ac%0A.c,line=41,title=")
    for command in commands:
        assert not re.search(r"[\r\n\x1b]|##\[", command)
        assert "100%250A" in command


def test_hostile_text_is_text_in_junit(hostile):
    suite, *_ = JUnitXml.fromstring(junit.render(hostile, OUT))
    assert '<img src=x onerror="window.pwned=1">]]>&amp;' in next(iter(suite)).result[0].text


def test_hostile_text_is_neither_markdown_nor_html_in_a_summary(hostile):
    text = FORMATS["summary"](hostile)
    assert {token.type for token in MarkdownIt().parse(text)} == {"html_block"}
    assert set(re.findall(r"</?(\w+)", text)) <= {
        *("h2", "h3", "p", "ul", "li", "br", "code", "pre"),
        *("table", "tr", "th", "td", "details", "summary"),
    }
    assert "@someone" not in re.sub(r"<code>.*?</code>", "", text)
    assert "]]>&amp; `$(touch pwned)`" in html.unescape(text)


def test_junit_counts_each_status_for_what_it_is():
    kinds = {
        "pass": [],
        **{status: [Skipped] for status in ("skip", "xfail")},
        **{status: [Error] for status in ("error", "build-error")},
        **{s: [Failure] for s in ("mismatch", "fault", "timeout", "over-budget", "xpass", "new")},
    }
    parsed = JUnitXml.fromstring(junit.render(results([case(s, s) for s in kinds]), OUT))
    (suite,) = parsed
    assert [[type(outcome) for outcome in test.result] for test in suite] == list(kinds.values())
    assert (parsed.tests, parsed.failures, parsed.errors, parsed.skipped) == (11, 6, 2, 2)


@pytest.mark.parametrize("cases", [[], [case(status="skip")]])
def test_junit_is_red_when_nothing_ran(cases):
    assert JUnitXml.fromstring(junit.render(results(cases), OUT)).errors == 1


@pytest.mark.parametrize("room", [step_summary.SIZE_LIMIT, 3000])
def test_a_summary_fits_and_says_what_it_left_out(room):
    run = results([case(f"m{n}", "fault", message=f"{n} {'é<' * 9000}") for n in range(200)])
    text = step_summary.render(run, OUT, room)
    assert len(text) <= room
    assert b"FAILED" in text[:100]
    assert b"No room for" in text[-200:]
    assert text.count(b"<details") == text.count(b"</details>")


def test_a_line_is_annotated_once_for_all_targets_within_github_s_ten():
    cases = [case(f"m{number}", "error") for number in range(20)]
    cases += [mismatch(target=target, message=f"on {target}") for target in ("hifi4", "vision")]
    commands = annotations.render(results(cases, project_folder="ml"), OUT)
    assert commands[0].startswith("::error file=ml/kernels/conv.c,line=41,title=mismatch%3A hifi4/")
    assert "--case vision/open/onnx/net/ones" in commands[0]
    assert commands[1].startswith("::error file=ml/models/m0.onnx,title=")
    assert (len(commands), commands[-1][-17:]) == (10, "12 more failures.")


@pytest.mark.parametrize("file", ["/usr/include/a.h", "../a.c", "work/onnx/model.c"])
def test_a_line_outside_the_repository_gives_way_to_the_model(file):
    run = results([mismatch(details={"source": {"file": file, "line": 3}})])
    assert annotations.render(run, OUT)[0].startswith("::error file=models/net.onnx,title=")


def test_the_terminal_shows_figures_and_their_change():
    run = results([case(baseline={"flash": 8_000, "ram": 2_001, "instructions": 50_000})])
    assert re.search(
        r"net.onnx +thumbv6m +9.8 KiB \(\+25.0%\) +2 KiB \(-1\) +50,000 ", terminal(run)
    )


def test_the_terminal_stays_short_for_a_large_run():
    lines = terminal(results(five_thousand())).splitlines()
    assert len(lines) < 80
    assert any("618 other models" in line for line in lines)


def test_a_model_has_a_row_for_each_runner_only_where_a_target_has_several():
    def rows(target):
        own = case(id=f"{target}/open/own/net/ones", runner="own", target=target)
        return re.findall(r"^│ (net.*?) +│", terminal(results([case(), own])), re.MULTILINE)

    assert rows("thumbv6m") == ["net.onnx (onnx)", "net.onnx (own)"]
    assert rows("rp2040") == ["net.onnx"]


def test_a_stand_in_runner_is_explained_only_where_a_case_used_it():
    record = {"stand_in_notes": {"pte": "small"}}
    assert notes(results([case(runner="pte")], **record)) == ["pte is a stand-in: small"]
    assert notes(results([case()], **record)) == []


def test_a_models_budget_is_explained_once_for_all_its_cases():
    def over(name, used, metric="Instructions", **where):
        message = f"{metric}: {used} used, 5 allowed.\n  Longest layers:\n    {used}  conv"
        return case(name, "over-budget", message=message, **where)

    cases = [over("a", 7), over("a", 8, inputs="random"), over("a", 9, target="hifi4")]
    text = terminal(results([*cases, over("a", 6, "Flash", target="vision"), over("b", 7)]))
    assert text.count("Longest layers") == 3
    assert "3 cases fail like this, on thumbv6m, hifi4, for ones, random." in text


@pytest.mark.parametrize("name", ["net", "long" * 30])
def test_a_logs_tables_fit_100_columns(name):
    targets = [f"target{number}" for number in range(9)]
    sets = ("ones", "random", "edges")
    text = terminal(results([case(name, target=t, inputs=i) for t in targets for i in sets]))
    assert max(map(len, text.splitlines())) <= 100
    assert text.count("pass ones, random, edges") == len(targets)
