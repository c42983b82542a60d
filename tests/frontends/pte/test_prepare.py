"""What the `prepare` and `describe` commands make of a file and its settings."""

import random
from collections import Counter

import pytest

from crossproof.base.errors import UsageError
from crossproof.config.project import Model
from crossproof.formats.jobs import PrepareJob
from crossproof.frontends.pte.describe import describe
from crossproof.frontends.pte.method import parse_method
from crossproof.frontends.pte.prepare import prepare
from crossproof.frontends.pte.signature import signature_of
from crossproof.frontends.serve import Unsupported
from tests.frontends.pte.pte_files import LFS_POINTER, model, patched, with_schema_version


def job(name, **settings):
    path = str(model(name))
    return PrepareJob(path=path, settings=Model(path=path, **settings))


def test_a_signature_and_nothing_to_compile(tmp_path):
    answer = prepare(job("gru_step"), tmp_path)
    specs = (*answer.signature.inputs, *answer.signature.outputs)
    assert [(spec.dtype, spec.shape) for spec in specs] == [
        ("float32", shape) for shape in ((2, 12), (2, 20), (2, 20))
    ]
    assert (answer.sources, answer.flags, list(tmp_path.iterdir())) == ((), (), [])


def test_a_dynamic_shape_is_its_upper_bound(tmp_path):
    assert prepare(job("bounded_shape"), tmp_path).signature.inputs[0].shape == (5, 6)


@pytest.mark.parametrize(
    ("name", "ranges"),
    [
        ("embedding", [(0, 10), (0, 10)]),  # The second is cast first.
        ("gather", [None, (0, 3)]),  # The shorter of two axes.
        ("index_select", [None, (0, 3)]),
        ("index", [None, (0, 2)]),
        ("mlp", [None]),
    ],
)
def test_indices_get_a_valid_range(tmp_path, name, ranges):
    assert [spec.range for spec in prepare(job(name), tmp_path).signature.inputs] == ranges


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("quantized_conv", [0.0213]),
        ("quantize_per_channel", [1, 1]),
        ("dequantize_per_channel", [0.02, 0.02]),  # The smallest scale.
        ("argmax", [None] * 4),
    ],
)
def test_only_quantised_outputs_get_a_step(tmp_path, name, steps):
    outputs = prepare(job(name), tmp_path).signature.outputs
    assert [spec.step for spec in outputs] == pytest.approx(steps)


def test_a_quantised_model_computed_in_float_says_so(tmp_path):
    assert "computed in float" in prepare(job("quantized_conv"), tmp_path).warnings[0]
    assert prepare(job("lenet"), tmp_path).warnings == ()


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("unknown_operators", r"aten::atan.out, aten::sinh.out.*kernels.*executorch"),
        ("delegate", r"aten::atan.out.*XnnpackBackend.*partitioner"),
        ("control_flow", "control flow"),
    ],
)
def test_only_prepare_objects_to_what_the_interpreter_lacks(tmp_path, name, pattern):
    with pytest.raises(Unsupported, match=f"(?s){pattern}"):
        prepare(job(name), tmp_path)
    assert describe(job(name), tmp_path).signature.outputs[0].shape == (2, 3)


@pytest.mark.parametrize("command", [prepare, describe])
@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("integer_input", "Input 1 .* not a tensor"),
        ("integer_output", "Output 1 .* not a tensor"),
        ("channels_last", "Input 0 .* channels-last"),
    ],
)
def test_what_the_harness_cannot_carry_is_named(tmp_path, command, name, pattern):
    with pytest.raises(Unsupported, match=pattern):
        command(job(name), tmp_path)


@pytest.mark.parametrize(
    ("damage", "pattern"),
    [
        (lambda data: b"", "not a .pte file"),
        (lambda data: LFS_POINTER, "git lfs pull"),
        (lambda data: patched(data, 4, b"ET13"), "newer format.*ET13"),
        (lambda data: patched(data, 8, b"eh01"), "newer format.*eh01"),
        (lambda data: with_schema_version(model("float16").read_bytes(), 1), "version 1"),
    ],
)
def test_a_bad_file_is_a_usage_error(damage, pattern):
    with pytest.raises(UsageError, match=pattern):
        parse_method(damage(model("mlp").read_bytes()), "model.pte")


@pytest.mark.parametrize("name", ["mlp", "float16"])
def test_a_file_cut_anywhere_is_a_usage_error(name):
    data = model(name).read_bytes()
    for size in range(len(data)):
        with pytest.raises(UsageError):
            parse_method(data[:size], "model.pte")


@pytest.mark.parametrize("name", ["embedding", "index", "quantized_conv", "delegate"])
def test_a_mutant_is_read_or_refused_and_never_raises_anything_else(name):
    original, generator, outcomes = model(name).read_bytes(), random.Random(name), Counter()
    for _ in range(400):
        data = bytearray(original)
        for _ in range(generator.randint(1, 3)):
            data[generator.randrange(len(data))] = generator.choice([0, 1, 2, 4, 5, 10, 128, 255])
        try:
            signature_of(parse_method(bytes(data), name))
            outcomes["read"] += 1
        except (UsageError, Unsupported):
            outcomes["refused"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > 40


def replacing(kernels):
    return {"sources": ["mine.c"], "options": {"kernels": kernels}}


@pytest.mark.parametrize(
    ("name", "settings", "pattern"),
    [
        ("relu", replacing({"aten::relu": "mine"}), "Did you mean 'aten::relu.out'"),
        ("relu", replacing({"aten::tanh.out": "mine"}), "never calls"),
        ("relu", replacing({"aten::relu.out": "pte_relu"}), "could be built-in"),
        ("relu", replacing({"aten::relu.out": "a b"}), "C function's name"),
        ("relu", replacing({"aten::relu.out": None}), "C function's name"),
        ("relu", replacing(["aten::relu.out"]), "must map"),
        ("relu", replacing({}), "would never run"),
        ("relu", {"sources": ["mine.c"]}, "would never run"),
        ("relu", {"options": {"kernels": {"aten::relu.out": "mine"}}}, "no `sources`"),
        ("relu", {"options": {"kernel": {}}}, "Did you mean 'kernels'"),
        ("mutable_buffer", replacing({"aten::copy_": "mine"}), "next inference"),
        (
            "unplanned_inputs_and_outputs",
            replacing({"executorch_prim::et_view.default": "mine"}),
            "computes nothing",
        ),
    ],
)
def test_a_replacement_that_would_prove_nothing_is_refused(tmp_path, name, settings, pattern):
    with pytest.raises(UsageError, match=pattern):
        prepare(job(name, **settings), tmp_path)
