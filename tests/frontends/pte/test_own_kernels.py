"""A model's own kernels, through the command line."""

import shutil
import subprocess

import numpy as np
import pytest

from tests.frontends.pte.pte_files import EXAMPLE, model
from tests.support import crossproof, write_project

pytestmark = pytest.mark.slow
KERNELS = """\
#include <math.h>

#include "pte_kernel.h"

static void map(pte_call *call, float (*function)(float), int surplus) {
    pte_tensor in = pte_float_input(call, 0), out = pte_float_result(call, 0);
    for (int32_t i = 0; i < out.count + surplus; i++)
        ((float *)out.data)[i] = i < in.count ? function(((const float *)in.data)[i]) : 12345;
}

void right(pte_call *call) { map(call, tanhf, 0); }
void wrong(pte_call *call) { map(call, atanf, 0); }
void short_of_the_end(pte_call *call) { map(call, tanhf, -1); }
void past_the_end(pte_call *call) { map(call, tanhf, 1); }
void refusing(pte_call *call) { pte_require(pte_result_count(call) == 2, "my own reason"); }
void my_sinh(pte_call *call) { map(call, sinhf, 0); }
"""


def entry(name, path, kernels, outputs):
    return {
        "name": name,
        "path": path,
        "runner": "pte",
        "sources": ["kernels.c"],
        "options": {"kernels": kernels},
        "reference": {"outputs": {"ones": outputs}},
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory, runner):
    folder = tmp_path_factory.mktemp("kernels")
    for name in ("mlp", "unknown_operators"):
        shutil.copy(model(name), folder)
    np.save(folder / "mlp.npy", runner.infer(model("mlp")).tensors[0])
    np.save(folder / "custom.npy", np.full((2, 3), np.arctan(1) + np.sinh(1), np.float32))
    names = ("right", "wrong", "short_of_the_end", "past_the_end", "refusing", "misspelt")
    models = [entry(name, "mlp.pte", {"aten::tanh.out": name}, "mlp.npy") for name in names]
    added = {"aten::atan.out": "wrong", "aten::sinh.out": "my_sinh"}
    models.append(entry("added", "unknown_operators.pte", added, "custom.npy"))
    config = {"targets": ["thumbv6m", "host"], "inputs": ["ones"], "models": models}
    return crossproof(write_project(folder, config, {"kernels.c": KERNELS}), "test")


@pytest.mark.parametrize(
    ("name", "status", "phrase"),
    [
        ("right", "pass", ""),
        ("added", "pass", ""),
        ("wrong", "mismatch", "8 of 8 elements differ"),
        ("short_of_the_end", "mismatch", "is nan"),
        ("past_the_end", "error", "wrote outside its result"),
        ("refusing", "error", "my own reason"),
        ("misspelt", "build-error", "misspelt"),
    ],
)
def test_verdict(run, name, status, phrase):
    for result in run.select(name=name):
        assert (result["status"], phrase in result["message"]) == (status, True), result["message"]


def test_an_image_refuses_a_model_that_never_calls_its_kernel(run):
    image = run.out / "images" / "host" / "pte" / "right.elf"
    done = subprocess.run([image, f"--model_path={model('relu')}"], capture_output=True, text=True)
    assert done.returncode > 0
    assert "replaces aten::tanh.out, which the method never calls" in done.stderr


def test_the_example(tmp_path):
    config = EXAMPLE / "own_kernel" / "crossproof.yaml"
    run = crossproof(tmp_path, "test", "--config", config, "--target", "thumbv6m", "--out", "out")
    assert run.statuses() == {"pass"}, run.text
