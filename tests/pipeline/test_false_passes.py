"""Each way that a wrong port might pass for a right one."""

import numpy as np
import pytest

from tests.support import TARGETS, c_model, crossproof, tensor, write_project

PRELUDE = """
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define ON_TARGET (sizeof(void *) == 4)
static void leave_badly(void) { _Exit(3); }
void kernel(const float *x, float *y) {
    (void)leave_badly;
"""
COPY = "for (int i = 0; i < 1000; i++) y[i] = x[i];"
KERNELS = {
    "right": COPY,
    "one_wrong": COPY + "if (ON_TARGET) y[617] += 0.001f;",
    "one_nan": COPY + "if (ON_TARGET) y[999] = NAN;",
    "unwritten_zero": "for (int i = ON_TARGET; i < 1000; i++) y[i] = 0 * x[i];",
    "unwritten_everywhere": "for (int i = 1; i < 1000; i++) y[i] = x[i];",
    "writes_after": COPY + "if (ON_TARGET) ((volatile float *)y)[1000] = 0;",
    "writes_before": COPY + "if (ON_TARGET) ((volatile float *)y)[-1] = 0;",
    "bad_exit_after_outputs": COPY + "if (ON_TARGET) atexit(leave_badly);",
    "all_nan": "for (int i = 0; i < 1000; i++) y[i] = NAN * x[i];",
    "floods": COPY + 'while (ON_TARGET) printf("%01000d", 0);',
    "reference_crashes": COPY + "if (!ON_TARGET) abort();",
    "does_not_compile": "this is not C;",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    vector = [tensor("float32", 1000)]
    files = {f"{name}.c": f"{PRELUDE}{body}\n}}\n" for name, body in KERNELS.items()}
    config = {
        "inputs": ["random"],
        "models": [c_model(name, vector, vector, waive=[]) for name in files],
    }
    return crossproof(write_project(tmp_path_factory.mktemp("wrong"), config, files), "test")


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("right", "pass", ""),
        ("one_wrong", "mismatch", "1 of 1,000 elements differ"),
        ("one_wrong", "mismatch", "[617] is"),
        ("one_nan", "mismatch", "[999] is nan"),
        ("unwritten_zero", "mismatch", "never written"),
        ("unwritten_everywhere", "mismatch", "element [0] was never written"),
        ("writes_after", "fault", "after output 0"),
        ("writes_before", "fault", "before output 0"),
        ("bad_exit_after_outputs", "error", "exited with status 3"),
        ("all_nan", "error", "all NaN"),
        ("floods", "error", "printed more than"),
        ("reference_crashes", "error", "The reference"),
        ("does_not_compile", "build-error", "does_not_compile.c:9"),
    ],
)
def test_verdict_on_every_target(run, name, status, words):
    for target in TARGETS:
        result = run.one(name=name, target=target)
        assert (result["status"], words in result["message"]) == (status, True), result["message"]


def test_every_planned_case_has_a_result(run):
    assert len(run.results) == len(KERNELS) * len(TARGETS)
    assert run.status == 1


def test_a_build_error_keeps_the_compilers_log(run):
    assert "this is not C" in run.log(run.one(name="does_not_compile", target="hifi4"))


def test_a_single_wrong_element_fails_the_run(tmp_path):
    vector = [tensor("int32", 500)]
    source = "void kernel(const int *x, int *y) { for (int i = 0; i < 500; i++) y[i] = x[i] + i; }"
    model = c_model("k.c", vector, vector, reference={"outputs": {"ones": "y.npy"}})
    config = {"targets": "thumbv6m", "inputs": "ones", "models": [model]}
    write_project(tmp_path, config, {"k.c": source})
    expected = np.arange(1, 501, dtype=np.int32)
    np.save(tmp_path / "y.npy", expected)
    assert crossproof(tmp_path, "test").status == 0
    expected[499] += 1
    np.save(tmp_path / "y.npy", expected)
    run = crossproof(tmp_path, "test")
    assert (run.status, run.one()["status"], run.one()["max_abs_error"]) == (1, "mismatch", 1)


def test_a_run_with_only_skips_fails(tmp_path):
    write_project(tmp_path, {"targets": "opencl-cpu", "models": [c_model("k.c")]}, {"k.c": ""})
    run = crossproof(tmp_path, "test")
    assert (run.status, run.statuses()) == (1, {"skip"})
    assert "Nothing was tested" in run.stdout


def test_an_xfail_is_strict(tmp_path):
    def marked(name, source, status):
        xfail = {"target": "hifi4", "status": status, "reason": "a known slip"}
        return c_model(source, name=name, xfail=xfail)

    files = {
        "right.c": "void kernel(const int *x, int *y) { *y = *x; }",
        "wrong.c": "void kernel(const int *x, int *y) { *y = *x + sizeof(long); }",
    }
    models = [
        marked("known", "wrong.c", "mismatch"),
        marked("mended", "right.c", "mismatch"),
        marked("other", "wrong.c", "fault"),
    ]
    write_project(tmp_path, {"targets": "hifi4", "inputs": "ones", "models": models}, files)
    run = crossproof(tmp_path, "test")
    assert [result["status"] for result in run.results] == ["xfail", "xpass", "mismatch"]
    assert crossproof(tmp_path, "test", "--case", "*/known/*").status == 0
    assert crossproof(tmp_path, "test", "--case", "*/mended/*").status == 1
