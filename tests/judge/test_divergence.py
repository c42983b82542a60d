"""Which layer gets the blame, on networks computed twice in NumPy."""

import numpy as np
import pytest

from crossproof.config.project import Tolerance
from crossproof.judge.diagnose.divergence import find_divergence
from crossproof.judge.diagnose.layer_errors import measure
from crossproof.records import Stream
from crossproof.tensors.layers import Layer, Network


def chain(*operators):
    layers = [
        Layer(number=n, operator=operator, reads=(n - 1,) if n else (), writes=(n,))
        for n, operator in enumerate(operators)
    ]
    return Network(layers=tuple(layers), outputs=(len(layers) - 1,))


def verdict(actual, expected, network=None, tolerance=None):
    network = network or chain(*["Op"] * len(actual))
    reference = Stream(trace=list(enumerate(expected)))
    errors = list(measure(list(enumerate(actual)), reference, network, tolerance or Tolerance()))
    return "\n".join(find_divergence(errors, network, "the reference").lines)


def values(seed=0, size=1000):
    return np.random.default_rng(seed).normal(size=size).astype(np.float32)


def quantised_net(seed, *, tie, fault_at=None):
    """Six blocks of product, quantise and dequantise."""
    draw = np.random.default_rng(seed).normal
    x, trace = draw(size=(16, 64)).astype("f"), []
    for _ in range(6):
        product = x @ draw(0, 0.17, (64, 64)).astype("f")
        if len(trace) == fault_at:
            product[:, -4:] = 0
        stored = np.clip(np.rint(product / 0.05) - 128, -128, 127).astype(np.int8)
        if tie and not trace:
            stored.flat[np.flatnonzero(abs(stored.astype(int)) < 120)[0]] += 1
        x = (stored.astype("f") + 128) * np.float32(0.05)
        trace += [product, stored, x]
    return trace


QUANTISED = chain(*["MatMul", "QuantizeLinear", "DequantizeLinear"] * 6)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("network", [QUANTISED, Network()], ids=["named", "bare"])
def test_an_early_tie_does_not_take_the_blame_for_a_later_fault(seed, network):
    actual, expected = quantised_net(seed, tie=True, fault_at=6), quantised_net(seed, tie=False)
    assert " 6" in verdict(actual, expected, network).splitlines()[0]


@pytest.mark.parametrize("seed", range(20))
def test_a_tie_alone_is_called_one(seed):
    text = verdict(quantised_net(seed, tie=True), quantised_net(seed, tie=False), QUANTISED)
    assert text.startswith("First difference from the reference: layer 1 (QuantizeLinear), by one")


def test_rounding_the_wrong_way_throughout_is_a_fault_and_not_a_tie():
    x = values() * 30
    text = verdict([x, np.floor(x).astype(np.int8)], [x, np.rint(x).astype(np.int8)])
    assert text.startswith("First wrong layer: layer 1")


def test_noise_that_a_cancellation_enlarges_is_passed_over():
    x = values()
    expected = [x + 3000, x, 2 * x, 4 * x]
    noisy = x + values(1) * np.float32(3e-4)
    text = verdict([noisy + 3000, noisy, 2 * noisy + 1, 4 * noisy + 2], expected)
    assert text.startswith("First wrong layer: layer 2")


def test_noise_around_zero_is_passed_over():
    zeros, x = np.zeros(1000, np.float32), values()
    text = verdict([zeros + np.float32(1e-8), x, x * 1.01], [zeros, x, x])
    assert text.startswith("First wrong layer: layer 2")


def test_a_difference_that_reaches_no_output_is_passed_over():
    x = values()
    text = verdict([x + 5, x, x * 2], [x, x, x])
    assert text.startswith("First wrong layer: layer 2")


def test_a_fault_in_a_tensor_of_tiny_values_is_found():
    x = values() * np.float32(1e-7)
    text = verdict([x, x * 2, x * 2e7], [x, x, x * 1e7])
    assert text.startswith("First wrong layer: layer 1")


def test_a_nan_is_blamed_where_it_first_appears():
    x, bad = values(), values()
    bad[7] = np.nan
    text = verdict([x, bad, bad * np.nan], [x, x, x])
    assert text.startswith("First wrong layer: layer 1")
    assert "[7] is nan" in text
    assert "also jumps" not in text


def test_two_faults_on_two_branches_are_both_named():
    layers = [Layer(number=n, operator="Op", writes=(n,)) for n in (0, 1)]
    layers.append(Layer(number=2, operator="Add", reads=(0, 1), writes=(2,)))
    x, network = values(), Network(layers=tuple(layers), outputs=(2,))
    text = verdict([x * 2, x * 3, x * 5], [x, x, x * 2], network)
    assert text.startswith("First wrong layer: layer 0")
    assert "also jumps at layer 1 (Op)." in text


def test_error_that_builds_up_blames_no_one_layer():
    x = values()
    actual = [x + values(1) * np.float32(1e-7 * 2**depth) for depth in range(14)]
    assert verdict(actual, [x] * 14).startswith("No one layer is at fault")


def test_the_models_own_tolerance_excuses_an_approximate_layer():
    x = values()
    actual = [x * np.float32(1.005), x * np.float32(1.5)]
    text = verdict(actual, [x, x], tolerance=Tolerance(rtol=0.01))
    assert text.startswith("First wrong layer: layer 1")


def test_half_floats_may_be_computed_in_single():
    x = values()
    assert "No layer adds more than rounding" in verdict([x, x], [x.astype(np.float16)] * 2)


def test_a_wrong_shape_is_blamed():
    x = values()
    assert "float32[999], and the reference's is float32[1000]" in verdict([x, x[1:]], [x, x])


def test_agreement_points_past_the_last_traced_tensor():
    assert "after the last of them" in verdict([values()], [values()], Network())
