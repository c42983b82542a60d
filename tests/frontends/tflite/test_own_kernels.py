"""A model's own kernels, and what stands in for the wheel where there is none."""

import json
import tarfile

import numpy as np
import pytest

from crossproof import records
from tests.frontends.tflite.making import EXAMPLE, WAVEFORM, Builder, one_layer
from tests.support import UNCHECKED, crossproof, write_project

pytestmark = pytest.mark.slow
KERNELS = """\
#include <math.h>
#include <string.h>

#include "tflite_kernel.h"

#define BYTES(i) ((int8_t *)layer->outputs[i]->data)
#define LAST (layer->outputs[0]->count - 1)

int off_by_one(const tflite_layer *layer) {
    tflite_conv_2d_s8(layer);
    BYTES(0)[LAST] ^= layer->outputs[0]->shape[3] == 16;
    return 0;
}

int one_short(const tflite_layer *layer) {
    const int8_t before = BYTES(0)[LAST];
    tflite_softmax_s8(layer);
    BYTES(0)[LAST] = before;
    return 0;
}

int past_the_scratch(const tflite_layer *layer) {
    ((volatile char *)layer->scratch)[layer->scratch_size] = 0;
    return tflite_conv_2d_s8(layer);
}

int refusing(const tflite_layer *layer) { return crossproof_fail("my own reason"); }

int normalise(const tflite_layer *layer) {
    const float *x = layer->inputs[0]->data;
    float *y = layer->outputs[0]->data;
    for (int row = 0; row < 16; row += 8) {
        float sum = 0;
        for (int i = row; i < row + 8; i++)
            sum += x[i] * x[i];
        for (int i = row; i < row + 8; i++)
            y[i] = x[i] / sqrtf(sum);
    }
    return 0;
}

int truncating(const tflite_layer *layer) {
    tflite_quantize_f32(layer);
    BYTES(0)[3] -= BYTES(0)[3] > -128;
    return 0;
}

int forgetful(const tflite_layer *layer) {
    static int calls;
    if (++calls == 5)
        memset(layer->inputs[19]->data, 0, 2);
    return tflite_lstm_s8(layer);
}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    from sweep_layers import lstm_layer

    folder = tmp_path_factory.mktemp("kernels")
    one_layer("L2_NORMALIZATION", "float32", options="L2Norm").save(folder / "l2.tflite")
    b = Builder()
    b.output(lstm_layer(b, b.input((1, 1, 5), 4), 3))
    b.save(folder / "lstm.tflite")
    b = Builder()
    steps = b.layer("QUANTIZE", [b.input(b.tensor([200], "float32"))], b.activation([200]))
    b.output(b.layer("REDUCE_MAX", [steps, b.integers([0])], b.like(steps, ()), "Reducer"))
    b.save(folder / "masked.tflite")
    models = [
        {"name": name, "path": str(path), "sources": "kernels.c", "waive": UNCHECKED}
        | {"options": {"kernels": {operator: {"function": name, "scratch": 20}}}}
        for name, path, operator in (
            ("off_by_one", WAVEFORM, "CONV_2D"),
            ("one_short", WAVEFORM, "SOFTMAX"),
            ("refusing", WAVEFORM, "MEAN"),
            ("normalise", "l2.tflite", "L2_NORMALIZATION"),
            ("truncating", "masked.tflite", "QUANTIZE"),
            ("forgetful", "lstm.tflite", "UNIDIRECTIONAL_SEQUENCE_LSTM"),
            ("past_the_scratch", WAVEFORM, "CONV_2D"),
        )
    ]
    del models[-1]["waive"]
    config = {"targets": ["thumbv6m"], "inputs": ["random"], "models": models}
    return crossproof(write_project(folder, config, {"kernels.c": KERNELS}), "test")


@pytest.mark.parametrize(
    ("name", "status", "phrases"),
    [
        (
            "off_by_one",
            "mismatch",
            ["wrong layer: layer 2 'conv1' (CONV_2D, your kernel off_by_one)"],
        ),
        ("one_short", "mismatch", ["layer 5 'probabilities'", "1 of 4 elements"]),
        ("refusing", "error", ["my own reason"]),
        ("normalise", "pass", []),
        ("truncating", "mismatch", ["First wrong layer: layer 0", "later layers hide this"]),
        ("forgetful", "mismatch", ["First wrong call: 5 of 8.", "your kernel forgetful"]),
        ("past_the_scratch", "fault", ["kernels.c:23"]),
    ],
)
def test_a_kernel_gets_the_verdict_that_it_has_earned(run, name, status, phrases):
    result = run.one(name=name)
    assert result["status"] == status, result["message"]
    assert [each for each in phrases if each not in result["message"]] == [], result["message"]


def test_the_example_passes_every_check(tmp_path):
    run = crossproof(tmp_path, "test", EXAMPLE / "own_kernel", "--target", "hifi4")
    assert run.statuses() == {"pass"}, run.text
    assert run.one(inputs="edges")["checks"] == [
        "outputs",
        "layers",
        "calls",
        "memory",
        "undefined",
    ]


def test_with_no_wheel_it_asks_for_stored_outputs_and_takes_them(tmp_path):
    one_layer("RELU6", "float32").save(tmp_path / "m.tflite")
    np.save(tmp_path / "ramp.npy", ramp := np.arange(-4, 12, dtype=np.float32).reshape(2, 8))
    np.save(tmp_path / "clamped.npy", ramp.clip(0, 6))
    stored = {
        "name": "stored",
        "path": "m.tflite",
        "reference": {"outputs": {"ramp": "clamped.npy"}},
    }
    wheel = {"tag": "cp311-cp311-manylinux_2_28_s390x", "sha256": "0" * 64}
    source = {"type": "pypi", "package": "tflite-micro", "version": "1", "wheels": {"s390x": wheel}}
    config = {"targets": ["host"], "inputs": ["ramp.npy"], "models": ["m.tflite", stored]}
    config["define"] = {
        "toolchains": {"tflite-micro": {"sources": [source], "paths": {"package": "."}}}
    }
    run = crossproof(write_project(tmp_path, config), "test")
    assert (run.status, run.one(name="stored")["status"]) == (3, "pass"), run.text
    assert "pins no wheel of tflite-micro for" in (message := run.one(name="m")["message"])
    assert "reference: {outputs:" in message


def test_the_example_model_tells_the_four_waves_apart(tmp_path):
    phase = np.arange(64) / 16 % 1
    noise = np.random.default_rng(0).uniform(-1, 1, 64)
    waves = np.stack([np.sin(2 * np.pi * phase), np.sign(0.49 - phase), 2 * phase - 1, noise])
    np.save(tmp_path / "waves.npy", (80 * waves[:, None]).astype(np.int8))
    run = crossproof(tmp_path, "test", WAVEFORM, "--target", "host", "--inputs", "waves.npy")
    assert run.status == 0, run.text
    with tarfile.open(run.out / "bundles" / "host.tar.gz") as bundle:
        expected = json.load(bundle.extractfile("manifest.json"))["cases"][0]["work"]["expected"]
        (member,) = (each for each in bundle.getnames() if expected in each)
        calls = records.decode_calls(bundle.extractfile(member).read())
    assert [call[1].argmax() for call in calls] == [0, 1, 2, 3]
