"""Burn itself, on a Cortex-M0 and on the host, against ONNX Runtime."""

import shutil

import numpy as np
import onnx
import pytest

from crossproof.base import locations
from tests.frontends.onnx.making import parse
from tests.support import REPOSITORY, SHARED, crossproof, needs_shared, write_project

pytestmark = pytest.mark.exhaustive

BOTH = ("thumbv6m", "host")


def weights(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def linear(bias):
    text = f"(float[2,5] x) => (float[2,3] y) {{ y = Gemm<transB=1>(x, w{', b' * bias}) }}"
    return parse(text, w=weights(3, 5), **({"b": weights(3)} if bias else {}))


# Those that Burn refuses come between others, which must not suffer or inherit anything.
MODELS = {
    "linear": linear(bias=True),
    "foreign": parse("(float[3] x) => (float[3] y) { y = com.microsoft.Gelu(x) }"),
    "standard": parse(
        """(int64[3] x) => (float[1] y) {
            y = TfIdfVectorizer<min_gram_length=1, max_gram_length=1, max_skip_count=0, mode="TF",
                                ngram_counts=[0], ngram_indexes=[0], pool_int64s=[1]>(x)
        }"""
    ),
    "linear_no_bias": linear(bias=False),
    "conv1d": parse(
        """(float[2,4,19] x) => (float[2,6,9] y) {
            y = Conv<strides=[2], pads=[2,2], dilations=[3], group=2, kernel_shape=[3]>(x, w, b)
        }""",
        w=weights(6, 2, 3),
        b=weights(6),
    ),
    "mixed": parse(
        """(float[N,3] x, float gain, int32[2] n) => (float[N,3] y, bool[N,3] big, int32[2] m) {
            y = Mul(x, gain)
            big = Greater(y, x)
            m = Add(n, n)
        }"""
    ),
}


def shipped_files():
    folder = locations.data_root() / "runners" / "burn"
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("burn")
    models = [{"path": f"{name}.onnx"} for name in MODELS]
    models[-1]["dims"] = {"N": 2}
    for name, model in MODELS.items():
        onnx.save(model, folder / f"{name}.onnx")
    if SHARED.is_dir():
        models.append(str(SHARED / "models" / "sine.onnx"))
    write_project(folder, {"targets": list(BOTH), "models": models})
    before = shipped_files()
    done = crossproof(folder, "test", "--runner", "burn")
    assert shipped_files() == before, "the installed package was written to"
    return done


@pytest.mark.parametrize("target", BOTH)
@pytest.mark.parametrize(
    "name",
    ["linear", "linear_no_bias", "conv1d", "mixed", pytest.param("sine", marks=needs_shared)],
)
def test_agrees_with_onnx_runtime(run, name, target):
    results = run.select(name=name, target=target, runner="burn")
    assert [each["status"] for each in results] == ["pass"] * 3, results[0]["message"]
    assert all("ONNX Runtime" in each["reference"] for each in results)


@pytest.mark.parametrize(
    ("name", "operator"), [("foreign", "com.microsoft::Gelu"), ("standard", "TfIdfVectorizer")]
)
def test_an_operator_that_burn_lacks_fails_that_model_by_name(run, name, operator):
    assert run.status == 1
    for result in run.select(name=name):
        assert result["status"] == "build-error"
        assert "burn-onnx cannot import the model" in result["message"]
        assert operator in result["message"]


def test_the_chips_figures_are_measured(run):
    metrics = run.one(name="conv1d", target="thumbv6m", inputs="random")["metrics"]
    assert metrics["flash"] > 0
    assert metrics["ram"] > metrics["stack"] > 0
    assert metrics["instructions"] > 2 * 6 * 9 * 2  # At least one for each product.


def test_a_later_project_does_not_build_burn_again(run, tmp_path):
    def libraries():
        found = locations.home().glob("crate-builds/burn-*/target/**/libburn_*.rlib")
        return {path: path.stat().st_mtime_ns for path in found}

    before = libraries()
    assert before
    shutil.copytree(REPOSITORY / "examples" / "burn", tmp_path / "burn")
    shutil.copytree(REPOSITORY / "examples" / "models", tmp_path / "models")
    example = crossproof(tmp_path / "burn", "test")
    assert example.status == 0, example.text
    assert {each["runner"] for each in example.results} == {"burn", "onnx"}
    assert libraries() == before


def test_a_panic_and_a_wrong_shape_are_failures_that_say_why(tmp_path):
    """ONNX Runtime would refuse both on all-ones, so their outputs are stored."""
    texts = {
        "panics": "(int64[2] x) => (int64[2] y) { twice = Add(x, x)  y = Gather(x, twice) }",
        "longer": "(int64[2] x) => (int64[1,1] y) { y = NonZero(x) }",
    }
    models = []
    for (name, text), expected in zip(texts.items(), ([1, 1], [[0]]), strict=True):
        onnx.save(parse(text), tmp_path / f"{name}.onnx")
        np.save(tmp_path / f"{name}.npy", np.array(expected, np.int64))
        models.append({"path": f"{name}.onnx", "reference": {"outputs": {"ones": f"{name}.npy"}}})
    write_project(tmp_path, {"targets": list(BOTH), "inputs": ["ones"], "models": models})
    run = crossproof(tmp_path, "test", "--runner", "burn")
    for target in BOTH:
        panics, longer = (run.one(name=name, target=target) for name in texts)
        assert panics["status"] == "fault"
        assert "Burn panicked at burn-flex-" in panics["message"]
        assert longer["status"] == "error"
        assert "as I64 [1, 2], and the model declares I64 [1, 1]" in longer["message"]
