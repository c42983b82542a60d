"""Damaged models and wrong settings are bad input. Sound ones beyond us are unsupported."""

import contextlib
import random

import numpy as np
import pytest

from crossproof.base.errors import CrossproofError, UsageError
from crossproof.frontends.serve import Unsupported
from tests.frontends.onnx.making import parse, prepared, with_external_weights

SOUND = parse(
    "(float[N,2] x) => (float[N,2] y) { t = MatMul(x, w) y = Softmax<axis=1>(t) }",
    w=np.eye(2, dtype=np.float32),
).SerializeToString()
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 2715\n"


def written(folder, data):
    (folder / "model.onnx").write_bytes(data)
    return folder / "model.onnx"


@pytest.mark.parametrize(
    ("data", "problem", "remedy"),
    [
        (b"", "empty", "Export"),
        (b"<html>Not found</html>", "not an ONNX model", "Export"),
        (LFS_POINTER, "Git LFS pointer", "git lfs pull"),
    ],
)
def test_file_that_is_no_model(tmp_path, data, problem, remedy):
    with pytest.raises(UsageError, match=problem) as caught:
        prepared(tmp_path, written(tmp_path, data))
    assert remedy in caught.value.remedy


def test_model_cut_short_at_any_byte(tmp_path):
    model = parse("(float[2] x) => (float[2] y) { y = Relu(x) }")
    del model.opset_import[1:]
    data = model.SerializeToString()
    for length in range(1, len(data)):
        with pytest.raises(UsageError, match="truncated"):
            prepared(tmp_path, written(tmp_path, data[:length]))


def test_no_damaged_byte_gives_a_traceback(tmp_path):
    generator = random.Random(0)
    accepted = 0
    for position in range(len(SOUND)):
        for byte in (0, 0xFF, generator.randrange(128)):
            data = SOUND[:position] + bytes([byte]) + SOUND[position + 1 :]
            with contextlib.suppress(CrossproofError):
                prepared(tmp_path, written(tmp_path, data))
                accepted += 1
    assert accepted < 1.5 * len(SOUND)


@pytest.mark.parametrize(
    ("content", "problem"),
    [(None, "cannot be read"), (b"\0" * 520, "too short: it has 520"), (LFS_POINTER, "Git LFS")],
)
def test_bad_weight_file(tmp_path, content, problem):
    path = with_external_weights(tmp_path)
    (tmp_path / "weights.bin").unlink()
    if content:
        (tmp_path / "weights.bin").write_bytes(content)
    with pytest.raises(UsageError, match=f"'weights.bin'.* {problem}"):
        prepared(tmp_path, path)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("y = Add(x, ghost)", r"node 0 \(Add\) reads 'ghost'"),
        ("t = Relu(x)", "nothing computes its output 'y'"),
        ("t = Add(x, y) y = Relu(t)", "cycle"),
        ("t = Transpose(x) y = Add(x, t)", r"do not fit together: node 1 \(Add\)"),
    ],
)
def test_unsound_graph(tmp_path, body, problem):
    with pytest.raises(UsageError, match=problem):
        prepared(tmp_path, f"(float[2,3] x) => (float[2,3] y) {{ {body} }}")


@pytest.mark.parametrize("key", ["n", "x:1", "z:0"])
def test_unknown_dimension_lists_the_choices(tmp_path, key):
    with pytest.raises(UsageError, match=f"'{key}'") as caught:
        prepared(tmp_path, written(tmp_path, SOUND), dims={key: 2})
    assert "Choose from: N, x:0." in caught.value.remedy


def test_every_unsupported_operator_is_named(tmp_path):
    model = """(float[2] x, bool c) => (float[2] y) {
        [first] a = acme.Warp(x)
        b = acme.Relu(a)
        d = acme.Warp(b)
        y = If(c) <
            then_branch = t () => (float[2] r) { r = RandomNormalLike(d) },
            else_branch = e () => (float[2] r) { r = Relu(d) }>
    }"""
    with pytest.raises(Unsupported) as caught:
        prepared(tmp_path, model)
    assert str(caught.value).splitlines() == [
        "unsupported operator Warp (domain acme) at node 0 'first', node 2",
        "unsupported operator Relu (domain acme) at node 1",
        "unsupported operator RandomNormalLike (domain ai.onnx) at node 3",
    ]


@pytest.mark.parametrize(
    ("model", "problem"),
    [
        ("(string[2] x) => (string[2] y) { y = Identity(x) }", "'x' has element type string"),
        ("(float[2] x) => (seq(float[2]) y) { y = SequenceConstruct(x) }", "'y' .* sequence"),
        ("(float[1,1,1,1,1,1,1,1,1] x) => (float[] y) { y = Relu(x) }", "'x' has rank 9"),
        ("(float[] x) => (float[] y) { y = Relu(x) }", "'x' has no declared rank"),
        ("(float[65536,65536] x) => (float[] y) { y = Relu(x) }", "over the limit of 1 GiB"),
        ("(float[4] x) => (int64[1,?] y) { y = NonZero(x) }", "values of input 'x', through NonZ"),
        (
            "(float[1,1,2,2,2,2] x, int64[1,1,2,2,2,2] i) => (float[] y)"
            "{ t = Relu(x) [up] y = MaxUnpool<kernel_shape=[2,2,2,2]>(t, i) }",
            r"MaxUnpool \(domain ai.onnx\) at node 1 'up': .*3D",
        ),
    ],
)
def test_beyond_the_runner(tmp_path, model, problem):
    with pytest.raises(Unsupported, match=problem):
        prepared(tmp_path, model)
