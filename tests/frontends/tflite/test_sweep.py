"""Every built-in kernel agrees with TFLite Micro, in every layer."""

import re

import pytest

from crossproof.frontends.tflite.lowering.operators import LOWERINGS
from tests.frontends.tflite.making import WAVEFORM, prepared, write_sweep
from tests.support import REPOSITORY, SHARED, TARGETS, crossproof, needs_shared, write_project

RUNNER = REPOSITORY / "runners" / "tflite"
MLPERF = ("keyword_spotting", "visual_wake_words", "image_classification", "anomaly_detection")


def test_the_sweep_has_every_operator_and_calls_every_kernel(tmp_path):
    operators, source = set(), ""
    for path in write_sweep(tmp_path):
        operators |= {each.operator for each in prepared(tmp_path, path).network.layers}
        source += (tmp_path / "model.c").read_text()
    header = (RUNNER / "include" / "tflite_kernel.h").read_text()
    declared = " ".join(re.findall(r"^tflite_kernel ([^;]*);", header, re.MULTILINE))
    assert operators == set(LOWERINGS)
    assert set(re.findall(r"\w+", declared)) == set(
        re.findall(r"^    {(tflite_\w+),", source, re.M)
    )


def test_the_manual_lists_every_operator():
    manual = (REPOSITORY / "docs/reference" / "tflite.md").read_text()
    assert [name for name in LOWERINGS if f"`{name}`" not in manual] == []


@pytest.mark.slow
def test_the_sweep_passes_on_the_smallest_core_and_on_xtensa(tmp_path):
    paths = write_sweep(tmp_path)
    run = crossproof(
        tmp_path, "test", *paths, "--target=thumbv6m", "--target=hifi4", "--inputs", "random,edges"
    )
    assert run.statuses() == {"pass"}, run.text
    assert all("layers" in each["checks"] for each in run.results)
    assert run.one(name="lstm_int8", target="hifi4", inputs="random")["calls"] == 8


@pytest.mark.slow
@needs_shared
def test_the_public_models_pass_and_the_mlperf_ones_fit_an_rp2040(tmp_path):
    zoo = SHARED / "zoo"
    fitting = [f"{name}_int8.tflite" for name in MLPERF]
    run = crossproof(
        tmp_path,
        "test",
        *(zoo / each for each in fitting),
        "--target",
        "rp2040",
        "--inputs",
        "random",
    )
    assert run.statuses() == {"pass"}, run.text
    assert "The reference's is 3,984" in run.one(name="anomaly_detection_int8")["notes"][0]
    others = [
        each
        for each in zoo.glob("*.tflite")
        if each.name not in fitting and "float" not in each.name
    ]
    run = crossproof(tmp_path, "test", *others)
    for result in run.results:
        is_refused = result["name"] == "person_detect_ethos_u"
        assert result["status"] == ("build-error" if is_refused else "pass"), run.text
        assert ("Ethos-U NPU" in result["message"]) == is_refused
    assert {each["target"] for each in run.results} == set(TARGETS)


def test_ram_counts_the_inputs_and_outputs_once(tmp_path):
    config = {"targets": ["thumbv6m"], "inputs": ["random"], "models": [str(WAVEFORM)]}
    result = crossproof(write_project(tmp_path, config), "test").one()
    metrics, arena = result["metrics"], prepared(tmp_path, WAVEFORM).network.arena.size
    assert (result["status"], result["stand_in_for"], metrics["heap"]) == ("pass", ["runtime"], 0)
    assert 0 <= metrics["ram"] - metrics["stack"] - arena < 32
