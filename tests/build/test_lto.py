"""Link-time optimisation, wherever a project asks for it."""

import re

import pytest

from tests.support import c_model, crossproof, write_project

pytestmark = pytest.mark.slow
SCALE = "int scale(int x) { return 3 * x; }\n"
WORK = """
    int scale(int x);
    static int work(int x) {
        volatile int frame[2500];
        frame[2499] = 0;
        for (int i = 0; i < 1000; i++) frame[2499] += scale(x + i);
        return frame[2499];
    }
"""
ENGINE = """
    #include "crossproof_engine.h"
    int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {
        static const crossproof_tensor_type one = {CROSSPROOF_INT32, 1, {1}};
        *signature = (crossproof_signature){1, &one, 1, &one};
        return 0;
    }
    int crossproof_engine_run(void *const *inputs, void *const *outputs) {
        *(int *)outputs[0] = work(*(int *)inputs[0]);
        return 0;
    }
"""
FILES = {
    "scale.c": SCALE,
    "sum.c": WORK + "void kernel(const int *x, int *y) { *y = work(*x); }",
    "engine.c": WORK + ENGINE,
    "suite.c": "#include <stdio.h>\n#include <stdlib.h>\n"
    + WORK
    + 'int main(int n, char **v) { printf("ok %d\\n", work(n)); exit(0); }',
    "poke.c": "\nint poke(int x) {\n"
    "    return sizeof &x == 4 ? *(volatile int *)(0x71234560ul * x) : 0;\n}\n",
    "wild.c": "int poke(int x);\n"
    "void kernel(const int *x, int *y) { *y = sizeof x == 4 ? poke(*x) : 0; }\n",
    "missing.c": "int absent(int x);\n\nvoid kernel(const int *x, int *y) { *y = absent(*x); }\n",
    "calls.c": "int absent(int x);\nint poke(int x) { return absent(x); }\n",
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(ours C)
        include(CheckIPOSupported)
        check_ipo_supported()
        set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
        add_library(ours engine.c scale.c)
        add_library(faulty engine.c poke.c)
        target_compile_definitions(faulty PRIVATE scale=poke)
    """,
    "build.sh": """
        for name in engine scale; do $CC $CFLAGS -flto -c $name.c -o "$1/$name.o"; done
        $AR rcs "$1/ours.a" "$1/engine.o" "$1/scale.o"
    """,
}
RUNNERS = {
    "by_runner": {"sources": ["engine.c", "scale.c"], "flags": ["-flto"]},
    "by_cmake": {"cmake": {"folder": ".", "target": "ours"}},
    "by_command": {
        "command": {"folder": ".", "run": ["sh", "build.sh", "${build}"], "makes": ["ours.a"]}
    },
}
FAULTY = {"cmake": {"folder": ".", "target": "faulty"}}
SUITE = {
    "sources": ["scale.c"],
    "flags": ["-flto"],
    "standalone": {"test_pattern": "^ok", "min_tests": 1},
}
MODELS = [
    c_model("sum.c", name="plain", sources=["scale.c"]),
    c_model("sum.c", name="by_model", sources=["scale.c"], flags=["-flto"], waive=[]),
    c_model("wild.c", sources=["poke.c"], flags=["-flto"]),
    c_model("missing.c", flags=["-flto"]),
    c_model("wild.c", name="elsewhere", sources=["calls.c"], flags=["-flto"]),
    {"path": "suite.c", "runner": "suite"},
    *(
        {"path": "scale.c", "name": name, "runner": name, "signature": c_model("")["signature"]}
        for name in (*RUNNERS, "faulty")
    ),
]
OPTIMISED = ["by_model", *RUNNERS]


def run_on(folder, targets):
    whole = {"extends": targets[0], "toolchains": {"open": {"flags+": ["-flto"]}}}
    config = {
        "targets": [*targets, "whole"],
        "inputs": "ones",
        "models": MODELS,
        "define": {
            "runners": {**RUNNERS, "suite": SUITE, "faulty": FAULTY},
            "targets": {"whole": whole},
        },
    }
    return crossproof(write_project(folder, config, FILES), "test")


@pytest.fixture(
    scope="module",
    params=[
        ["thumbv6m", "host"],
        ["hifi4", "riscv32", "aarch64"],
    ],
    ids="+".join,
)
def run(request, tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("lto"), request.param)


def bare_metal(run):
    return [e["target"] for e in run.select(name="plain") if e["target"] not in ("host", "aarch64")]


@pytest.mark.parametrize("name", ["plain", "suite", *OPTIMISED])
def test_it_passes(run, name):
    """On the host a model is built as the others' reference, and has no case of its own."""
    cases = [e for e in run.select(name=name) if e["target"] != "host" or name == "suite"]
    assert {each["status"] for each in cases} == {"pass"}, run.text


@pytest.mark.parametrize("name", OPTIMISED)
def test_the_figures_are_of_the_optimised_code(run, name):
    first, *_ = targets = bare_metal(run)
    for target in targets:
        plain = run.one(name="plain", target=first if target == "whole" else target)["metrics"]
        figures = run.one(name=name, target=target)["metrics"]
        assert 3000 < figures["instructions"] < plain["instructions"] - 2000  # No calls are left.
        assert 10_000 <= figures["stack"] < 10_300
        assert 0 < figures["flash"] < 400


def test_a_target_can_ask_for_it(run):
    own, by_model = (
        run.one(name=name, target="whole")["metrics"] for name in ("plain", "by_model")
    )
    assert own == by_model == run.one(name="by_model", target=bare_metal(run)[0])["metrics"]


def test_a_fault_is_placed_in_the_file_that_was_inlined(run):
    for target in bare_metal(run):
        result = run.one(name="wild", target=target)
        assert result["details"]["source"] == {"file": "poke.c", "line": 3, "function": "poke"}
        assert "wild.c:2" in result["message"]
        assert run.one(name="faulty", target=target)["details"] == result["details"]


def test_a_missing_function_is_placed_in_the_source(run):
    """RISC-V's linker names no function, and the model's own file is then not known."""
    for target in bare_metal(run):
        own, other = (run.one(name=name, target=target) for name in ("missing", "elsewhere"))
        assert "missing.c" in own["message"] or target == "riscv32", run.text
        assert "calls.c" in other["message"], run.text
        assert not re.search("ltrans|artificial", own["message"] + other["message"])
