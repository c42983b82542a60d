"""Streams, through the command line: `state`, `calls` and files with a leading axis."""

import numpy as np
import pytest

from tests.support import SHARED, c_model, crossproof, needs_shared, tensor, write_project

ON_TARGET = "(sizeof(void *) == 4)"
FILTER = """\
#include <math.h>
void kernel(const float *x, const float *memory, float *y, float *next) {
    for (int i = 0; i < 4; i++) {
        float kept = %s;
        y[i] = x[i] - memory[i];
        next[i] = kept + x[i];
    }
}
"""
KEPT = {
    "right": "0.5f * memory[i]",
    "wrong_once_full": f"memory[i] * ({ON_TARGET} && memory[i] > 6.5f ? 0.5f : 1)",
    # Each call is within rtol, and a thousand are not.
    "leaking": f"memory[i] * ({ON_TARGET} ? 0.99995f : 1)",
    "leaking_at_times": f"memory[i] * ({ON_TARGET} && (int)memory[i] % 3 == 0 ? 0.99999f : 1)",
    "frozen": f"(i == 1 ? memory[i] + ({ON_TARGET} ? 0 : 1e-4f) : 300) - x[i]",
    "rounding": f"{ON_TARGET} ? nextafterf(nextafterf(memory[i], 1e9f), 1e9f) : memory[i]",
    "hanging": f"memory[i]; while ({ON_TARGET} && *(volatile float *)&kept > 2.5f)",
}
COMMAND = """\
import json, sys
from pathlib import Path
from crossproof import records

for folder in map(Path, sys.argv[1:]):
    job = json.loads((folder / "job.json").read_text())
    for source, name in zip(job["inputs"], job["outputs"]):
        x, memory = records.decode_tensors((folder / source).read_bytes())
        (folder / name).write_bytes(records.encode([x - memory, memory / 2 + x]))
    (folder / "answer.json").write_text('{"name": "a command that has not heard of state"}')
"""


def stream(path, **settings):
    inputs, outputs = (
        [tensor("float32", 4) | {"name": name} for name in names]
        for names in (("x", "memory"), ("y", "next"))
    )
    return c_model(path, inputs, outputs, state={"memory": "next"}) | settings


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    frames = np.arange(12, dtype=np.float32).reshape(3, 4)
    np.save(folder / "frames.npy", frames)
    np.savez(folder / "primed.npz", x=frames, memory=np.full(4, 8, np.float32))
    np.save(folder / "frame.npy", np.ones(4, np.float32))
    np.savez(folder / "states.npz", x=frames, memory=frames)
    np.savez(folder / "uneven.npz", x=frames, memory=frames[:2])
    memory = np.stack([0 * frames[0], frames[0], frames[0] / 2 + frames[1]])
    np.savez(folder / "stored.npz", y=frames - memory, next=memory / 2 + frames)
    np.savez(folder / "short.npz", y=frames[:2], next=frames[:2])
    recorded = {"inputs": "frames.npy"}
    models = [
        stream(
            "right.c", inputs=["ones", "random", "edges", "frames.npy", "primed.npz", "uneven.npz"]
        ),
        stream("right.c", name="long", inputs="random", calls=1000),
        stream(
            "right.c", name="stored", reference={"outputs": {"frames": "stored.npz"}}, **recorded
        ),
        stream("right.c", name="short", reference={"outputs": {"frames": "short.npz"}}, **recorded),
        stream("right.c", name="commanded", runner="commanded", calls=3),
        stream("right.c", name="backwards", state={"next": "memory"}),
        stream("wrong_once_full.c", calls=20),
        stream("leaking.c", calls=1000),
        stream("leaking_at_times.c", calls=1500),
        stream("frozen.c", calls=1000),
        stream("rounding.c", calls=1500),
        stream("wrong_once_full.c", name="one_frame", inputs="frame.npy", calls=20),
        stream("right.c", name="every_state", inputs="states.npz"),
        stream("hanging.c", calls=1000, timeout=1),
    ]
    runners = {
        "commanded": {"extends": "c", "suffixes": [], "reference": ["${python}", "reference.py"]}
    }
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": models}
    files = {f"{name}.c": FILTER % kept for name, kept in KEPT.items()} | {"reference.py": COMMAND}
    return crossproof(
        write_project(folder, config | {"define": {"runners": runners}}, files), "test"
    )


@pytest.mark.parametrize(
    ("name", "inputs", "calls"),
    [
        *(("right", each, 8) for each in ("ones", "random", "edges")),
        *(("right", each, 3) for each in ("frames", "primed")),
        ("long", "random", 1000),
        ("stored", "frames", 3),
        ("commanded", "ones", 3),
    ],
)
def test_every_call_of_a_right_stream_is_compared(run, name, inputs, calls):
    result = run.one(name=name, inputs=inputs)
    assert (result["status"], result["calls"]) == ("pass", calls), result["message"]
    assert not any("drifts" in each for each in result["notes"])
    plot = result["error_by_call"]
    assert len(plot["errors"]) * plot["stride"] == calls


def test_a_thousand_calls_take_the_memory_of_three(run):
    assert run.one(name="long")["metrics"]["ram"] == run.one(name="stored")["metrics"]["ram"]


@pytest.mark.parametrize("name", ["wrong_once_full", "one_frame"])
def test_a_fault_that_needs_state_is_named_by_its_call(run, name):
    result = run.one(name=name)
    assert result["message"].startswith("First wrong call: 8 of 20. Output 1 (next)")
    assert result["error_by_call"]["errors"][6:8] == [0, 3.5]


@pytest.mark.parametrize("name", ["leaking", "leaking_at_times", "frozen"])
def test_small_errors_that_add_up_are_a_mismatch(run, name):
    result = run.one(name=name)
    assert result["status"] == "mismatch"
    assert "loosen" not in result["message"]
    assert "Errors build up" in result["message"]
    assert "output 1 (next)" in result["message"]


def test_rounding_that_builds_up_passes_and_says_so(run):
    result = run.one(name="rounding")
    assert result["status"] == "pass", result["message"]
    assert any("only rounding" in each for each in result["notes"])
    assert result["max_abs_error"] == result["error_by_call"]["errors"][-1] > 1e-4 * 1500


def test_a_hang_costs_one_calls_timeout_and_names_the_call(run):
    result = run.one(name="hanging")
    assert result["status"] == "timeout"
    assert "This was call 4 of 1000." in result["message"]


@pytest.mark.parametrize(
    ("name", "inputs", "phrase"),
    [
        ("right", "uneven", "disagree on the number of calls: x has 3, memory has 2"),
        ("every_state", "states", "Save only its first value"),
        ("short", "frames", "the outputs of 2 calls are stored"),
        ("backwards", "ones", "Each entry is INPUT: OUTPUT."),
    ],
)
def test_a_stream_that_is_set_up_wrongly_is_bad_input(run, name, inputs, phrase):
    result = run.one(name=name, inputs=inputs)
    assert (result["status"], result["cause"]) == ("error", "input")
    assert phrase in result["message"]


@pytest.mark.slow
def test_each_call_has_the_timeout_to_itself(tmp_path):
    slow = f"memory[i]; for (volatile int n = 0; {ON_TARGET} && n < 2000000; n++)"
    config = {"targets": ["thumbv6m"], "inputs": ["ones"]}
    config["models"] = [stream("slow.c", calls=60, timeout=1)]
    result = crossproof(write_project(tmp_path, config, {"slow.c": FILTER % slow}), "test").one()
    assert (result["status"], result["calls"]) == ("pass", 60), result["message"]


@pytest.mark.slow
@needs_shared
def test_public_audio_models_stream(tmp_path):
    caches = {name: f"{name}_out" for name in ("conv_cache", "tra_cache", "inter_cache")}
    silero = {"state": {"state": "stateN"}, "dims": {"sequence": 576}, "ranges": {"sr": 16000}}
    models = [
        {"path": str(SHARED / "zoo" / "silero_vad.onnx"), **silero},
        {"path": str(SHARED / "zoo" / "gtcrn.onnx"), "state": caches},
    ]
    config = {"targets": ["hifi4"], "inputs": ["random", "edges"], "models": models}
    run = crossproof(write_project(tmp_path, config), "test")
    assert {(each["status"], each["calls"]) for each in run.results} == {("pass", 8)}, run.text
