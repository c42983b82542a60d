"""`engine: executorch` on a project's own tree. Its runtime is the wheel's, as no registry has the
source."""

import pytest

from crossproof.plan.planner import Request, make_plan
from tests.frontends.executorch.test_custom_operators import EXAMPLE, KERNEL
from tests.support import UNCHECKED, crossproof, in_process, write_project

MODEL = {"soft_clip.pte": (EXAMPLE / "soft_clip.pte").read_bytes()}
# As Cadence's: nothing is installed, and the operator library needs another, privately.
CMAKE = """
    cmake_minimum_required(VERSION 3.28)
    project(backend C CXX)
    find_package(executorch CONFIG REQUIRED PATHS "${WHEEL}" NO_DEFAULT_PATH)
    add_library(executorch INTERFACE)
    target_link_libraries(executorch INTERFACE executorch::runtime executorch::kernels_optimized)
    add_library(maths STATIC maths.c)
    add_library(backend_ops STATIC soft_clip.cpp)
    target_link_libraries(backend_ops PRIVATE executorch maths)
"""
MATHS = """
    float magnitude(float x) {
    #if defined(__aarch64__) && defined(WRONG)
        return x;
    #endif
        return x < 0 ? -x : x;
    }
"""
FILES = MODEL | {
    "CMakeLists.txt": CMAKE,
    "maths.c": MATHS,
    "soft_clip.cpp": 'extern "C" float magnitude(float);\n'
    + KERNEL.replace("std::fabs", "magnitude"),
}


def on(recipe):
    return {"tools": [recipe], "variables": {"WHEEL": f"${{{recipe}.prefix}}"}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    tree = {
        "engine": "executorch",
        "cmake": {"folder": ".", "target": "backend_ops"},
        "targets": {"host": on("executorch"), "aarch64": on("executorch-aarch64")},
    }
    runners = {
        "plain": tree,
        "ours": {"extends": "plain", "reference_runner": "ours"},
        "wrong": {"extends": "ours", "defines": ["WRONG"]},
    }
    config = {"targets": "aarch64", "models": [{"path": "soft_clip.pte", "waive": UNCHECKED}]}
    config["define"] = {"runners": runners}
    return crossproof(write_project(tmp_path_factory.mktemp("tree"), config, FILES), "test")


@pytest.mark.slow
def test_a_backends_host_build_is_the_reference_for_every_layer(run):
    results = run.select(runner="ours")
    assert [each["inputs"] for each in results] == ["ones", "random", "edges"]
    for result in results:
        assert result["status"] == "pass" and "layers" in result["checks"], result["message"]


@pytest.mark.slow
def test_a_wrong_kernel_is_named_by_its_layer(run):
    result = run.one(runner="wrong", inputs="random")
    assert result["status"] == "mismatch"
    assert "layer 2 (example::soft_clip.out)" in result["message"]


@pytest.mark.slow
def test_the_official_reference_says_how_to_do_without_it(run):
    message = run.one(runner="plain", inputs="ones")["message"]
    assert "no kernel for example::soft_clip.out" in message
    assert "`reference_runner: plain`" in message


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"engine": "executorh"}, "unknown engine 'executorh'"),
        ({"engine": "tflm", "standalone": True}, "drop `standalone`"),
    ],
)
def test_a_runner_that_can_have_no_such_engine_is_refused(tmp_path, keys, words):
    config = {"models": ["soft_clip.pte"], "define": {"runners": {"ours": keys}}}
    run = in_process(write_project(tmp_path, config, MODEL), "test")
    assert run.status == 2 and words in run.text, run.text


def test_a_reference_command_replaces_the_wheel(tmp_path):
    runners = {"ours": {"engine": "executorch", "reference": ["./reference"]}}
    config = {"models": ["soft_clip.pte"], "define": {"runners": runners}}
    plan = make_plan(Request(config=write_project(tmp_path, config, MODEL) / "crossproof.yaml"))
    assert plan.cases[0].program.reference is plan.cases[0].program.host_reference is None
