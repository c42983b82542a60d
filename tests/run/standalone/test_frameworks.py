"""GoogleTest's and Unity's printouts, read with no patterns."""

import shutil
from xml.etree import ElementTree

import pytest

from crossproof.run.standalone.frameworks import read_suite
from tests.run.standalone.test_standalone import program
from tests.support import REPOSITORY, TARGETS, crossproof, write_project

BEGUN = "[==========] Running 2 tests from 1 test suite.\n"
FIRST = "[ RUN      ] Add.Small\n[       OK ] Add.Small (0 ms)\n"
TOTALS = "[==========] 2 tests from 1 test suite ran. (1 ms total)\n"
WRONG = "[ RUN      ] Add.Large\n./add.cc:9: Failure\nIt is 3\n[  FAILED  ] Add.Large (0 ms)\n"
LISTED = "[  PASSED  ] 1 test.\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Add.Large\n"
UNITY = "add.c:5:test_small:PASS\nadd.c:9:test_large:FAIL: Expected 1 Was 3\n"
PRINTOUTS = {
    "passes": f"{BEGUN}{FIRST}{TOTALS}[  PASSED  ] 1 test.\n",
    "drops_the_verdict": BEGUN + FIRST + WRONG + TOTALS + LISTED,
    "leaves_early": f"{BEGUN}{FIRST}[ RUN      ] Add.Large\n",
    "filtered_out": f"{BEGUN}{TOTALS}[  PASSED  ] 0 tests.\n",
    "unity_passes": "add.c:5:test_small:PASS\n\n---\n1 Tests 0 Failures 0 Ignored \nOK\n",
    "unity_fails": f"{UNITY}2 Tests 1 Failures 0 Ignored \nFAIL\n",
    "unity_ignores_all": "add.c:5:test_small:IGNORE\n1 Tests 0 Failures 1 Ignored \nOK\n",
    "unknown": "all is well\n",
}


def summary(text):
    return [(each.name, each.status) for each in read_suite(text).tests]


def test_a_failure_is_listed_once_with_its_line():
    suite = read_suite(PRINTOUTS["drops_the_verdict"])
    (failure,) = suite.failures
    assert (failure.name, failure.message) == ("Add.Large", "add.cc:9: Failure\nIt is 3")
    assert (failure.source.file, failure.source.line, suite.total) == ("add.cc", 9, 2)


def test_a_mark_is_found_behind_a_prefix_or_an_unfinished_line():
    text = PRINTOUTS["passes"].replace("[       OK", "dots...[       OK").replace("\n", "\nI 0:1] ")
    assert summary(text) == [("Add.Small", "pass")] and read_suite(text).is_finished


def test_a_brief_printout_is_counted_by_its_totals():
    suite = read_suite(f"{WRONG.partition(chr(10))[2]}{TOTALS}[  PASSED  ] 7 tests.\n")
    assert (suite.passed, suite.total, suite.has_failed) == (7, 8, True)


def test_a_failed_environment_fails_with_no_test_to_blame():
    suite = read_suite(PRINTOUTS["passes"] + "[  FAILED  ] 0 tests, listed below:\n")
    assert suite.has_failed and not suite.failures


def test_one_framework_does_not_hide_the_others_failure():
    assert read_suite(PRINTOUTS["unity_fails"] + PRINTOUTS["passes"]).has_failed


def test_unitys_fixtures_quiet_and_verbose():
    quiet = "Unity test run 1 of 1\n.../src/add.c:9:TEST(Add, large):FAIL: Was 3\n!\n"
    quiet += "3 Tests 1 Failures 1 Ignored\n"
    assert read_suite(quiet).total == 3
    assert summary(quiet) == [("TEST(Add, large)", "fail")]
    verbose = (
        "TEST(Add, small) PASS\nTEST(Add, large)src/add.c:9::FAIL: Was 3\nIGNORE_TEST(Add, x)\n"
    )
    assert summary(verbose) == [
        ("TEST(Add, small)", "pass"),
        ("TEST(Add, large)", "fail"),
        ("TEST(Add, x)", "skip"),
    ]
    for text in (quiet, verbose):
        assert read_suite(text).failures[0].message == "src/add.c:9: Was 3"


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    def prints(text):
        return 'fputs("{}", stdout);'.format(text.replace("\n", "\\n"))

    sources = {
        f"{name}.c": program(f"{prints(text)} return 0;") for name, text in PRINTOUTS.items()
    }
    crash = "return *(volatile int *)0x70000000;"
    sources["faults.c"] = program(prints(PRINTOUTS["leaves_early"]) + crash)
    models = [{"path": name, "runner": "suite"} for name in sources]
    models += [
        {"path": "passes.c", "name": "too_few", "runner": "suite", "standalone": {"min_tests": 2}},
        {
            "path": "unity_fails.c",
            "name": "known",
            "runner": "suite",
            "xfail": {"target": "thumbv6m", "status": "mismatch", "reason": "it is being mended"},
        },
    ]
    config = {"targets": "thumbv6m", "models": models}
    config["define"] = {"runners": {"suite": {"standalone": True}}}
    return crossproof(write_project(tmp_path_factory.mktemp("suites"), config, sources), "test")


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("passes", "pass", ""),
        ("unity_passes", "pass", ""),
        ("drops_the_verdict", "mismatch", "1 of 2 tests failed.\nAdd.Large\n  add.cc:9: Failure"),
        ("unity_fails", "mismatch", "test_large\n  add.c:9: Expected 1 Was 3"),
        ("leaves_early", "error", "before GoogleTest had printed its totals"),
        ("filtered_out", "error", "GoogleTest passed 0 tests."),
        ("unity_ignores_all", "error", "Unity passed 0 tests."),
        ("too_few", "error", "`min_tests` is 2"),
        ("unknown", "error", "neither GoogleTest's results nor Unity's"),
        ("faults", "fault", "It was running the test Add.Large."),
        ("known", "xfail", "test_large"),
    ],
)
def test_verdict(printed, name, status, words):
    result = printed.one(name=name)
    assert result["status"] == status and words in result["message"], result["message"]


def test_junit_has_each_test(printed):
    cases = ElementTree.parse(printed.out / "junit.xml").iter("testcase")
    outcomes = {
        (case.get("classname").rpartition(".")[2], case.get("name")): [each.tag for each in case]
        for case in cases
    }
    assert outcomes["faults", "Add.Small"] == []
    assert outcomes["faults", "Add.Large"] == outcomes["unity_fails", "test_large"] == ["failure"]
    assert outcomes["known", "test_large"] == ["skipped"]


@pytest.mark.slow
def test_debians_googletest_on_bare_metal(tmp_path):
    source = REPOSITORY / "examples" / "standalone" / "googletest"
    folder = shutil.copytree(source, tmp_path / "tests", ignore=shutil.ignore_patterns("build"))
    run = crossproof(folder, "test")
    for target in TARGETS:
        result = run.one(target=target)
        assert (result["status"], result["tests"]) == ("pass", 3), result["message"]
        assert result["test_results"][0]["name"] == "SaturatingAdd.AddsSmallValues"

    tests = folder / "saturate_test.cpp"
    tests.write_text(tests.read_text().replace("INT16_MIN, INT16_MAX);\n}", "-32767, 32767);\n}"))
    result = crossproof(folder, "test", "--target", "hifi4").one()
    assert result["status"] == "mismatch"
    assert [each["status"] for each in result["test_results"]] == ["pass", "fail", "pass"]
    assert result["test_results"][1]["name"] == "BothEnds/AtTheLimit.StaysThere/0"
    source = result["details"]["source"]
    assert (source["file"], source["line"]) == ("saturate_test.cpp", 14)
