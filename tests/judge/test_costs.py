"""Where the memory and the time go, on real cores."""

import re
from itertools import pairwise
from pathlib import Path

import pytest

from crossproof.judge.costs.symbol_names import by_readable_name
from tests.support import (
    CORES,
    REPOSITORY,
    UNCHECKED,
    c_model,
    crossproof,
    in_process,
    tensor,
    tier_of,
    write_project,
)

ENGINE = (Path(__file__).parent / "programs/layered.c").read_text()
KERNEL = """\
#include "helper.h"
__attribute__((noinline)) static int busy(int x) {
    for (int i = 0; i < 1000; i++)
        __asm__ volatile("nop");
    return x;
}
void never_called(volatile int *y) {
    *y = 7;
}
void kernel(const int *x, int *y) {
    if (*x == 123456) {
        *(volatile int *)y = busy(2);
        return;
    }
#ifdef __XTENSA__
    *y = busy(*x) + helper(*x);
#elif defined(__ARM_FEATURE_MVE) && 0
    *y = 0;
#else
    *y = helper(*x) + busy(*x);
#endif
}
"""
HELPER = """\
#ifndef HELPER_H
#define HELPER_H
static inline int helper(int x) {
#if NO_SUCH_CORE
    x++;
#endif
#define NOTHING(x)
#ifdef __GNUC__
    NOTHING(x)
#endif
    return x & 3;
}
#endif
"""


def layered(name, budget=(), **defines):
    defines = {"IS_STATIC": 0, "PASSES": 2, "ROUNDS": 500} | defines
    model = {"path": "empty.layers", "name": name, "defines": defines, "waive": UNCHECKED}
    signature = {role: [tensor("int32", 100)] for role in ("inputs", "outputs")}
    return model | {"signature": signature, "budget": dict(budget)}


@pytest.fixture(scope="module")
def run_on(built_once):
    def make(folder, targets):
        small = {"flash": 100, "ram": 100, "instructions": 100}
        models = [
            layered("given"),
            layered("static", small, IS_STATIC=1),
            layered("restless", PASSES=900, ROUNDS=0),
            c_model("kernel.c"),
            {"path": str(REPOSITORY / "examples/models/digits_mlp.onnx"), "budget": {"ram": 100}},
            str(REPOSITORY / "examples/models/waveform_int8.tflite"),
            str(REPOSITORY / "examples/pte/networks/mlp.pte"),
        ]
        runner = {"suffixes": [".layers"], "sources": ["engine.c"]}
        config = {"targets": targets, "inputs": ["ones"], "models": models}
        files = {"engine.c": ENGINE, "empty.layers": "x", "kernel.c": KERNEL, "helper.h": HELPER}
        write_project(folder, config | {"define": {"runners": {"layered": runner}}}, files)
        return crossproof(folder, "test", "--profile")

    def run_on(target):
        targets = tier_of(target, [each for each in CORES if each != "vision"])
        return built_once(f"costs-{targets[0]}", lambda folder: make(folder, targets))

    return run_on


on_each_core = pytest.mark.parametrize("target", [each for each in CORES if each != "vision"])


@on_each_core
def test_each_layer_has_its_exact_count(run_on, target):
    result = run_on(target).one(target=target, name="given")
    layers = result["profile"]["layers"]
    assert [each["name"] for each in layers] == [f"layer {number}" for number in range(40)]
    (step,) = {b["instructions"] - a["instructions"] for a, b in pairwise(layers[:-1])}
    assert step in (2000, 3000, 4000, 5000), "a thousand more rounds of a short loop"


@on_each_core
def test_the_parts_add_up_for_every_runner(run_on, target):
    for result in run_on(target).select(target=target):
        metrics, profile = result["metrics"], result["profile"]
        assert sum(profile["ram"].values()) == metrics["ram"]
        assert 0.75 < sum(profile["flash_symbols"].values()) / metrics["flash"] <= 1
        if result["name"] not in ("kernel", "restless"):
            in_layers = sum(each["instructions"] for each in profile["layers"])
            assert 0.995 <= in_layers / metrics["instructions"] <= 1, result["id"]
        if result["name"] != "restless":
            in_functions = sum(each["instructions"] for each in profile["functions"])
            assert 0.98 <= in_functions / metrics["instructions"] <= 1, result["id"]


@on_each_core
@pytest.mark.parametrize("name", ["given", "static"])
def test_an_arena_counts_once_and_only_as_far_as_it_is_used(run_on, target, name):
    ram = run_on(target).one(target=target, name=name)["profile"]["ram"]
    assert (ram["arena"], ram["tensors"], ram["heap"]) == (800, 0, 0)
    assert 12_000 <= ram["static"] < 12_100


def test_the_shipped_runners_plan_their_arenas(run_on):
    run = run_on("thumbv6m")
    for runner in ("onnx", "tflite", "pte"):
        profile = run.one(target="thumbv6m", runner=runner)["profile"]
        assert 0 < profile["arena"]["size"] <= profile["ram"]["arena"]
        assert profile["ram"]["static"] < 512
        assert bool(profile["ram"]["tensors"]) == (runner == "onnx")
    for runner in ("onnx", "tflite"):
        log = run.log(run.one(target="thumbv6m", runner=runner))
        assert log.count("runner.elf") == 1, "a static arena has no guards to run again for"


def test_an_engine_that_sets_its_layer_without_end_has_no_figures_for_them(run_on):
    result = run_on("thumbv6m").one(target="thumbv6m", name="restless")
    assert (result["status"], result["profile"]["layers"]) == ("pass", [])
    assert any("too many times" in note for note in result["notes"])


def test_a_red_budget_names_the_largest_parts(run_on):
    run = run_on("thumbv6m")
    message = run.one(target="thumbv6m", name="static")["message"]
    assert re.search(r"Largest symbols:\n +8,000  table\n", message)
    assert re.search(r"Largest static variables:\n +12,000  history\n", message)
    assert re.search(r"Longest layers:\n +[\d,]+  layer 39\n", message)
    message = run.one(target="thumbv6m", runner="onnx")["message"]
    assert re.search(r"The arena is fullest in layer \d+ .*:\n +\d+  \S", message)


@on_each_core
def test_functions_have_their_own_instructions_and_flash(run_on, target):
    busy, *others = run_on(target).one(target=target, name="kernel")["profile"]["functions"]
    assert busy["name"] == "busy"
    assert busy["instructions"] % 1000 < 10 < busy["instructions"] / 100
    assert 6 < busy["flash"] < 40
    assert "kernel" in [each["name"] for each in others]


@on_each_core
def test_coverage_is_of_the_projects_lines_as_they_ran(run_on, target):
    lines = run_on(target).one(target=target, name="kernel")["profile"]["lines"]
    taken, other = ("16", "20") if target == "hifi4" else ("20", "16")
    assert lines.keys() == {"kernel.c", "helper.h"}
    assert [lines["kernel.c"][each] for each in ("8", "12")] == [0, 0]
    assert lines["kernel.c"]["4"] == 1000 * lines["kernel.c"][taken] > 0
    assert other not in lines["kernel.c"]


def test_the_lcov_file_joins_the_targets_and_outlives_a_merge(run_on, tmp_path):
    run = run_on("thumbv6m")
    text = (run.out / "coverage.info").read_text()
    record = text.partition("SF:kernel.c\n")[2].partition("end_of_record")[0]
    counts = dict(re.findall(r"DA:(\d+),(\d+)", record))
    assert [counts[each] != "0" for each in ("12", "16", "20")] == [False, True, True]
    assert record.endswith(f"LF:{len(counts)}\nLH:{sum(n != '0' for n in counts.values())}\n")
    assert (in_process(tmp_path, "report", run.out).out / "coverage.info").read_text() == text


def test_a_replay_profiles_and_the_next_run_leaves_no_stale_coverage(run_on, tmp_path):
    bundle = run_on("thumbv6m").out / "bundles/thumbv6m.tar.gz"
    first = in_process(tmp_path, "replay", bundle, "--case", "*/kernel/*", "--profile")
    assert "SF:kernel.c" in (first.out / "coverage.info").read_text()
    plain = in_process(tmp_path, "replay", bundle, "--case", "*/kernel/*")
    assert not (plain.out / "coverage.info").exists()
    assert "lines 16" not in plain.text
    assert "line 16 (#ifdef __XTENSA__)" in plain.text


def test_lines_that_no_target_compiled_are_named(run_on):
    said = [line for line in run_on("thumbv6m").text.splitlines() if "not compiled" in line]
    assert [
        line.replace("not compiled by any target in this run, and so not tested: ", "")
        for line in said
    ] == [
        "helper.h: line 5 (#if NO_SUCH_CORE).",
        "kernel.c: line 18 (#elif defined(__ARM_FEATURE_MVE) && 0).",
    ]


def test_symbols_go_by_the_names_that_people_gave_them():
    sizes = {"f.constprop.0": 4, "f": 5, "table$1": 3, "_ZN2ns4convEPKf": 20, "w3": 2, "_Z?": 1}
    assert list(by_readable_name(sizes, {"w3": "stem/weights"}).items()) == [
        ("ns::conv(float const*)", 20),
        ("f", 9),
        ("table", 3),
        ("stem/weights", 2),
        ("_Z?", 1),
    ]
