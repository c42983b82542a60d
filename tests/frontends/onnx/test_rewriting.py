"""What is rewritten before the generator sees a model, and what is left for the target."""

import re

import numpy as np
import onnx
import pytest

from crossproof.frontends.serve import Unsupported
from tests.frontends.onnx.making import parse, prepared
from tests.support import crossproof

# Inference cannot follow the division, so `to` has to be worked out. It is data too.
HALVED = """(float[6] x) => (float[?,?] y, int64[2] to, int64[1] square) {
    length = Shape(x)
    two = Constant<value_ints=[2]>()
    half = Div(length, two)
    to = Concat<axis=0>(half, two)
    y = Reshape(x, to)
    square = Mul(half, half)
}"""
BRANCHES = """(float[{length}] x) => (float[?] y) {{
    size = Size(x)
    four = Constant<value_int=4>()
    small = Less(size, four)
    y = If(small) <
        then_branch = t () => (float[?] r) {{ r = Concat<axis=0>(x, x) }},
        else_branch = e () => (float[?] r) {{ r = Neg(x) }}>
}}"""
# Only the elements of an input decide this one.
BY_VALUE = """(float[2] x, int64 n) => (float[2] y) {
    four = Constant<value_int=4>()
    small = Less(n, four)
    y = If(small) <
        then_branch = t () => (float[2] r) { r = Abs(x) },
        else_branch = e () => (float[2] r) { r = Neg(x) }>
}"""
WINDOW = """(float[8] x) => (float[8] y) {
    size = Constant<value_int=8>()
    window = HammingWindow(size)
    y = Mul(x, window)
}"""


def calls(folder):
    """The layer and operator of each call in the generated C."""
    code = (folder / "model.c").read_text()
    found = re.findall(r"layer = (\d+);\s+node\w+_([a-z]+)[_\d]*\(", code)
    return [(int(layer), operator) for layer, operator in found]


def test_folded_value_that_is_also_data_is_still_computed_on_the_target(tmp_path):
    assert prepared(tmp_path, HALVED).signature.outputs[0].shape == (3, 2)
    assert calls(tmp_path) == [(0, "shape"), (2, "div"), (3, "concat"), (4, "reshape"), (5, "mul")]


@pytest.mark.parametrize(("length", "shape", "operator"), [(3, (6,), "concat"), (5, (5,), "neg")])
def test_branch_that_shapes_decide_is_built_alone(tmp_path, length, shape, operator):
    assert prepared(tmp_path, BRANCHES.format(length=length)).signature.outputs[0].shape == shape
    assert calls(tmp_path) == [(3, operator)]


def test_branch_that_an_input_decides_is_left_to_the_target(tmp_path):
    prepared(tmp_path, BY_VALUE)
    assert {"less", "abs", "neg"} <= {operator for _, operator in calls(tmp_path)}


def test_chain_too_long_to_fold_still_gets_its_shapes(tmp_path):
    steps = " ".join(
        f"s{i} = Shape(x{i}) to{i} = Div(s{i}, one) x{i + 1} = Reshape(x{i}, to{i})"
        for i in range(20)
    )
    model = parse(f"(float[2,3] x0) => (float[?,?] x20) {{ {steps} }}", one=np.array([1, 1]))
    assert prepared(tmp_path, model).signature.outputs[0].shape == (2, 3)
    assert calls(tmp_path)[-1] == (59, "reshape")


def test_expanded_operator_is_warned_of_and_keeps_its_layer(tmp_path):
    (warning,) = prepared(tmp_path, WINDOW).warnings
    assert warning.startswith("HammingWindow is built from ONNX's definition")
    assert (1, "cos") in calls(tmp_path)
    assert calls(tmp_path)[-1] == (2, "mul")


def test_input_that_leaves_an_inner_shape_open_is_named(tmp_path):
    model = """(int64 count) => (int64 total) {
        zero = Constant<value_int=0>()
        one = Constant<value_int=1>()
        each = Range(zero, count, one)
        total = ReduceSum<keepdims=0>(each)
    }"""
    with pytest.raises(Unsupported, match="input 'count' set the shape that Range gives"):
        prepared(tmp_path, model)


def test_rewritten_models_agree_with_onnx_runtime_on_the_originals(tmp_path):
    models = {
        "halved": parse(HALVED),
        "branches": parse(BRANCHES.format(length=3)),
        "window": parse(WINDOW),
        "empty_sum": parse(
            "(float[2,0] x, float[2,1] b) => (float[2,1] y)"
            "{ t = Add(x, b) y = ReduceSum(t, axes) }",
            axes=np.array([1]),
        ),
    }
    for name, model in models.items():
        onnx.save(model, tmp_path / f"{name}.onnx")
    run = crossproof(tmp_path, "test", ".", "--target", "thumbv6m", "--inputs", "random")
    assert {each["name"]: each["status"] for each in run.results} == dict.fromkeys(models, "pass")
