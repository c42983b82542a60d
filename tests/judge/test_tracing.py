"""A fault planted in one middle layer is traced to that layer."""

import shutil

import numpy as np
import onnx
import pytest

from crossproof.cli.entry import main
from crossproof.formats import traces
from tests.frontends.onnx.making import parse
from tests.support import REPOSITORY, TARGETS, c_model, crossproof, tensor, write_project

NET = """(float[4,32] x) => (float[4,8] y) {
    a = MatMul(x, w) b = Sigmoid(a) c = MatMul(b, w) middle = Tanh(c) e = MatMul(middle, v)
    y = Softmax(e)
}"""
# Five tensors of 1 MiB each.
WIDE = """(float[1,512] x) => (float[1,512] y) <int64[1] axes = {0}> {
    a = Add(x, column) b = Neg(a) c = Abs(b) middle = Tanh(c) e = Neg(middle)
    y = ReduceMean(e, axes)
}"""
FILES = {
    "slightly.c": """
        float __real_tanhf(float);
        float __wrap_tanhf(float x) { return __real_tanhf(x) * 1.002f; }
        """,
    "grossly.c": "float __wrap_tanhf(float x) { return x; }",
    "crash.c": "float __wrap_tanhf(float x) {\n return *(volatile float *)0x71234560 + x; }",
    "kernels.c": """
        #include <math.h>
        #include "pte_kernel.h"
        void my_tanh(pte_call *call) {
            pte_tensor in = pte_float_input(call, 0), out = pte_float_result(call, 0);
            for (int32_t i = 0; i < out.count; i++)
                ((float *)out.data)[i] = atanf(((const float *)in.data)[i]);
        }
        """,
    "stages.c": """
        #include "crossproof_engine.h"
        void kernel(const float *x, float *y) {
            static const crossproof_tensor_type type = {CROSSPROOF_FLOAT32, 1, {8}};
            for (int stage = 0; stage < 4; stage++, x = y) {
                for (int i = 0; i < 8; i++)
                    y[i] = 2 * x[i] + (stage == 2 && i == 5 && WRONG);
                crossproof_trace(10 + stage, &type, y);
            }
        }
        """,
}
VECTOR = [tensor("float32", 8)]


def planted(name, path="net.onnx", source=None, **settings):
    wrap = {"sources": [source or f"{name}.c"], "flags": ["-Wl,--wrap=tanhf"]}
    return {"path": path, "name": name, **wrap, **settings}


def stages(name, wrong, **settings):
    return c_model("stages.c", VECTOR, VECTOR, name=name, defines={"WRONG": wrong}) | settings


def make_project(folder, targets, models):
    draw = np.random.default_rng(0).normal
    weights = {"w": draw(0, 0.3, (32, 32)).astype("f"), "v": draw(0, 0.3, (32, 8)).astype("f")}
    onnx.save(parse(NET, **weights), folder / "net.onnx")
    onnx.save(parse(WIDE, column=draw(0, 1, (512, 1)).astype("f")), folder / "wide.onnx")
    shutil.copy(REPOSITORY / "examples/pte/networks/mlp.pte", folder)
    np.save(folder / "sixteens.npy", np.full(8, 16, np.float32))
    return write_project(folder, {"targets": targets, "inputs": "random", "models": models}, FILES)


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    project, elsewhere = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("elsewhere")
    models = [planted("slightly"), planted("crash"), stages("stages", "(sizeof(long)==4)")]
    packaged = crossproof(make_project(project, TARGETS, models), "package")
    bundles = [shutil.copy(each, elsewhere) for each in (packaged.out / "bundles").glob("*.gz")]
    shutil.rmtree(project)
    return crossproof(elsewhere, "replay", *bundles)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    stored = {"inputs": "ones", "reference": {"outputs": {"ones": "sixteens.npy"}}}
    kernels = {"sources": ["kernels.c"], "options": {"kernels": {"aten::tanh.out": "my_tanh"}}}
    models = [
        {"path": "net.onnx", "name": "sound"},
        planted("wide", "wide.onnx", "grossly.c"),
        {"path": "mlp.pte", "runner": "pte", **kernels},
        stages("stored", "(sizeof(long)==4)", **stored),
        stages("wrong_everywhere", "1", **stored),
    ]
    return crossproof(make_project(tmp_path_factory.mktemp("run"), "thumbv6m", models), "test")


@pytest.mark.parametrize("target", TARGETS)
def test_a_replay_names_the_onnx_layer(replayed, target):
    result = replayed.one(name="slightly", target=target)
    assert result["status"] == "mismatch"
    assert result["message"].startswith("First wrong layer: layer 3 'middle' (Tanh).")
    assert "compared with ONNX Runtime" in result["message"]
    layers = result["details"]["layers"]
    assert [each["operator"] for each in layers][2:5] == ["MatMul", "Tanh", "MatMul"]
    assert [each["diverges"] for each in layers][:4] == [False, False, False, True]
    (output,) = result["details"]["outputs"]
    assert len(output["positions"]) == len(output["actual"]) == 32
    assert output["actual"] != output["expected"]


@pytest.mark.parametrize("target", TARGETS)
def test_a_fault_names_its_layer(replayed, target):
    message = replayed.one(name="crash", target=target)["message"]
    assert message.startswith("Fault: bad address at crash.c:2 in __wrap_tanhf.")
    assert "It was running layer 3 'middle' (Tanh)." in message


@pytest.mark.parametrize("target", TARGETS)
def test_any_engine_can_trace_through_the_header(replayed, target):
    message = replayed.one(name="stages", target=target)["message"]
    assert message.startswith("First wrong step: traced tensor 12.")
    assert "1 of 8 elements differ" in message.splitlines()[1]


def test_a_pass_has_no_details(run):
    assert (run.one(name="sound")["status"], run.one(name="sound")["details"]) == ("pass", None)


def test_every_element_of_a_large_layer_is_compared(run):
    result = run.one(name="wide")
    assert result["message"].startswith("First wrong layer: layer 3 'middle' (Tanh).")
    assert "of 262,144 elements differ" in result["message"]
    assert len(result["details"]["outputs"][0]["positions"]) <= 256


def test_a_replaced_kernel_is_compared_with_the_built_in_one(run):
    message = run.one(name="mlp")["message"]
    assert message.startswith("First wrong layer: layer 2 (aten::tanh.out, your kernel my_tanh).")
    assert "the built-in kernels on the host, whose outputs match the reference's" in message


def test_the_host_build_stands_in_for_stored_outputs_only_if_it_agrees(run):
    assert run.one(name="stored")["message"].startswith("First wrong step: traced tensor 12.")
    result = run.one(name="wrong_everywhere")
    assert "its outputs are wrong too" in result["message"]
    assert result["details"]["layers"] == []


def test_tensors_that_were_left_out_are_said_to_be(tmp_path, monkeypatch):
    monkeypatch.setattr(traces, "MAX_BUNDLE_BYTES", 100)
    monkeypatch.chdir(make_project(tmp_path, "thumbv6m", [stages("stages", "(sizeof(long)==4)")]))
    assert main(["package"]) == 0
    result = crossproof(tmp_path, "replay", "build/crossproof/bundles/thumbv6m.tar.gz").one()
    assert "this case's were left out" in result["message"]


def test_a_sample_sees_every_channel_and_both_ends():
    positions = traces.sample_positions(64 * 1024, 1024)
    assert (positions[0], positions[-1], len(set(positions))) == (0, 64 * 1024 - 1, 1024)
    assert len(set(positions % 64)) == 64
