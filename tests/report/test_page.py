"""report.html in a real browser: Debian's Chromium, which the store fetches."""

import os
from pathlib import Path

import pytest
import yaml
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from crossproof.base import locations
from crossproof.base.errors import EnvironmentFailure
from crossproof.base.progress import Progress
from crossproof.config.recipe import Recipe
from crossproof.execute.local import LocalExecutor
from crossproof.store.store import Store
from tests.report.making import HOSTILE, case, five_thousand, mismatch, save
from tests.support import crossproof

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

PROFILE = {
    "ram": {"static": 100, "arena": 1_800, "tensors": 0, "heap": 0, "stack": 100},
    "layers": [
        {"name": f"conv{number}", "operator": "Conv", "instructions": 100 * (1 + number * 7 % 20)}
        for number in range(20)
    ],
    "functions": [
        {"name": "dot", "instructions": 40_000, "flash": 30},
        {"name": HOSTILE, "instructions": 10_000, "flash": 900},
    ],
    "flash_symbols": {"weights": 8_000, "__proto__": 900},
    "arena": {
        "size": 1_800,
        "steps": ["stem", "body", "head"],
        "tensors": [
            {"name": "a", "offset": 0, "size": 600, "first": 0, "last": 1},
            {"name": "b", "offset": 600, "size": 1_200, "first": 1, "last": 2},
            {"name": "c", "offset": 0, "size": 300, "first": 2, "last": 2},
        ],
    },
}
THREE = [case("sine", profile=PROFILE), case("keywords", target="hifi4"), mismatch("keywords")]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    text = Path(__file__).with_name("browser.yaml").read_text()
    store = Store(locations.home(), LocalExecutor(), Progress())
    try:
        paths = store.ensure("browser", Recipe.model_validate(yaml.safe_load(text))).paths
    except EnvironmentFailure as error:
        if "chromium" not in error.problem or "fails its check" in error.problem:
            raise
        pytest.skip(f"this distribution gives no browser: {error.problem}")
    fonts = tmp_path_factory.mktemp("fonts") / "fonts.conf"
    folders = f"<dir>{paths['fonts']}</dir><cachedir>{fonts.parent}</cachedir>"
    fonts.write_text(f"<fontconfig>{folders}</fontconfig>")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=paths["browser"],
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"],
            env=os.environ | {"FONTCONFIG_FILE": str(fonts)},
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Opens the report of some cases. The page may neither log an error nor fetch anything."""
    complaints, pages = [], []

    def visit(cases, *flags, **options):
        save(tmp_path / "run", cases)
        url = (crossproof(tmp_path, "report", "run", *flags).out / "report.html").as_uri()
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
        page.on("request", lambda each: each.url.startswith(url) or complaints.append(each.url))
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []


def test_the_first_failure_is_open_with_its_plots_and_command(visit):
    page = visit(THREE)
    detail = page.locator("#detail")
    expect(page.locator("h1")).to_have_text("crossproof Failed")
    expect(detail.locator("h2")).to_have_text("thumbv6m/open/onnx/keywords/ones")
    expect(detail.locator(".command pre")).to_have_text(
        "crossproof replay run/bundles/thumbv6m.tar.gz --case thumbv6m/open/onnx/keywords/ones"
    )
    marks = [detail.locator(each).count() for each in (".expected", ".actual", ".off-scale")]
    assert marks == [32, 31, 1]
    expect(detail.locator(".layers .first")).to_contain_text("conv2")
    widths = [bar.bounding_box()["width"] for bar in detail.locator(".bar").all()]
    assert 0 == widths[0] < widths[1] < widths[2] < widths[3]


def test_layers_and_functions_are_sortable_bars_beside_the_arena(visit):
    page = visit(THREE[:1])
    layers, functions = (
        page.locator(".costs", has_text=each) for each in ("by layer", "Functions")
    )

    def names(section):
        return [each.split()[0] for each in section.locator("tbody th").all_inner_texts()]

    assert names(layers)[:2] == ["conv17", "conv14"]
    widths = [bar.bounding_box()["width"] for bar in layers.locator(".bar").all()]
    assert (len(widths), widths) == (12, sorted(set(widths), reverse=True))
    layers.get_by_role("button", name="Order").click()
    layers.get_by_role("button", name="8 more").click()
    assert names(layers) == [f"conv{number}" for number in range(20)]

    expect(functions.locator("tbody tr").first).to_contain_text("80.0%")
    functions.get_by_role("button", name="Flash").click()
    assert names(functions)[1] == "dot"
    assert page.evaluate("window.pwned") is None

    arena = page.locator(".costs figure")
    expect(arena).to_contain_text("live in body, where 1,800 of 1,800 bytes are in use")
    assert (arena.locator(".tensor").count(), arena.locator(".at-peak").count()) == (3, 2)


def test_a_test_executables_failures_come_first(visit):
    tests = [
        {"name": "Add.Small", "status": "pass"},
        {"name": HOSTILE, "status": "fail", "message": "It is 3"},
    ]
    page = visit([mismatch("suite") | {"test_results": tests}])
    rows = page.locator("#detail .tests tbody tr")
    expect(rows).to_have_count(2)
    expect(rows.first).to_contain_text("fail")
    expect(rows.first).to_contain_text("It is 3")
    expect(rows.last).to_contain_text("Add.Small")


def test_a_stream_has_its_error_by_call(visit):
    by_call = {"errors": [0, 1e-7, 2e-7, 0.5, None], "stride": 2, "first_wrong": 7}
    page = visit([case("vad", "mismatch", error_by_call=by_call)])
    page.get_by_title("thumbv6m/open/onnx/vad/ones").click()
    plot = page.locator("#detail figure")
    expect(plot).to_contain_text("every 2 calls, on a log scale; the line is at call 7")
    heights = [float(each.get_attribute("cy")) for each in plot.locator("circle").all()]
    assert (len(heights), plot.locator(".off-scale").count()) == (4, 1)
    assert heights == sorted(set(heights), reverse=True)
    assert plot.locator(".gap").get_attribute("x1") == plot.locator("circle").last.get_attribute(
        "cx"
    )


def test_a_case_is_chosen_by_keyboard_and_kept_in_the_address(visit):
    page = visit(THREE)
    expect(page.locator("#matrix thead")).to_contain_text("hifi4 (stand-in)")
    page.get_by_title("hifi4/open/onnx/keywords/ones").press("Enter")
    page.reload()
    expect(page.locator("#detail h2")).to_have_text("hifi4/open/onnx/keywords/ones")
    expect(page.locator("#detail")).to_contain_text("stand-in core")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1400), ("dark", 1400), ("light", 360)])
def test_the_page_is_accessible(visit, tmp_path, scheme, width):
    save(tmp_path / "before", [case("sine", metrics={"flash": 5_000, "ram": 9_000})])
    cases = [*THREE, case("known", "xfail", warnings=["weak"]), case("absent", "skip")]
    size = {"width": width, "height": 900}
    page = visit(cases, "--baseline", "before", color_scheme=scheme, viewport=size)
    for name in ("keywords", "sine"):
        page.get_by_title(f"thumbv6m/open/onnx/{name}/ones").click()
        audit = Axe().run(page)
        assert audit.violations_count == 0, audit.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 128) == (scheme == "dark")


def test_five_thousand_cases_draw_a_page_at_a_time_and_all_can_be_found(visit, tmp_path):
    save(tmp_path / "before", five_thousand())
    page = visit(five_thousand(growth=10), "--baseline", "before")
    rows, matching = page.locator("#matrix tbody tr"), page.locator("#matching")
    assert page.locator("*").count() < 3000
    expect(rows.first).to_contain_text("over-budget")
    expect(page.locator("#figures tbody tr").first).to_contain_text("+10.0%")
    page.locator("#matrix").get_by_role("button", name="Next").click()
    expect(page.locator("#matrix .pager")).to_contain_text("26\N{EN DASH}50 of 625 models")

    page.get_by_role("button", name="6 mismatch").click()
    expect(rows).to_have_count(6)
    page.get_by_role("button", name="6 mismatch").click()
    page.get_by_label("Target", exact=True).select_option("hifi4")
    expect(matching).to_have_text("1,250 of 5,000 cases")
    page.locator("#sort-instructions").click()
    expect(page.locator("#figures tbody tr").first).to_contain_text("operator_624")
    page.get_by_role("searchbox").fill("OPERATOR_623 random")
    expect(page.locator("#detail h2")).to_have_text("hifi4/open/onnx/operator_623/random")
    page.get_by_role("searchbox").fill("nothing like it")
    expect(page.locator("#matrix")).to_have_text("No case matches.")


def test_a_failure_among_many_input_sets_is_in_sight(visit):
    page = visit([*(case(inputs=f"set{n}") for n in range(100)), mismatch(inputs="last")])
    expect(page.locator("#matrix button").first).to_contain_text("mismatch last")
    page.get_by_role("button", name="93 more").click()
    expect(page.locator("#matrix [data-case]")).to_have_count(64)


def test_names_and_messages_stay_text(visit):
    hostile = mismatch(HOSTILE, message=HOSTILE, warnings=[HOSTILE], inputs=HOSTILE)
    hostile["details"]["layers"][0]["name"] = hostile["details"]["outputs"][0]["name"] = HOSTILE
    page = visit([hostile, case("other", "skip", message=HOSTILE), case("odd", "constructor")])
    expect(page.locator("#detail pre").first).to_contain_text("</script><img src=x onerror=")
    assert (page.locator("img").count(), page.evaluate("window.pwned")) == (0, None)
    expect(page.get_by_title("thumbv6m/open/onnx/odd/ones")).to_have_class("chip bad")


def test_the_verdict_needs_no_script(visit):
    page = visit(THREE, java_script_enabled=False)
    expect(page.locator("header")).to_contain_text("3 cases: 2 pass, 1 mismatch.")


def test_a_sweep_has_one_row_and_a_chip_for_each_value(visit):
    cases = [
        case(f"fir@N={n}", "fault" if (n, inputs) == (3, "random") else "pass", inputs=inputs)
        for n in (1, 3, 16)
        for inputs in ("ones", "random")
    ]
    page = visit(cases)
    expect(page.locator(".sweeps")).to_have_text("fir.onnx fails for N = 3; passes for 1, 16.")
    expect(page.locator("#matrix tbody tr")).to_have_count(1)
    expect(page.locator("#matrix .chip")).to_contain_text(["N = 1", "fault N = 3", "N = 16"])
    page.locator("#detail").get_by_role("button", name="pass ones").click()
    expect(page.locator("#detail h2")).to_have_text("thumbv6m/open/onnx/fir@N=3/ones")
    assert not Axe().run(page).response["violations"]
