"""QDQ models run in integers, which are the reference's exactly, and the original's to a step."""

import numpy as np
import onnx
import pytest

from crossproof.frontends.onnx.qdq import products
from crossproof.frontends.onnx.session import Session
from crossproof.frontends.serve import Unsupported
from tests.frontends.onnx.making import prepared, referenced
from tests.frontends.onnx.quantised import Qdq, models
from tests.support import SHARED, crossproof, needs_shared, write_project

MODELS = dict(models())


def random_inputs(model, seed=0):
    draw = np.random.default_rng(seed)
    shapes = (
        [dim.dim_value for dim in each.type.tensor_type.shape.dim] for each in model.graph.input
    )
    return [draw.uniform(-1.5, 1.5, shape).astype(np.float32) for shape in shapes]


@pytest.mark.parametrize(
    "targets", [["thumbv6m"], pytest.param(["hifi4", "cortex-m55", "host"], marks=pytest.mark.slow)]
)
def test_every_kind_of_group_is_exact_on_the_target(tmp_path, targets):
    files = {f"{name}.onnx": model.SerializeToString() for name, model in MODELS.items()}
    config = {"targets": targets, "inputs": ["random", "edges"], "models": list(files)}
    run = crossproof(write_project(tmp_path, config, files), "test")
    assert {(each["status"], each["max_abs_error"]) for each in run.results} == {("pass", 0)}, (
        run.text
    )
    assert all("layers" in each["checks"] and not each["warnings"] for each in run.results), (
        run.text
    )


@pytest.mark.parametrize("name", MODELS)
def test_the_integers_are_the_originals_but_for_a_few_ties(tmp_path, name):
    inputs = random_inputs(MODELS[name])
    answer, written = referenced(tmp_path, MODELS[name], inputs)
    original = onnx.load(tmp_path / "model.onnx")
    feeds = {each.name: value for each, value in zip(original.graph.input, inputs, strict=True)}
    expected = Session(original).run(feeds, [each.name for each in original.graph.output])
    assert not answer.errors
    pairs = list(zip(written["out0"], expected, strict=True))
    assert all(ours.shape == theirs.shape and theirs.min() < theirs.max() for ours, theirs in pairs)
    steps = np.concatenate([(ours.astype(int) - theirs).ravel() for ours, theirs in pairs])
    assert abs(steps).max() <= 1
    assert abs(steps.mean()) < 0.02, "a tie may go either way, and nothing else may lean"


def test_a_wrong_lowering_is_an_error_that_names_its_layer(tmp_path, monkeypatch):
    monkeypatch.setattr(products, "_bias", lambda name, index, count: np.zeros(count))
    model = MODELS["products_int8_19"]
    with pytest.raises(Unsupported, match="integer operator for Conv at node 10 is"):
        referenced(tmp_path, model, random_inputs(model))


def test_a_group_is_one_layer_and_what_stays_in_float_is_named(tmp_path):
    q = Qdq("int8")
    conv = q("Conv", q.input(1, 2, 4, 4), q.weights(2, 2, 1, 1))
    q.output(q("ConvTranspose", q.requantised(q("Relu", conv)), q.weights(2, 2, 2, 2)))
    answer = prepared(tmp_path, q.model())
    first, conv, *rest = answer.network.layers
    assert (conv.number, conv.operator, conv.reads, conv.is_exact) == (
        3,
        "Conv",
        first.writes,
        True,
    )
    assert rest[0].reads == conv.writes
    (warning,) = answer.warnings
    assert "1 layer computed in float" in warning
    assert warning.endswith("ConvTranspose at node 8.")


@pytest.mark.slow
@needs_shared
def test_visual_wake_words_needs_no_tolerance_and_fits_a_pico(tmp_path):
    model = {"path": str(SHARED / "zoo/visual_wake_words_qdq.onnx"), "calls": 50}
    config = {"targets": ["host"], "inputs": ["random"], "models": [model]}
    result = crossproof(write_project(tmp_path, config), "test").one()
    assert (result["status"], result["calls"], result["max_abs_error"]) == ("pass", 50, 0)

    config |= {"targets": ["rp2040"], "models": [model | {"calls": 1}]}
    result = crossproof(write_project(tmp_path, config), "test").one()
    assert (result["status"], result["warnings"]) == ("pass", [])
    assert result["metrics"]["instructions"] < 450_000_000
