"""The `edges` set: what it finds, what it leaves out, and models that no input brings to life."""

from functools import partial

import numpy as np
import onnx
import pytest

from tests.frontends.onnx.making import parse
from tests.package.kernels import COPY, EACH, kernel, run_all
from tests.support import crossproof

pytestmark = pytest.mark.slow

FLOATS = {"x": "float32", "y": "float32"}
SILENT = f"{EACH} y[i] = fmaxf(x[i] - 5000, 0);"
LEFT_OUT = {
    "wide": (kernel(f"{EACH} y[i] = x[i] + 1;", x="int32"), "signed overflow at wide.c:6", 2),
    "normalise": (
        kernel(f"float s = 0; {EACH} s += x[i] * x[i]; {EACH} y[i] = x[i] / sqrtf(s);", **FLOATS),
        "them: silence. On silence: it gives NaN",
        3,
    ),
    "refuses": (kernel(f"{EACH} if ((y[i] = x[i] / 2) > 100) abort();", x="int32"), "abort", 2),
    "clamped": (
        kernel(
            f"{EACH} y[i] = fabsf(x[i]) > 1 ? 0 : 5;", reference={"source": "table.c"}, **FLOATS
        ),
        "table.c:6",
        1,
    ),
    "plain_overflows": (
        kernel(
            f"{EACH} y[i] = x[i] == INT32_MAX ? 7 : x[i] + 1;",
            x="int32",
            reference={"source": "wide.c"},
        ),
        "signed overflow at wide.c:6",
        2,
    ),
}
LOOK_UP = {"before": "float t[3] = {4, 5, 6};", **FLOATS}
TABLE = f"{EACH} y[i] = t[(int)x[i] + 1];"
AT_FAULT = {
    "table": (kernel(TABLE, **LOOK_UP), "fault", "table.c:6"),
    "shared": (kernel(TABLE, **LOOK_UP, reference={"source": "table.c"}), "fault", "shared.c:6"),
    "with_nan": (kernel(f"{TABLE} if (*x) *y = NAN;", **LOOK_UP), "fault", "with_nan.c:6"),
    "wild": (
        kernel(f"{EACH} y[i] = x[x[i] / 128];", x="uint32"),
        "error",
        "bad address at wild.c:6",
    ),
    "both_wild": (
        kernel(f"{EACH} y[i] = x[x[i] / 128];", x="uint32", reference={"source": "wild.c"}),
        "error",
        "bad address at wild.c:6",
    ),
    "divides": (kernel(f"{EACH} y[i] = 1000 / x[i];"), "mismatch", "division by zero"),
    "full_scale_sum": (
        kernel(f"{EACH} y[i] = x[i] * x[i] + x[0] * x[0];", x="int16"),
        "mismatch",
        "signed overflow at full_scale_sum.c:6",
    ),
}
OTHERS = {
    "table_in_range": kernel(TABLE, **LOOK_UP, ranges={"0": [-1, 1]}),
    "bounded": kernel(f"{EACH} y[i] = x[i] + 1;", x="int32", ranges={"0": [-9, 9]}),
    "full_scale": kernel(f"{EACH} y[i] = t[abs(x[i])];", before="int t[128] = {1, 2};"),
    "zero_maximum": kernel(
        f"float m = 0; {EACH} m = fmaxf(m, x[i]); {EACH} y[i] = x[i] - m;",
        reference={"source": "_maximum.c"},
        **FLOATS,
    ),
    "_maximum": kernel(
        f"float m = *x; {EACH} m = fmaxf(m, x[i]); {EACH} y[i] = x[i] - m;", **FLOATS
    ),
    "one_call": kernel(COPY, waive=[{"check": "calls", "reason": "it is called once"}]),
}
ALL = ["ones", "random", "edges"]
DEAD = {
    "zeros": kernel(SILENT, **FLOATS, inputs=ALL),
    "saturated": kernel(f"{EACH} y[i] = x[i] > 0 ? 127 : x[i] ? -128 : 0;", y="int8", inputs=ALL),
    "infinite": kernel(f"{EACH} y[i] = expf(x[i] * x[i] + 100);", **FLOATS, inputs=ALL),
    "ones_alone": kernel(SILENT, **FLOATS, inputs="ones"),
    "mask": kernel(f"{EACH} y[i] = x[i] > 0 ? 255 : 0;", y="uint8", inputs=ALL),
    "woken": kernel(f"{EACH} y[i] = fmaxf(x[i] - 5, 0);", **FLOATS, inputs=ALL),
}


@pytest.fixture
def run(built_once):
    kernels = {name: made for name, (made, *_) in (LEFT_OUT | AT_FAULT).items()} | OTHERS
    return built_once("edges", partial(run_all, kernels, inputs="edges"))


@pytest.mark.parametrize("name", LEFT_OUT)
def test_a_call_on_which_the_reference_is_undefined_is_left_out(run, name):
    result, (_, reason, calls) = run.one(name=name), LEFT_OUT[name]
    assert (result["status"], result["calls"]) == ("pass", calls), result["message"]
    assert result["warnings"][0].startswith("Left out") and reason in result["warnings"][0]


@pytest.mark.parametrize("name", AT_FAULT)
def test_a_call_is_not_left_out_for_the_models_own_fault(run, name):
    result, (_, status, reason) = run.one(name=name), AT_FAULT[name]
    assert result["status"] == status, result["message"]
    assert reason in result["message"] and "`ranges: " in result["message"]


@pytest.mark.parametrize("name", ["bounded", "table_in_range"])
def test_ranges_bring_the_calls_back(run, name):
    result = run.one(name=name)
    assert (result["status"], result["calls"], result["warnings"]) == ("pass", 4, [])


def test_a_bad_access_on_values_that_random_could_draw_is_the_models_fault(run):
    assert "past the end of `t`" in run.one(name="full_scale", status="fault")["message"]


def test_a_mismatch_names_its_edge(run):
    message = run.one(name="zero_maximum", status="mismatch")["message"]
    assert message.splitlines()[-2:] == [
        "This was call 3 of 4, on lowest values.",
        "The host's strict build is wrong too, so look first at the code that both builds run.",
    ]


def test_without_calls_there_is_one_edge(run):
    result = run.one(name="one_call", status="pass")
    assert (result["calls"], result["checks"]) == (1, ["outputs", "memory", "undefined"])


def test_a_model_that_no_input_brings_to_life_is_an_error(tmp_path):
    run = run_all(DEAD, tmp_path)
    for name, words in {
        "zeros": "zeros",
        "saturated": "saturated",
        "infinite": "not finite",
    }.items():
        assert (
            f"are {words} on every"
            in run.one(name=name, inputs="random", status="error")["message"]
        )
    assert "this pass is weak" in " ".join(run.one(name="ones_alone", status="pass")["warnings"])
    assert run.statuses(name="mask") == {"pass"}
    assert [(r["status"], r["warnings"]) for r in run.select(name="woken")] == [("pass", [])] * 3
    # One case alone has the verdict that it has among the others.
    alone = crossproof(tmp_path, "test", "--case", "*/woken/random", "--case", "*/zeros/ones")
    assert {r["name"]: r["status"] for r in alone.results} == {"zeros": "error", "woken": "pass"}


def test_onnx_models_that_are_dead_or_undefined(tmp_path):
    floats = "(float[2,4] x) => (float[2,4] y)"
    graphs = {
        "dead": parse(f"{floats} {{ y = MatMul(x, w) }}", w=np.zeros((4, 4), "f")),
        "cancels": parse(f"{floats} {{ y = Sub(x, x) }}"),
        "times_zero": parse(f"{floats} {{ y = Mul(x, z) }}", z=np.array(0, "f")),
        "never_nan": parse("(float[8] x) => (bool[8] y) { y = IsNaN(x) }"),
        "live_layer": parse(f"{floats} {{ a = Sub(x, b) y = Relu(a) }}", b=np.array(5000, "f")),
        "casts": parse(
            "(float[8] x) => (int8[8] y) { a = Mul(x, b) y = Cast<to=3>(a) }", b=np.array(9, "f")
        ),
        "dynamic": parse(
            "(float[8] x) => (uint8[8] y, float s, uint8 z) { y, s, z = DynamicQuantizeLinear(x) }"
        ),
        "squares": parse("(int32[8] x) => (int32[8] y) { y = Mul(x, x) }"),
    }
    for name, model in graphs.items():
        onnx.save(model, tmp_path / f"{name}.onnx")
    run = crossproof(tmp_path, "test", ".", "--target", "thumbv6m")
    assert {name: run.statuses(name=name) for name in graphs} == {
        name: {"error" if name == "dead" else "pass"} for name in graphs
    }
    assert "int8 cannot hold" in run.one(name="casts", inputs="edges")["warnings"][0]
    assert "may overflow" in run.one(name="squares", inputs="edges")["warnings"][0]
