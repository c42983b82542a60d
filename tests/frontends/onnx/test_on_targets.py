"""The onnx runner and the examples, through the whole pipeline on real compilers and QEMU."""

import subprocess

import numpy as np
import onnx
import pytest

from crossproof import records
from tests.frontends.onnx.making import parse
from tests.frontends.onnx.zoo import write_zoo
from tests.support import REPOSITORY, TARGETS, crossproof, write_project


def not_passed(run):
    return {each["id"]: each["message"] for each in run.results if each["status"] != "pass"}


@pytest.mark.slow
def test_awkward_models_pass_on_every_target(tmp_path):
    models = write_zoo(tmp_path)
    run = crossproof(write_project(tmp_path, {"targets": TARGETS, "models": models}), "test")
    assert not_passed(run) == {}
    assert run.status == 0
    ran = {(each["target"], each["model"]) for each in run.results}
    assert ran == {(target, model["path"]) for target in TARGETS for model in models}
    assert "computed in float" not in run.text


def test_examples_pass_and_the_int8_net_fits_a_small_chip(tmp_path):
    config = REPOSITORY / "examples" / "crossproof.yaml"
    run = crossproof(tmp_path, "test", "--config", config, "--out", "out")
    assert not_passed(run) == {}
    assert len(run.select(runner="onnx")) == 14 * len(TARGETS)
    for result in run.select(name="digits_cnn_int8"):
        assert result["max_abs_error"] == 0
        assert result["metrics"]["ram"] < 264 * 1024


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    models = {
        "odd": parse("(float[2] x) => (float[2] y) { y = acme.Warp(x) }"),
        "heavy": parse(
            "(float[1,256] x) => (float[1,256] y) { y = MatMul(x, w) }",
            w=np.random.default_rng(0).normal(0, 0.1, (256, 256)).astype(np.float32),
        ),
    }
    for name, model in models.items():
        onnx.save(model, folder / f"{name}.onnx")
    return crossproof(folder, "test", "odd.onnx", "heavy.onnx", "--target", "thumbv6m")


def test_unsupported_operator_fails_its_model_alone(mixed):
    assert mixed.status == 1
    assert mixed.statuses(name="heavy") == {"pass"}
    for result in mixed.select(name="odd"):
        assert result["status"] != "pass"
        assert "unsupported operator Warp (domain acme) at node 0" in result["message"]


def test_weights_stay_in_flash(mixed):
    metrics = mixed.one(name="heavy", inputs="ones")["metrics"]
    assert metrics["flash"] > 256 * 1024
    assert metrics["ram"] < 16 * 1024


def test_a_change_to_one_large_weight_reaches_every_image(tmp_path):
    weights = np.random.default_rng(0).normal(0, 0.1, (64, 256)).astype(np.float32)
    write_project(tmp_path, {"targets": [*TARGETS, "host"], "inputs": "ones", "models": "m.onnx"})
    for _ in range(2):
        weights[-1, -1] += 1
        model = parse("(float[1,64] x) => (float[1,256] y) { y = MatMul(x, w) }", w=weights)
        onnx.save(model, tmp_path / "m.onnx")
        run = crossproof(tmp_path, "test", "--verbose")
        assert run.status == 0, run.text
        assert "go unlisted" not in run.text


def test_each_call_of_a_model_is_traced_like_the_first(tmp_path):
    model = parse("(float[2] x) => (float[2] y) { a = Neg(x) y = Abs(a) }")
    onnx.save(model, tmp_path / "two.onnx")
    run = crossproof(tmp_path, "build", "two.onnx", "--target", "host")
    image = tmp_path / run.stdout.split()[-1]
    (tmp_path / "in.bin").write_bytes(records.encode_calls([[np.float32([1, 2])]] * 2))
    flags = ["--inputs=in.bin", "--outputs=out.bin", "--trace"]
    subprocess.run([image, *flags], cwd=tmp_path, check=True)
    trace = records.decode((tmp_path / "out.bin").read_bytes()).trace
    assert [(n, each.tolist()) for n, each in trace] == [(0, [-1, -2]), (1, [1, 2])] * 2
