"""What `prepare` makes of a .tflite file, and what it refuses."""

import numpy as np
import pytest

from crossproof.base.errors import UsageError
from crossproof.frontends.serve import Unsupported
from crossproof.tensors import generated
from tests.frontends.tflite.making import WAVEFORM, Builder, one_layer, prepared


def test_the_signature_comes_from_the_file(tmp_path):
    b = Builder()
    x = b.input(b.tensor((1, 4), "float32", name="serving_default_audio:0"))
    steps = b.layer("QUANTIZE", [x], b.tensor((1, 4), "int8", [0.5], -100))
    b.output(steps, b.layer("DEQUANTIZE", [steps], b.tensor((1, 4), "float32", name="level")))
    b.input(b.tensor([3], "int8", [1.0], -7))
    named = b.schema.TensorMapT()
    named.name, named.tensorIndex = "audio", x.index
    b.model.signatureDefs = [b.schema.SignatureDefT()]
    b.model.signatureDefs[0].inputs = [named]
    signature = prepared(tmp_path, b).signature
    assert (signature.inputs[0].name, signature.inputs[0].range) == ("audio", (-14, 113.5))
    assert [(each.name, each.step) for each in signature.outputs] == [("t1", 1), ("level", 0.5)]
    silence = generated.edges(signature.inputs, 0, {})[1]
    assert (silence.name, silence.tensors[1].tolist()) == ("silence", [-7] * 3)


def test_the_arena_holds_only_what_is_alive_together(tmp_path):
    b = Builder()
    x = b.input([1024])
    for _ in range(6):
        x = b.layer("RELU6", [b.layer("RESHAPE", [x], b.like(x))], b.like(x))
    b.output(x)
    assert prepared(tmp_path, b).network.arena.size == 2048


def test_only_the_kernels_in_use_are_named(tmp_path):
    prepared(tmp_path, WAVEFORM)
    source = (tmp_path / "model.c").read_text()
    assert "tflite_conv_2d_s8" in source
    assert "_f32," not in source
    assert "probabilities" not in source


def test_all_that_lacks_a_kernel_is_named_at_once(tmp_path):
    b = Builder()
    x = b.input((1, 8))
    for name in ("ethos-u", "L2_NORMALIZATION", "my_op", "EXP", "L2_NORMALIZATION"):
        x = b.layer(name, [x], b.like(x))
    floats = b.input(b.tensor((1, 8), "float32"))
    b.output(x, b.layer("FULLY_CONNECTED", [floats, b.weights((8, 8))], b.like(floats)))
    with pytest.raises(Unsupported) as caught:
        prepared(tmp_path, b)
    for phrase in (
        "the custom operator ethos-u (layer 0); L2_NORMALIZATION (layers 1, 4); the custom",
        "EXP from int8 to int8 (layer 3); FULLY_CONNECTED from float32 and int8 to float32",
        "Test the .tflite that Vela was given",
        "quantise it fully",
        "kernels: {L2_NORMALIZATION: my_function}",
    ):
        assert phrase in str(caught.value)


def test_an_operator_that_nothing_reads_needs_no_kernel(tmp_path):
    b = one_layer("RELU6")
    b.layer("L2_NORMALIZATION", [b.input([4])], b.activation([4]))
    assert [each.operator for each in prepared(tmp_path, b).network.layers] == ["RELU6"]


def resized_output(b):
    b.graph.tensors[1].shape = [2, 9]


def read_too_early(b):
    b.graph.operators[0].inputs = [1]


def no_such_tensor(b):
    b.graph.operators[0].inputs = [-2]


def short_buffer(b):
    b.tensor([5], "int32", data=[1, 2])


def infinite_scale(b):
    b.graph.tensors[0].quantization.scale = [np.inf]


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (resized_output, r"in layer 0 \(RELU\), its output is int8\[2, 9\]"),
        (read_too_early, "tensor 1 is read before it has a value"),
        (no_such_tensor, "it refers to tensor -2"),
        (short_buffer, r"int32\[5\], in 8 bytes"),
        (infinite_scale, "not finite"),
    ],
)
def test_a_file_that_contradicts_itself_is_bad_input(tmp_path, damage, phrase):
    damage(b := one_layer("RELU"))
    with pytest.raises(UsageError, match=phrase):
        prepared(tmp_path, b)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"options": {"kernels": {"CONV2D": "f"}}}, "never calls.*\n.*CONV_2D"),
        ({"options": {}}, "its own code would never run"),
        ({"options": {"kernels": {"MEAN": "tflite_sum_s8"}}}, "could be built-in code"),
        ({"options": {"kernels": {"MEAN": {"function": "f", "scrach": 4}}}}, "mean 'scratch'"),
        ({"options": {"kernels": {"MEAN": {"function": "f", "scratch": -4}}}}, "is -4"),
        ({"options": {"kernels": {"MEAN": {"scratch": 4}}}}, "a C function's name"),
    ],
)
def test_a_kernel_that_could_go_unused_is_refused(tmp_path, settings, phrase):
    with pytest.raises(UsageError, match=phrase):
        prepared(tmp_path, WAVEFORM, sources=["k.c"], **settings)


def test_state_whose_two_ends_are_quantised_differently_gets_a_warning(tmp_path):
    b = one_layer("RELU")
    assert prepared(tmp_path, b, state={"0": "0"}).warnings == ()
    b.graph.tensors[1].quantization.scale = [0.5]
    assert "has scale 0.5" in prepared(tmp_path, b, state={"0": "0"}).warnings[0]
