"""Tensors from files: a C function's constants, input sets and stored outputs."""

import shutil

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from crossproof.base.errors import UsageError
from crossproof.tensors.spec import TensorSpec
from crossproof.tensors.tensor_files import read_named, read_tensors
from tests.support import REPOSITORY, c_model, crossproof, tensor, write_project


def spec(name, *shape, dtype="float32"):
    return TensorSpec(name=name, dtype=dtype, shape=shape)


@pytest.mark.slow
def test_the_example_passes_until_its_weights_change(tmp_path):
    folder = shutil.copytree(REPOSITORY / "examples" / "weights", tmp_path / "weights")
    run = crossproof(folder, "test")
    assert run.status == 0 and run.statuses() == {"pass"}, run.text
    assert crossproof(folder, "test", "--target", "thumbv6m").one()["cached"]

    save_file({"fc.weight": np.ones((4, 8), np.float32)}, folder / "checkpoint.safetensors")
    assert crossproof(folder, "test", "--target", "thumbv6m").one()["status"] == "mismatch"

    save_file({"fc.weight": np.ones((8, 4), np.float32)}, folder / "checkpoint.safetensors")
    run = crossproof(folder, "test", "--target", "thumbv6m")
    assert run.status == 2
    assert "float32[8, 4]" in run.one()["message"] and "float32[4, 8]" in run.one()["message"]


def test_constants_are_flash_in_any_position_and_either_language(tmp_path):
    table = np.arange(25_000, dtype=np.int32) * 77_777
    np.savez(tmp_path / "tables.npz", table=table, offset=np.int32(5))
    np.save(tmp_path / "y.npy", table[-2:-1] + 5)
    inputs = [
        {"name": "table", **tensor("int32", 25_000)},
        tensor("int32", 1),
        {"name": "offset", **tensor("int32")},
    ]
    code = """#include <stdint.h>
        void kernel(const int32_t *table, const int32_t *x, const int32_t *offset, int32_t *y) {
            *y = table[24999 - *x] + *offset;
        }"""
    settings = {
        "constants": {"offset": "tables.npz", "table": "tables.npz"},
        "reference": {"outputs": {"ones": "y.npy"}},
    }
    models = [
        c_model("plain.c", inputs, **settings),
        c_model("cxx.cpp", inputs, **settings),
        c_model("plain.c", inputs, name="typo", constants={"tabel": "tables.npz"}),
        c_model("plain.c", inputs, name="absent", constants={"table": "absent.npy"}),
    ]
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": models}
    run = crossproof(write_project(tmp_path, config, {"plain.c": code, "cxx.cpp": code}), "test")
    for name in ("plain", "cxx"):
        result = run.one(name=name)
        assert result["status"] == "pass", run.text
        assert 100_000 < result["metrics"]["flash"] < 101_000
        assert result["metrics"]["ram"] < 1000
    assert "'table'" in run.one(name="typo")["message"]
    assert "absent.npy" in run.one(name="absent")["message"]


def test_safetensors_are_taken_by_name_and_widened_exactly(tmp_path):
    file = tmp_path / "all.safetensors"
    half = np.array([1.5, -2], ml_dtypes.bfloat16)
    save_file({"a": np.zeros(3, np.int8), "b": half, "unused": np.ones(1)}, file)
    first, second = read_tensors([file], [spec("b", 2), spec("a", 3, dtype="int8")], "input")
    assert first.dtype == np.float32 and first.tolist() == [1.5, -2] and second.shape == (3,)
    assert read_named(file, "b", spec("w", 2, dtype="bfloat16")).tobytes() == half.tobytes()


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        (spec("weight", 7), ["float32[2, 3]", "float32[7]", "6 elements for 7"]),
        (spec("weight", 6), ["float32[2, 3]", "float32[6]"]),
        (spec("weight", 2, 3, dtype="int8"), ["Converting would change it"]),
        (spec("wieght", 2, 3), ["no tensor 'wieght'", "'weight'"]),
        (spec("", 2, 3), ["bias, weight", "no name"]),
    ],
)
def test_a_tensor_that_does_not_fit_is_refused(tmp_path, wanted, words):
    file = tmp_path / "w.safetensors"
    save_file({"weight": np.full((2, 3), 0.5, np.float32), "bias": np.ones(2)}, file)
    with pytest.raises(UsageError) as refusal:
        read_tensors([file], [wanted], "input")
    assert all(word in str(refusal.value) for word in words), refusal.value


def test_a_constant_is_never_taken_under_another_name(tmp_path):
    save_file({"other": np.ones(2, np.float32)}, tmp_path / "w.safetensors")
    with pytest.raises(UsageError, match="no tensor 'weight'"):
        read_named(tmp_path / "w.safetensors", "weight", spec("weight", 2))


@pytest.mark.parametrize("length", [0, 5, 30, -1])
def test_a_truncated_file_is_refused(tmp_path, length):
    file = tmp_path / "w.safetensors"
    save_file({"x": np.ones(2, np.float32)}, file)
    file.write_bytes(file.read_bytes()[:length])
    with pytest.raises(UsageError, match="Cannot read"):
        read_tensors([file], [spec("x", 2)], "input")
