"""Layers that are compared though the outputs agree."""

import numpy as np
import onnx
import pytest

from crossproof import records
from crossproof.config.project import Tolerance
from crossproof.formats import traces
from crossproof.judge.diagnose.divergence import find_masked_fault, tie_behind
from crossproof.judge.diagnose.layer_errors import measure
from crossproof.tensors.layers import Layer, Network
from tests.frontends.onnx.making import parse
from tests.support import UNCHECKED, crossproof, tier_of, write_project

FLOATS = np.random.default_rng(0).normal(size=50_000).astype(np.float32)
BYTES = (FLOATS * 30).astype(np.int8)
ROUNDED = FLOATS * np.float32(1 + 2e-7)


def errors(actual, expected, operators=("Conv", "Conv"), has_floats=True):
    """Of a chain of layers, as a bundle would hold it."""
    expected = list(enumerate(expected))
    count = traces.folded_size(expected)
    folded = [(number, traces.fold(tensor, count)) for number, tensor in expected]
    nudged = [traces.Sensitivity(0, 0, 0)] * len(folded) if has_floats else []
    stored = traces.encode(folded, count, nudged)
    assert len(stored) <= traces.MAX_CALL_BYTES
    layers = (
        Layer(number=n, operator=name, reads=(n - 1,) if n else (), writes=(n,))
        for n, name in enumerate(operators)
    )
    network, reference = Network(layers=tuple(layers)), records.decode(stored)
    return list(
        measure(list(enumerate(actual)), reference, network, Tolerance(), has_floats=has_floats)
    )


def fault(*arguments, **options):
    found = find_masked_fault(errors(*arguments, **options), "the host")
    return found and found.lines[0]


def off(tensor, position, by):
    changed = tensor.copy()
    changed[position] += by
    return changed


@pytest.mark.parametrize("limit", [traces.MAX_CALL_BYTES, 20_000], ids=["whole", "folded"])
@pytest.mark.parametrize("position", [0, 12_345, 49_999])
def test_any_one_wrong_element_is_found(monkeypatch, limit, position):
    monkeypatch.setattr(traces, "MAX_CALL_BYTES", limit)
    assert "layer 1" in fault([ROUNDED, off(ROUNDED, position, 0.05)], [FLOATS] * 2)
    assert "layer 1" in fault([BYTES, off(BYTES, position, 1)], [BYTES] * 2, has_floats=False)
    assert not fault([ROUNDED] * 2, [FLOATS] * 2)


def test_a_tie_and_what_follows_from_it_are_no_fault():
    actual, expected = [ROUNDED, off(BYTES, 5, 1), off(BYTES, 9, 4)], [FLOATS, BYTES, BYTES]
    operators = ("Conv", "QuantizeLinear", "QLinearConv")
    assert not fault(actual, expected, operators)
    assert tie_behind(errors(actual, expected, operators)).title == "layer 1 (QuantizeLinear)"


def test_a_quantiser_that_is_off_by_more_is_one():
    assert fault([ROUNDED, off(BYTES, 5, 3)], [FLOATS, BYTES], ("Conv", "QuantizeLinear"))


def test_rounding_may_tip_a_choice_and_equal_inputs_may_not():
    indices, operators = (np.int64([3]), np.int64([900])), ("Conv", "ArgMax")
    assert not fault([ROUNDED, indices[0]], [FLOATS, indices[1]], operators)
    assert fault([FLOATS, indices[0]], [FLOATS, indices[1]], operators)


def test_rounding_that_builds_up_is_no_fault():
    actual = [FLOATS * np.float32(1 + 2e-6 * 2**depth) for depth in range(10)]
    assert not fault(actual, [FLOATS] * 10, ["Conv"] * 10)


NET = """(float[4,8] x) => (float[4,8] y) {
    a = Abs(x) hidden = Tanh(a) b = Neg(hidden) c = Relu(b) y = Add(c, x)
}"""
CORES = ["thumbv6m", "hifi4", "thumbv7em", "riscv32"]


@pytest.fixture(params=CORES)
def one(request, built_once):
    def test(folder):
        onnx.save(parse(NET), folder / "net.onnx")
        wrong = {"path": "net.onnx", "sources": ["wrong.c"], "flags": ["-Wl,--wrap=tanhf"]}
        no_layers = {"check": "layers", "reason": "to compare with"}
        models = [
            wrong | {"name": "wrong", "waive": UNCHECKED},
            {"path": "net.onnx", "name": "traced"},
            {"path": "net.onnx", "name": "untraced", "waive": no_layers},
        ]
        config = {"targets": cores, "inputs": "random", "models": models}
        files = {"wrong.c": "float __wrap_tanhf(float x) { return x; }"}
        return crossproof(write_project(folder, config, files), "test")

    cores = tier_of(request.param, CORES)
    run = built_once(f"masked-{cores[0]}", test)
    return lambda name: run.one(name=name, target=request.param)


def test_a_layer_that_a_relu_hides_fails_the_case(one):
    assert one("wrong")["status"] == "mismatch"
    assert one("wrong")["message"].startswith("First wrong layer: layer 1 'hidden' (Tanh).")
    assert "The outputs agree" in one("wrong")["message"]


def test_tracing_does_not_change_the_metrics(one):
    assert one("traced")["checks"] == ["outputs", "layers", "calls"]
    assert one("untraced")["checks"] == ["outputs", "calls"]
    assert one("traced")["metrics"] == one("untraced")["metrics"]
    assert one("traced")["metrics"]["instructions"] and one("traced")["metrics"]["stack"]
