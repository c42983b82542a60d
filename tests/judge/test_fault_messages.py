"""Faults and hangs, told from a bundle alone: the project is gone by the time that it runs."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from crossproof.judge.diagnose.faults import explain_fault, find_fault
from crossproof.judge.diagnose.hangs import explain_hang
from crossproof.records import Position
from crossproof.tensors.layers import Layer, Network
from tests.support import TARGETS, c_model, crossproof, write_project

SOURCE = (Path(__file__).parent / "programs" / "wrong.cpp").read_text()
SCENARIOS = re.findall(r"\w+", re.search(r"scenarios\[\]\)\(\) = \{(.*?)\}", SOURCE, re.S)[1])


def line_of(mark):
    lines = enumerate(SOURCE.splitlines(), 1)
    return next(number for number, text in lines if text.endswith(f"// {mark}"))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project, elsewhere = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("elsewhere")
    for number, name in enumerate(SCENARIOS):
        np.save(project / f"{name}.npy", np.array([number], np.int32))
    model = c_model("src/wrong.cpp") | {"inputs": [f"{name}.npy" for name in SCENARIOS]}
    write_project(project, {"timeout": 3, "models": [model]}, {"src/wrong.cpp": SOURCE})
    packaged = crossproof(project, "package")
    assert packaged.status == 0, packaged.text
    bundles = [shutil.copy(each, elsewhere) for each in (packaged.out / "bundles").glob("*.gz")]
    shutil.rmtree(project)
    return crossproof(elsewhere, "replay", *bundles)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("name", "cause", "phrase"),
    [
        ("in_libc", "bad address", "inside snprintf"),
        ("in_memcpy", "bad address", "It accessed 0x71234560"),
        ("null_call", "bad address", "It jumped to a null pointer."),
        ("division", "divide by zero", ""),
        ("trap", "illegal instruction", "__builtin_trap"),
        ("assertion", "failed assertion", "one == 2"),
        ("no_heap", "out of heap", "536,870,911 bytes"),
        ("thrown", "abort", "std::out_of_range"),
        ("uninitialised", "bad address", "read from uninitialised memory"),
        ("in_a_layer", "abort", "It was running layer 42."),
        ("huge_frame", "stack overflow", "about 30 MiB, and do not fit in what is left of the"),
    ],
)
def test_a_fault_leads_with_the_programs_own_line(run, target, name, cause, phrase):
    result = run.one(target=target, inputs=name)
    line = line_of(name)
    assert result["status"] == "fault"
    assert result["message"].startswith(f"Fault: {cause} at src/wrong.cpp:{line} in {name}")
    assert phrase in result["message"]
    assert result["details"]["source"] == {"file": "src/wrong.cpp", "line": line, "function": name}


@pytest.mark.parametrize("target", TARGETS)
def test_the_call_stack_has_inlined_functions_and_stops_at_the_harness(run, target):
    lines = run.one(target=target, inputs="inlined")["message"].splitlines()
    assert lines[0].startswith("Fault: unaligned access at")
    assert "in words, is 1 byte past" in lines[1]
    assert lines[2:] == [
        "Call stack:",
        f"  dsp::Reader::word at src/wrong.cpp:{line_of('inlined')}",
        f"  parse at src/wrong.cpp:{line_of('parse')}",
        f"  inlined at src/wrong.cpp:{line_of('outer')}",
        f"  kernel at src/wrong.cpp:{line_of('kernel')}",
    ]


@pytest.mark.parametrize("target", TARGETS)
def test_runaway_recursion_is_named(run, target):
    message = run.one(target=target, inputs="recursion")["message"]
    assert "ping and pong call each other until the stack of 16 MiB is full." in message
    assert len(message.splitlines()) < 8


@pytest.mark.parametrize("target", TARGETS)
def test_no_stale_call_is_in_the_stack(run, target):
    for name in ("thrown", "no_heap", "in_libc", "spins_in_libm"):
        stack = run.one(target=target, inputs=name)["message"].partition("Call stack:")[2]
        assert re.findall(r"(\w+) at src/", stack) == [name, "kernel"]


@pytest.mark.parametrize("target", TARGETS)
def test_a_timeout_deep_in_soft_float_gives_the_programs_line(run, target):
    result = run.one(target=target, inputs="spins_in_libm")
    assert result["status"] == "timeout"
    assert f"at src/wrong.cpp:{line_of('spins_in_libm')} in spins_in_libm" in result["message"]
    assert result["details"]["source"]["line"] == line_of("spins_in_libm")


@pytest.mark.parametrize(
    "line",
    [
        "cause=bad-address pc=0x1234 layer=0x7",
        "cause=bad-address pc=0x1234 layer=0x7 caller=zz sp= stack=1:2,,:,ffffffffffffffffffff:0",
    ],
)
def test_an_unreadable_image_costs_only_the_place(tmp_path, line):
    (tmp_path / "image").write_bytes(b"\x7fELF and no more")
    console = f"crossproof-fault: {line}\n"
    network = Network(layers=(Layer(number=7, operator="Conv", name="stem"),))
    failure = explain_fault(find_fault(console), console, tmp_path / "image", network)
    assert failure.message.splitlines() == [
        "Fault: bad address with the pc at 0x1234.",
        "It was running layer 7 'stem' (Conv).",
    ]


def test_a_slow_model_is_not_called_stuck(tmp_path):
    positions = [Position(0x100, 0, layer) for layer in range(8)]
    message = explain_hang("did not finish", positions, tmp_path / "none", Network()).message
    assert "still moving from layer to layer" in message
    assert "spinning" not in message
