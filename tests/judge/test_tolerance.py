"""The default tolerance: correct code in another order passes, and small faults do not."""

import numpy as np
import pytest

from crossproof.config.project import Tolerance
from crossproof.judge import tolerance
from crossproof.judge.compare import compare_tensor
from crossproof.judge.diagnose.mismatches import patterns
from crossproof.tensors.layers import Layer, Network
from crossproof.tensors.spec import OutputSpec

F = np.float32
WEIGHTS = np.random.default_rng(0).normal(size=(16, 1024)).astype(F)


def passes(function, reference, x, **written):
    expected = reference(x)
    up, down = (reference(*tolerance.nudged([x], [None], way)) for way in (1, -1))
    noise = tolerance.sensitivity(expected, up, down, tolerance.input_scale([x])).noise
    spec, given = OutputSpec(dtype="float32", shape=expected.shape), Tolerance(**written)
    atol = tolerance.default_atol(expected, spec, given, [x], noise, Network())
    (allowed,) = tolerance.with_atols(given, [atol], 1)
    return not compare_tensor(function(x), expected, allowed, None)[0]


def draw(seed, size=1024, scale=1):
    return (np.random.default_rng(seed).uniform(-1, 1, size) * scale).astype(F)


def total(values, way):
    """One term after another, as C does."""
    return np.cumsum(values[..., ::way], axis=-1, dtype=F)[..., -1:]


def softmax(z):
    return np.exp(z - z.max()) / np.exp(z - z.max()).sum()


REORDERED = {
    "dense": lambda x, way: total(WEIGHTS * x, way),
    "scalar": lambda x, way: total(WEIGHTS[0] * x, way),
    "cancelled": lambda x, way: total(x - total(x, way) / F(x.size), way),
    "steep": lambda x, way: np.tanh(total(WEIGHTS * x, way)),
    "softmax": lambda x, way: softmax(total(WEIGHTS * x, way) / F(100)),
}


@pytest.mark.parametrize("scale", [1e-6, 1, 999, 32767])
@pytest.mark.parametrize("name", REORDERED)
def test_adding_in_another_order_passes(name, scale):
    one, other = (lambda x, way=way: REORDERED[name](x, way) for way in (1, -1))
    assert [seed for seed in range(30) if not passes(one, other, draw(seed, scale=scale))] == []


@pytest.mark.parametrize("scale", [1e-12, 1e-6, 1, 1e6])
def test_a_small_fault_fails_at_any_scale(scale):
    assert not passes(lambda x: x * F(scale * 1.001), lambda x: x * F(scale), draw(0))


def test_a_mask_does_not_hide_the_values_beside_it():
    def masked(x, error=0):
        return np.where(np.arange(x.size) % 2, F(-1e9), x + F(error))

    assert not passes(lambda x: masked(x, 0.01), masked, draw(0))


def test_a_step_that_the_nudge_crosses_is_not_allowed_for():
    assert not passes(lambda x: (x > 1).astype(F), lambda x: (x >= 1).astype(F), np.ones(64, F))


def test_a_tensor_of_zeros_allows_rounding_and_no_more():
    assert passes(lambda x: x * F(1e-7), np.zeros_like, draw(0))
    assert not passes(lambda x: x * F(1e-3), np.zeros_like, draw(0))


def test_a_written_tolerance_keeps_its_meaning():
    assert passes(lambda x: x * F(2e-6), lambda x: x * F(1e-6), draw(0), atol=1e-5)
    assert not passes(lambda x: x + F(0.1), lambda x: x, draw(0, scale=32767), rtol=1e-7)
    assert passes(lambda x: x + F(0.1), lambda x: x, draw(0, scale=32767))


@pytest.mark.parametrize(("error", "is_said"), [(1e-6, True), (1e-2, False)])
def test_a_difference_the_size_of_rounding_is_said_to_be(error, is_said):
    said = " ".join(patterns(draw(0) + F(error), draw(0), np.arange(1024)))
    assert ("the size of rounding" in said) == is_said


@pytest.mark.parametrize(
    ("operator", "has_floor"),
    [("Elu", True), ("Gelu", True), ("aten::tanh.out", True), ("Relu", False), ("PRelu", False)],
)
def test_only_an_approximated_operator_puts_a_floor_under_tiny_outputs(operator, has_floor):
    expected, network = draw(0, scale=1e-6), Network(layers=(Layer(number=0, operator=operator),))
    spec = OutputSpec(dtype="float32", shape=expected.shape)
    atol = tolerance.default_atol(expected, spec, Tolerance(), [draw(1)], 0.0, network)
    assert atol == (4.8e-7 if has_floor else 1e-11)
