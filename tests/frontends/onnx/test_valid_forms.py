"""Valid models that the generator or ONNX Runtime would refuse or get wrong, left to themselves."""

import itertools

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx.shape_inference import infer_shapes
from onnxruntime.quantization import quantize_dynamic

from crossproof.frontends.onnx.saturation import avoid_saturation
from tests.frontends.onnx import recurrent
from tests.frontends.onnx.making import parse, referenced
from tests.support import crossproof

pytestmark = pytest.mark.slow
LOWEST, HIGHEST = np.iinfo(np.int64).min, np.iinfo(np.int64).max
POSITIVE = "s = ReduceSum<keepdims=0>(x) z = Constant<value_float=0.0>() c = Greater(s, z)"
X_TO_Y = "(float[2,4] x) => (float[?,?] y)"


def branches(condition, then, otherwise, result="r"):
    return f"""If({condition}) <
        then_branch = t () => (float[?,?] {result}) {{ {then} }},
        else_branch = e () => (float[?,?] {result}) {{ {otherwise} }}>"""


def chain(operator, source="x"):
    return f"a = {operator}({source}) b = {operator}(a) r = Reshape(b, shape)"


def with_function(main, body):
    header = '<domain: "acme", opset_import: ["": 21]>'
    return parse(f"{X_TO_Y} {{ {main} }} {header} F (x) => (y) {{ {body} }}")


def named_alike(model):
    for node in model.graph.node:
        node.name = "same"
    return model


def at_opset(version, model):
    model.opset_import[0].version = version
    return model


def scan(source):
    return f"""Scan({source}) <num_scan_inputs=1,
        body = g (float[4] row) => (float[4] r) {{ a = Tanh(row) r = Tanh(a) }}>"""


def slices():
    bounds = [LOWEST, -20, -3, -1, 0, 2, 20]
    cuts = [
        *itertools.product(bounds, bounds, [-1, -2]),
        (HIGHEST, LOWEST, LOWEST),
        (1, 9, HIGHEST),
    ]
    weights = {"axes": np.array([-1, 0])}
    for number, cut in enumerate(cuts):
        for key, last, first in zip("abc", cut, (-1, LOWEST, -1), strict=True):
            weights[f"{key}{number}"] = np.array([last, first])
    nodes = " ".join(f"y{n} = Slice(x, a{n}, b{n}, axes, c{n})" for n in range(len(cuts)))
    joined = ", ".join(f"y{n}" for n in range(len(cuts)))
    return parse(
        f"(float[2,6] x) => (float[?,?] y) {{ {nodes} y = Concat<axis=1>({joined}) }}", **weights
    )


def resize(version, operands, attributes="mode='nearest'"):
    weights = {"none": np.zeros(0, "f4"), "scales": np.array([1, 1, 2, 2], "f4")}
    weights |= {"sizes": np.array([1, 2, 5, 4]), "smaller": np.array([1, 1, 0.7, 0.7], "f4")}
    node = f"""y = Resize<{attributes.replace("'", '"')}>(x, {operands})"""
    return at_opset(
        version, parse(f"(float[1,2,3,3] x) => (float[?,?,?,?] y) {{ {node} }}", **weights)
    )


SHAPE = "n = Shape(x) shape = Abs(n)"
CHAINS = branches("c", chain("Tanh"), chain("Sigmoid"))
ONE_STEP = branches("c", "r = Neg(x)", "r = Exp(x)")
INNER = branches("d", "k = Neg(a) q = Neg(k)", "k = Exp(a) q = Exp(k)", "q")
NESTED = branches("c", *(f"a = {op}(x) d = Not(c) r = {INNER}" for op in ("Tanh", "Cos")))
STORED = "c = Constant<value=bool {1}>()"
REVERSED = {"a": np.array([-1]), "b": np.array([LOWEST + 1]), "z": np.array([0])}
MODELS = {
    "same_operators_in_a_branch": parse(f"{X_TO_Y} {{ {SHAPE} {POSITIVE} y = {CHAINS} }}"),
    "two_ifs": parse(f"{X_TO_Y} {{ {SHAPE} {POSITIVE} u = {CHAINS} v = {CHAINS} y = Add(u, v) }}"),
    "two_stored_ifs": parse(
        f"{X_TO_Y} {{ {SHAPE} {STORED} u = {CHAINS}"
        f" v = {branches('c', chain('Exp'), chain('Neg'))} y = Add(u, v) }}"
    ),
    "nested_ifs": parse(f"{X_TO_Y} {{ {POSITIVE} y = {NESTED} }}"),
    "name_used_again_after_a_branch": parse(
        f"{X_TO_Y} {{ {SHAPE} {STORED} u = {CHAINS} a = Cos(u) y = Add(a, u) }}"
    ),
    "two_ifs_in_a_function": with_function(
        "u = acme.F(x) y = acme.F(u)",
        f"{POSITIVE} u = {ONE_STEP} v = {branches('c', 'r = Sin(u)', 'r = Cos(u)')} y = Add(u, v)",
    ),
    "same_operators_in_a_function": with_function(
        "y = acme.F(x)",
        "a = Tanh(x) b = Tanh(a) n = Shape(x) f = Cast<to=1>(n) g = Abs(f)"
        " shape = Cast<to=7>(g) y = Reshape(b, shape)",
    ),
    "two_scans_in_a_function": with_function(
        "y = acme.F(x)", f"u = {scan('x')} v = {scan('u')} y = Add(u, v)"
    ),
    "nodes_named_alike": named_alike(parse(f"{X_TO_Y} {{ a = Tanh(x) y = Tanh(a) }}")),
    "slices": slices(),
    "reversed_shape": parse(
        f"{X_TO_Y} {{ n = Shape(x) shape = Slice(n, a, b, z, a) y = Reshape(x, shape) }}",
        **REVERSED,
    ),
    "slice_from_an_input": parse(
        "(float[6] x, int64[1] n) => (float[3] y)"
        "{ m = Min(n, two) s = Max(m, two) y = Slice(x, s, b, z, a) }",
        two=np.array([2]),
        **REVERSED,
    ),
    "resize_10_smaller": resize(10, "smaller"),
    "resize_by_scales": resize(11, "none, scales"),
    "resize_to_sizes": resize(11, "none, none, sizes", "mode='linear'"),
    "resize_13": resize(13, "none, scales", "mode='linear'"),
    "resize_10": resize(10, "scales"),
    "resize_10_linear": resize(10, "scales", "mode='linear'"),
}


def recurrent_models(count, seed):
    rng = np.random.default_rng(seed)
    return {
        f"{operator}_{direction}": recurrent.model_of(
            operator, [recurrent.random_form(operator, direction, rng) for _ in range(count)], rng
        )
        for operator in recurrent.GATES
        for direction in recurrent.DIRECTIONS
    }


def run_models(folder, models, target):
    for name, model in models.items():
        onnx.save(model, folder / f"{name}.onnx")
    return crossproof(folder, "test", ".", "--target", target)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_models(tmp_path_factory.mktemp("forms"), MODELS | recurrent_models(3, 0), "thumbv6m")


@pytest.mark.parametrize("name", [*MODELS, *recurrent_models(0, 0)])
def test_agrees_with_onnx_runtime(run, name):
    for result in run.select(name=name):
        assert result["status"] == "pass", result["message"]
        assert "[-W" not in run.log(result)


def test_sweep_of_recurrent_attributes(tmp_path):
    rng, quantised = np.random.default_rng(0), tmp_path / "quantised.onnx"
    forms = [
        {"direction": direction, "inputs": inputs}
        for direction in recurrent.DIRECTIONS
        for inputs in (["bias"], recurrent.OPTIONAL_INPUTS)
    ]
    quantize_dynamic(infer_shapes(recurrent.model_of("LSTM", forms, rng)), quantised)
    assert sum(n.op_type == "DynamicQuantizeLSTM" for n in onnx.load(quantised).graph.node) == 6
    # Signed weights would saturate in the reference, though only on some CPUs.
    unsigned = avoid_saturation(onnx.load(quantised)).graph.node
    cells = [node for node in unsigned if node.op_type == "DynamicQuantizeLSTM"]
    assert all(cell.input[at].startswith("unsigned") for cell in cells for at in (1, 2, 9, 11))
    run = run_models(tmp_path, recurrent_models(16, 1), "host")
    assert (run.statuses(), len(run.results)) == ({"pass"}, 30), run.text


@pytest.mark.parametrize("operator", recurrent.GATES)
def test_the_reference_for_batch_first_nodes_is_onnxs_own(tmp_path, operator):
    rng = np.random.default_rng(0)
    model = recurrent.model_of(operator, [{"layout": 1, "inputs": ["bias"]}], rng)
    x = rng.normal(size=(recurrent.STEPS, recurrent.BATCH, recurrent.WIDTH)).astype("f4")
    _, outputs = referenced(tmp_path, model, [x])
    expected = ReferenceEvaluator(model).run(None, {"x": x})
    for ours, theirs in zip(outputs["out0"], expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, strict=True)
