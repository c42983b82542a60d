"""Warnings about weak inputs, and what wrong elements have in common."""

import numpy as np
import pytest

from crossproof.config.project import Tolerance
from crossproof.judge.diagnose.mismatches import patterns
from crossproof.judge.diagnose.weak_inputs import SetOutputs, weak_input_warnings
from crossproof.tensors.layers import Layer, Network
from crossproof.tensors.spec import OutputSpec
from tests.support import c_model, crossproof, tensor, write_project

VARIED = np.linspace(-3, 5, 16, dtype=np.float32)
MASK = (VARIED > 0).astype(np.float32)


def warnings(sets, operator="Op", step=None, has_all_sets=True, **tolerance):
    first = next(iter(sets.values()))
    found = weak_input_warnings(
        [
            SetOutputs(name, "." not in name, [[each]], [[Tolerance(**tolerance)]])
            for name, each in sets.items()
        ],
        [OutputSpec(dtype=first.dtype.name, shape=first.shape, step=step)],
        Network(layers=(Layer(number=0, operator=operator, writes=(0,)),), outputs=(0,)),
        has_all_sets=has_all_sets,
        inputs_vary=True,
    )
    return {name: texts[0] for name, texts in found.items() if texts}


@pytest.mark.parametrize(
    ("output", "settings", "phrase"),
    [
        (np.full(16, 0.5, np.float32), {}, "is 0.5 everywhere"),
        (np.zeros(16, np.float32), {}, "is 0 everywhere"),
        (np.zeros(4096, np.int64), {}, "is 0 everywhere"),
        (VARIED * np.float32(1e-6), {}, "all zeros would pass"),
        (VARIED, {"atol": 10}, "all zeros would pass"),
        (np.int8([1, 0, -1, 0]), {"step": 1, "steps": 1}, "all zeros would pass"),
        (np.int8([127, -128] * 8), {"step": 1}, "saturated at -128 and 127"),
        (np.tanh(VARIED * 500), {"operator": "Tanh"}, "saturated at -1 and 1"),
        (MASK * np.float32(0.999999), {}, "saturated"),
    ],
)
def test_a_weak_output_is_reported(output, settings, phrase):
    assert phrase in warnings({"random": output}, **settings)["random"]


@pytest.mark.parametrize(
    ("ones", "random", "settings"),
    [
        (np.ones(16, np.float32), VARIED, {}),
        (np.float32([0.25]), np.float32([0.5]), {}),
        (np.float32([0.25]), np.float32([1e-9]), {}),
        (np.float32([1]), np.float32([1]), {}),
        (np.int64([3]), np.int64([3]), {}),
        (np.int64([3] * 10), np.int64([3] * 10), {}),
        (np.uint8([0]), np.uint8([0]), {"step": 1}),
        (np.zeros(8, bool), np.zeros(8, bool), {}),
        (MASK, 1 - MASK, {}),
        (np.int8([-128] * 8 + [-100, 99]), np.int8([-128] * 8 + [99, -100]), {"step": 1}),
        (np.maximum(VARIED, 0), np.maximum(-VARIED, 0), {}),
        (np.zeros(0, np.float32), np.zeros(0, np.float32), {}),
    ],
)
def test_a_sound_output_is_not(ones, random, settings):
    assert warnings({"ones": ones, "random": random}, **settings) == {}


def test_ones_alone_is_weak_unless_another_shard_has_the_rest():
    assert "everywhere" in warnings({"ones": np.ones(16, np.float32)})["ones"]
    assert warnings({"ones": np.ones(16, np.float32)}, has_all_sets=False) == {}


def test_a_silent_recording_is_reported_and_a_silent_generated_set_is_not():
    silence = np.zeros(16, np.float32)
    assert list(warnings({"random": silence, "edges": VARIED, "a.npy": silence})) == ["a.npy"]


def test_a_warning_reaches_the_result_and_leaves_it_a_pass(tmp_path):
    source = "void kernel(const float *x, float *y) { for (int i = 0; i < 8; i++) y[i] = i; }"
    vector = [tensor("float32", 8)]
    config = {"targets": "thumbv6m", "models": [c_model("deaf.c", vector, vector)]}
    run = crossproof(write_project(tmp_path, config, {"deaf.c": source}), "test")
    assert run.status == 0
    assert ["same for every input set" in each["warnings"][0] for each in run.results] == [True] * 3


def hints(actual, expected):
    return " ".join(patterns(actual, expected, np.flatnonzero(actual != expected)))


@pytest.mark.parametrize(
    ("actual", "phrase"),
    [
        (VARIED.reshape(4, 4).T.ravel(), "their order is not"),
        (VARIED + 2, "off by +2"),
        (VARIED / 2, "0.5 times the expected"),
        (VARIED * 0, "Every wrong element is zero"),
        (np.where(np.arange(16) < 12, VARIED, np.float32(9)), "Only the last 4"),
        (np.frombuffer(b"\xcd" * 64, np.float32), "uninitialised memory"),
    ],
)
def test_a_pattern_is_pointed_out(actual, phrase):
    assert phrase in hints(actual, VARIED)


def test_no_pattern_is_seen_in_noise():
    draw = np.random.default_rng(0)
    assert hints(draw.normal(size=16).astype("f"), VARIED) == ""
    assert hints(*draw.integers(-128, 128, (2, 5000)).astype(np.int8)) == ""
