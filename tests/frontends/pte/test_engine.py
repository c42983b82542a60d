"""What the interpreter itself does with a file."""

import numpy as np
import pytest

from crossproof import records
from crossproof.frontends.pte.method import read_method
from tests.frontends.pte.pte_files import (
    LFS_POINTER,
    model,
    patched,
    with_first_shape,
    with_schema_version,
)


def assert_refused(done, *phrases):
    assert done.returncode > 0, done.stdout
    assert "output 0" not in done.stdout
    for phrase in phrases:
        assert phrase in done.stderr


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("unknown_operators", ["aten::atan.out", "aten::sinh.out", "kernels", "`executorch`"]),
        ("delegate", ["XnnpackBackend", "partitioner", "aten::atan.out"]),
        ("control_flow", ["control flow"]),
        ("channels_last", ["channels-last"]),
        ("external_constants", ["external constant 'weight'"]),
        ("integer_input", ["input 1 is not a tensor"]),
        ("integer_output", ["output 1 is not a tensor"]),
        ("uninitialized_buffer", ["InitializedMutableBufferPass"]),
        ("float16", ["float16", "layer 0, aten::tanh.out"]),
        ("float64", ["float64", "layer 0, aten::add.out"]),
        ("conv3d", ["only 1-D and 2-D", "aten::convolution.out"]),
    ],
)
def test_what_is_not_implemented_is_named(runner, name, phrases):
    assert_refused(runner.run(model(name)), *phrases)


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (lambda data: LFS_POINTER, "git lfs pull"),
        (lambda data: b"not a model at all", "not a .pte file"),
        (lambda data: patched(data, 4, b"ET13"), "newer format"),
        (lambda data: patched(data, 8, b"eh01"), "newer format"),
        (lambda data: with_schema_version(model("float16").read_bytes(), 1), "schema version"),
        (lambda data: patched(data, 0, b"\xfc\xff\xff\x7f"), "corrupt"),
        (lambda data: with_first_shape(data, (2, 4), (2, 3)), "where the operator needs"),
        (lambda data: with_first_shape(data, (2, 4), (2, 400)), "outside its planned buffer"),
        (lambda data: with_first_shape(data, (2, 4), (2, -4)), "negative size"),
    ],
)
def test_a_damaged_file_is_refused(runner, damage, phrase):
    assert_refused(runner.run_bytes(damage(model("mlp").read_bytes())), phrase)


@pytest.mark.parametrize("name", ["mlp", "float16"])
def test_a_file_cut_short_is_refused(runner, name):
    data = model(name).read_bytes()
    for size in {*range(1, len(data), 37), *range(len(data) - 24, len(data))}:
        assert_refused(runner.run_bytes(data[:size]), ".pte file")


def test_an_index_out_of_range_is_refused(runner, tmp_path):
    inputs = tmp_path / "inputs"
    inputs.write_bytes(records.encode([np.full((2, 7), 11), np.zeros(5, np.int32)]))
    done = runner.run(model("embedding"), f"--inputs={inputs}")
    assert_refused(done, "outside 0 to 10", "`ranges`", "aten::embedding.out")


def test_methods_go_by_name(runner):
    path = model("two_methods")
    assert runner.infer(path).tensors[0].shape == (3, 4, 5)
    assert runner.infer(path, None, "--method=negate").tensors[0].tolist() == [-1, -1]
    assert_refused(runner.run(path, "--method=nope"), "no method 'nope'", "forward", "negate")


@pytest.mark.parametrize("name", ["gru_step", "max_pool", "unplanned_inputs_and_outputs"])
def test_the_trace_holds_each_result_by_its_number_in_the_file(runner, name):
    method, stream = read_method(model(name)), runner.infer(model(name), 0, "--trace")
    results = [each for layer in method.layers for each in layer.results]
    assert [(number, array.shape) for number, array in stream.trace] == [
        (each, method.values[each].shape) for each in results
    ]
    assert np.array_equal(dict(stream.trace)[method.outputs[-1]], stream.tensors[-1])
