"""The projects in ../shared/bugs, gathered into one: each fault is named, and each twin passes."""

import shutil

import pytest
import yaml

from tests.support import SHARED, TARGETS, crossproof, needs_shared, write_project

pytestmark = [pytest.mark.slow, needs_shared]

# The status, an input set that shows it, and what the message says.
VERDICTS = {
    "arena-overrun": ("fault", "ones", "block 1 from crossproof_arena, at", "kernel.c:12"),
    "dead-output": ("mismatch", "edges", "Every wrong element is zero"),
    "fast-math-guard": ("mismatch", "random", "The likely cause is -Ofast"),
    "float-to-int-range": ("mismatch", "ones", "a float that does not fit", "kernel.c:8"),
    "full-scale-overflow": ("mismatch", "edges", "signed overflow at", "kernel.c:9"),
    "heap-scratch-overrun": ("fault", "ones", "past the end of a malloc block", "kernel.c:11"),
    "input-overwritten": ("fault", "ones", "input 0 is declared const", "kernel.c:11"),
    "leak-per-call": ("fault", "ones", "Each call leaves 256 bytes more", "kernel.c:7"),
    "long-dot": ("mismatch", "random", "elements differ"),
    "masked-layer": ("mismatch", "random", "traced tensor 0, in layer 0", "[7] is 0.0"),
    "odd-tail": ("mismatch", "ones", "the last element, [14], was never written"),
    "one-past-output": ("fault", "ones", "a write past the end of output 0", "kernel.c:12"),
    "over-read-unused": ("fault", "ones", "a read past the end of input 0", "kernel.c:8"),
    "over-read-used": ("fault", "ones", "a read past the end of input 0", "kernel.c:8"),
    "second-call": ("mismatch", "ones", "The first call is right, and a later one is not"),
    "small-outputs": ("mismatch", "random", "1,000 of 1,000 elements differ"),
    "softmax-overflow": ("mismatch", "edges", "is nan"),
    "static-table-overrun": ("fault", "ones", "a write past the end of `gains`", "kernel.c:11"),
    "type-punning": ("mismatch", "ones", "strict aliasing"),
    "unset-params": ("fault", "ones", "memory that was never set", "kernel.c:13"),
    "unset-scratch": ("fault", "ones", "memory that was never set", "kernel.c:7"),
    "use-after-free": ("fault", "ones", "a read of freed memory", "kernel.c:10"),
    "wide-shift": ("mismatch", "random", "a shift by 32 or more", "kernel.c:12"),
}
OTHERS = ["short-enum", "assumes-aligned", "helium-scale"]


def models_of(bug):
    for model in yaml.safe_load((SHARED / "bugs" / bug / "crossproof.yaml").read_text())["models"]:
        if reference := model.get("reference"):
            reference["source"] = f"{bug}/{reference['source']}"
        yield model | {"name": f"{bug}-{model['path'][:-2]}", "path": f"{bug}/{model['path']}"}


def gathered(folder):
    shutil.copytree(SHARED / "bugs", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    models = [model for bug in (*VERDICTS, *OTHERS) for model in models_of(bug)]
    for model in models_of("assumes-aligned"):
        for spec in (*model["signature"]["inputs"], *model["signature"]["outputs"]):
            spec["alignment"] = 1
        models.append(model | {"name": f"odd-{model['name']}"})
    models.append({"path": "onnx-rounding/net.onnx"})
    return crossproof(write_project(folder, {"models": models}), "test")


@pytest.fixture
def run(built_once):
    return built_once("bugs", gathered)


@pytest.mark.parametrize("bug", VERDICTS)
def test_a_fault_is_named_on_every_target(run, bug):
    status, inputs, *phrases = VERDICTS[bug]
    for target in TARGETS:
        result = run.one(name=f"{bug}-kernel", inputs=inputs, target=target)
        assert result["status"] == status, result["message"]
        assert all(phrase in result["message"] for phrase in phrases), result["message"]


@pytest.mark.parametrize("bug", [*VERDICTS, *OTHERS, "odd-assumes-aligned"])
def test_a_twin_passes_every_check_with_no_warning(run, bug):
    for result in run.select(name=f"{bug}-twin"):
        assert (result["status"], result["warnings"], result["notes"]) == ("pass", [], [])
        assert {"outputs", "calls", "memory", "undefined"} <= set(result["checks"])


def test_short_enums_are_named_where_the_target_has_them(run):
    results = run.select(name="short-enum-kernel", inputs="ones")
    assert [each["status"] for each in results] == ["mismatch", "pass", "pass"]
    assert "short enums: activation at short-enum/kernel.c:6" in results[0]["message"]


def test_an_assumed_alignment_faults_only_once_it_is_not_given(run):
    assert run.statuses(name="assumes-aligned-kernel") == {"pass"}
    for result in run.select(name="odd-assumes-aligned-kernel"):
        assert result["message"].startswith("Fault: unaligned access at assumes-aligned/kernel.c:")


def test_rounding_in_large_values_passes(run):
    assert run.statuses(name="net") == {"pass"}


def test_a_dropped_constructor_points_to_keep(tmp_path):
    run = crossproof(
        tmp_path, "test", SHARED / "bugs/dropped-kernels", "--target=thumbv6m", "--out", "o"
    )
    assert run.statuses(runner="twin") == {"pass"}
    for result in run.select(runner="dropped"):
        assert "libkernels.a has a constructor that the link left out" in result["message"]
        assert "`keep: [kernels]`" in result["message"]
