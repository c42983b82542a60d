"""What `prepare` says about sound models, and the files that it writes."""

import os
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
import yaml

from crossproof.config.project import Model
from crossproof.config.runner import Runner
from crossproof.formats.jobs import ANSWER_FILE, JOB_FILE, Prepared, PrepareJob, Refusal
from tests.frontends.onnx.making import parse, prepared, saved, with_external_weights
from tests.support import REPOSITORY, install

DYNAMIC = "(float[N,?] x, float[N,1] b) => (float[N,?] y) { y = Add(x, b) }"
SCALE, ZERO = np.array(0.25, np.float32), np.array(0, np.int8)


def test_signature_has_the_models_own_names_and_no_weights(tmp_path):
    model = parse(
        '(float[2] "a/b:0", float[2] w, int8 unused) => (float[2] y, float[2] y, float[2] w)'
        '{ y = Add("a/b:0", w) }',
        w=np.ones(2, np.float32),
    )
    signature = prepared(tmp_path, model).signature
    assert [(spec.name, spec.dtype, spec.shape) for spec in signature.inputs] == [
        ("a/b:0", "float32", (2,)),
        ("unused", "int8", ()),
    ]
    assert [spec.name for spec in signature.outputs] == ["y", "y", "w"]


@pytest.mark.parametrize(
    ("dims", "shape"),
    [({}, (1, 1)), ({"N": 3}, (3, 1)), ({"N": 3, "x:1": 5}, (3, 5)), ({"x:0": 2}, (2, 1))],
)
def test_dynamic_dimensions(tmp_path, dims, shape):
    signature = prepared(tmp_path, DYNAMIC, dims=dims).signature
    assert signature.inputs[0].shape == signature.outputs[0].shape == shape


def test_shapes_noted_for_another_batch_size_are_ignored(tmp_path):
    model = "(float[N,2] x) => (float[1,2] y) <float[1,2] t> { t = Relu(x) y = Neg(t) }"
    assert prepared(tmp_path, model, dims={"N": 4}).signature.outputs[0].shape == (4, 2)


def test_shape_that_inference_cannot_give_is_probed(tmp_path):
    model = "(float[N,3] x) => (float[?,?] y) { y = com.microsoft.FastGelu(x) }"
    assert prepared(tmp_path, model, dims={"N": 2}).signature.outputs[0].shape == (2, 3)


def test_weight_files_are_listed(tmp_path):
    answer = prepared(tmp_path, with_external_weights(tmp_path))
    assert answer.reads == (str(tmp_path / "weights.bin"),)


@pytest.mark.parametrize(
    ("output", "body", "step"),
    [
        ("int8[2,2]", "y = Identity(q)", 1),
        ("float[1,4]", "d = DequantizeLinear(q, s, z) y = Flatten<axis=0>(d)", 0.25),
        ("float[2,2]", "y = DequantizeLinear(q, per_channel)", 0.125),
        ("float[2,2]", "d = DequantizeLinear(q, s, z) y = Softmax(d)", None),
        ("int64[1,2]", "y = ArgMax(q)", None),
        ("int8[1,2]", "label = ArgMax(q) y = Cast<to=3>(label)", None),
        ("uint8", "unused, scale, y = DynamicQuantizeLinear(x)", None),
        ("int32[2,2]", "y = MatMulInteger(q, q)", None),
    ],
)
def test_only_quantised_outputs_have_a_step(tmp_path, output, body, step):
    model = parse(
        f"(float[2,2] x) => ({output} y) {{ q = QuantizeLinear(x, s, z) {body} }}",
        s=SCALE,
        z=ZERO,
        per_channel=np.array([0.5, 0.125], np.float32),
    )
    answer = prepared(tmp_path, model)
    assert answer.signature.outputs[0].step == step
    assert bool(answer.warnings) == ("Softmax" in body), "only it is left in float"


def test_qdq_model_is_said_to_run_in_float(tmp_path):
    model = parse(
        "(float[2,2] x) => (float[2,2] y) { w = DequantizeLinear(q, s) y = MatMul(x, w) }",
        q=np.ones((2, 2), np.int8),
        s=SCALE,
    )
    (warning,) = prepared(tmp_path, model).warnings
    assert "1 layer computed in float" in warning


def test_input_that_sets_a_declared_shape_is_warned_of(tmp_path):
    model = "(float[6] x, int64[2] to) => (float[2,3] y) { y = Reshape(x, to) }"
    (warning,) = prepared(tmp_path, model).warnings
    assert "input 'to' set the shape that Reshape gives" in warning


def test_float16_behind_a_float32_output_is_warned_of(tmp_path):
    model = "(float16[2] x) => (float[2] y) { t = Sin(x) y = Cast<to=1>(t) }"
    (warning,) = prepared(tmp_path, model).warnings
    assert "16-bit floats" in warning


def test_layers_are_numbered_as_in_the_file(tmp_path):
    model = """(float[2] x) => (float[2] y) {
        y = Abs(twice)
        c = Constant<value = float[2] {1, 2}>()
        dead = Exp(x)
        sum = Add(x, c)
        twice = acme.Twice(sum)
    }
    <domain: "acme", opset_import: ["": 21]> Twice (a) => (b) { n = Neg(a) b = Sub(a, n) }"""
    prepared(tmp_path, model)
    calls = re.findall(r"layer = (\d+);\s+\w+_([a-z]+)\(", (tmp_path / "model.c").read_text())
    assert calls == [("3", "add"), ("4", "neg"), ("4", "sub"), ("0", "abs")]


def test_attribute_text_stays_out_of_the_code(tmp_path):
    prepared(tmp_path, '(float[2] x) => (float[2] y) { y = Relu<note="*/ stray">(x) }')
    assert "stray" not in (tmp_path / "model.c").read_text()


def test_large_weights_are_compact(tmp_path):
    weights = np.random.default_rng(0).normal(size=(256, 16, 1, 1)).astype(np.float32)
    model = "(float[1,16,1,1] x) => (float[1,256,1,1] y) { y = Conv(x, w) }"
    prepared(tmp_path, parse(model, w=weights))
    assert sum(file.stat().st_size for file in tmp_path.glob("*.[ch]")) < 4.5 * weights.nbytes


def test_the_largest_weights_do_not_go_through_the_compiler(tmp_path):
    weights = np.random.default_rng(0).normal(size=(256, 256)).astype(np.float32)
    model = "(float[1,256] x) => (float[1,256] y) { y = MatMul(x, w) }"
    assert prepared(tmp_path, parse(model, w=weights)).sources == ("model.c", "model_weights.s")
    assert sum(file.stat().st_size for file in tmp_path.glob("*.[chs]")) < weights.nbytes / 10


@pytest.mark.parametrize("operator", ["Expm1", "Log1p"])
def test_the_code_declares_what_it_calls(tmp_path, operator):
    model = parse("(float[2] x) => (float[2] y) { y = Neg(x) }")
    model.graph.node[0].op_type = operator
    model.opset_import[0].version = onnx.defs.get_schema(operator).since_version
    prepared(tmp_path, model)
    headers = f"-I{REPOSITORY}/runners/harness/include"
    compiler = install("host-gcc").paths
    flags = [f"--sysroot={compiler['sysroot']}", "-fsyntax-only", "-Werror", headers]
    subprocess.run([compiler["cc"], *flags, tmp_path / "model.c"], check=True)


def test_command_gives_the_same_files_whatever_came_before(tmp_path):
    runner = Runner.model_validate(
        yaml.safe_load((REPOSITORY / "runners/onnx/runner.yaml").read_text())
    )
    command = [part.replace("${python}", sys.executable) for part in runner.prepare.run]
    good = REPOSITORY / "examples/models/digits_cnn_int8.onnx"
    bad = saved(tmp_path, "(float[2] x) => (float[2] y) { y = acme.Warp(x) }")
    other = REPOSITORY / "examples/models/digits_mlp.onnx"
    jobs = {"alone": good, "bad": bad, "other": other, "last": good}
    for name, path in jobs.items():
        (tmp_path / name).mkdir()
        job = PrepareJob(path=str(path), settings=Model(path=path.name))
        (tmp_path / name / JOB_FILE).write_text(job.model_dump_json())
    for seed, names in enumerate((["alone"], ["bad", "other", "last"])):
        environment = os.environ | {"PYTHONHASHSEED": str(seed)}
        subprocess.run([*command, *names], cwd=tmp_path, env=environment, check=True, timeout=300)

    def made(name):
        return {f.name: f.read_text() for f in (tmp_path / name).iterdir() if f.name != JOB_FILE}

    assert made("alone") == made("last")
    assert Prepared.model_validate_json(made("last")[ANSWER_FILE]).sources == ("model.c",)
    assert not any(
        str(REPOSITORY) in text or str(tmp_path) in text for text in made("last").values()
    )
    assert Refusal.model_validate_json(made("bad")[ANSWER_FILE]).refused == "unsupported"
