"""What the licensed path measures from inside the program, with imitations of Cadence's tools."""

import os

import pytest

from tests.store.licensed.vendor import new_home, tools_files
from tests.store.web import sha256, tarball
from tests.support import REPOSITORY, c_model, crossproof, write_project

pytestmark = pytest.mark.slow

# QEMU's CCOUNT gains this much in an instruction, and so wraps after 839 million.
TICKS = 5.12
LOOP = '__asm__ volatile("1: addi %0, %0, -1\\n bnez %0, 1b" : "+r"(n));'
BODIES = {
    "plain": "",
    "deep": "volatile char frame[3000]; for (int i = 0; i < 3000; i++) frame[i] = 1;",
    "sparse": "volatile char frame[200000]; frame[199999] = 1; frame[199998] = frame[199999];",
    "bottomless": "volatile char frame[2000000]; for (int i = 0; i < 2000000; i++) frame[i] = 1;",
    "allocating": "void *volatile a = malloc(5000), *volatile b = calloc(10, 300); free(a);",
    "chore": """int chore(void) { volatile char frame[900]; frame[0] = 0; return frame[0]; }
        int crossproof_uncounted(int (*)(void));
        crossproof_uncounted(chore);""",
    "short": f"int n = 1000; {LOOP}",
    "long": f"int n = 1000000000; {LOOP}",
    "masking": f'int n = 150000000; __asm__ volatile("rsil a8, 15" ::: "a8"); {LOOP}',
    "unaligned": "*(volatile int *)((char *)y + *x) = 1;",
    "aborting": "abort();",
}
FAULTS = {"unaligned": "unaligned access", "aborting": "abort"}


def source(body):
    return f"""#include <stdlib.h>
        void kernel(const int *x, int *y) {{
        #ifdef __XTENSA__
            {body}
        #endif
            *y = *x + 1;
        }}"""


@pytest.fixture(scope="module")
def run(vendor, tmp_path_factory):
    archive = tmp_path_factory.mktemp("metrics") / "tools.tgz"
    archive.write_bytes(tarball(tools_files() | vendor.core_files("my_hifi4")))
    sources = [{"from": str(archive), "sha256": sha256(archive.read_bytes())}]
    recipe = {"extends": "cadence-hifi4", "xtensa": {"core": "my_hifi4"}, "sources": sources}
    env = os.environ | {"CROSSPROOF_HOME": new_home(archive.with_name("home"))}

    def run(names, *, cycles, **settings):
        waived = [
            {"check": each, "reason": "to save time"} for each in ("calls", "memory", "undefined")
        ]
        models = [c_model(f"{name}.c", waive=waived, **settings) for name in names]
        models.append(str(REPOSITORY / "examples/models/digits_mlp.onnx"))
        config = {"targets": ["hifi4"], "inputs": ["ones"], "toolchain": "licensed", "timeout": 300}
        config["define"] = {"toolchains": {"cadence-hifi4": recipe}}
        files = {f"{name}.c": source(BODIES[name]) for name in names}
        project = tmp_path_factory.mktemp("project")
        write_project(project, config | {"cycle_accurate": cycles, "models": models}, files)
        return crossproof(project, "test", env=env)

    return run


@pytest.fixture(scope="module")
def fast(run):
    return run(
        ["plain", "deep", "sparse", "bottomless", "allocating", "chore", *FAULTS], cycles=False
    )


@pytest.fixture(scope="module")
def accurate(run):
    return run(["short", "long", "masking"], cycles=True, budget={"cycles": 1_000_000})


def test_ram_stack_and_heap_are_measured_and_nothing_is_called_cycles(fast):
    plain, deep, allocating = (fast.one(name=n)["metrics"] for n in ("plain", "deep", "allocating"))
    assert (plain["cycles"], plain["instructions"], plain["heap"]) == (None, None, 0)
    assert plain["ram"] == plain["stack"] + 8 < 600
    assert 3000 < deep["stack"] < 3400
    assert 8000 < allocating["heap"] < 8100
    assert allocating["ram"] > allocating["heap"] + allocating["stack"]
    assert "xt-run --xtensa-core=my_hifi4 --turbo" in fast.log(fast.one(name="plain"))


def test_a_chore_is_not_in_the_stack_and_the_arena_counts_once(fast):
    result = fast.one(runner="onnx")
    ram = result["profile"]["ram"]
    assert (result["status"], ram["arena"]) == ("pass", result["profile"]["arena"]["size"])
    assert fast.one(name="chore")["metrics"]["stack"] < 700
    assert ram["static"] < 64


def test_what_paint_cannot_see_is_added_or_null(fast):
    assert 200_000 < fast.one(name="sparse")["metrics"]["stack"] < 201_000
    bottomless = fast.one(name="bottomless")
    assert (bottomless["metrics"]["stack"], bottomless["metrics"]["ram"]) == (None, None)
    assert "deeper than was painted" in fast.log(bottomless)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_has_its_line(fast, name):
    result = fast.one(name=name)
    assert result["status"] == "fault"
    assert f"{FAULTS[name]} at {name}.c:4 in kernel" in result["message"]


def test_cycles_are_counted_past_the_wrap_and_held_to_a_budget(accurate):
    short, long = (accurate.one(name=name) for name in ("short", "long"))
    assert short["status"] == "pass"
    assert short["metrics"]["cycles"] == pytest.approx(2000 * TICKS, rel=0.02)
    assert long["metrics"]["cycles"] == pytest.approx(2e9 * TICKS, rel=1e-5)
    assert long["status"] == "over-budget"
    assert long["message"].startswith("Cycles: 10,24")
    assert "xt-run --xtensa-core=my_hifi4 --mem_model --exit" in accurate.log(short)


def test_cycles_are_null_if_the_counter_could_have_wrapped_unseen(accurate):
    result = accurate.one(name="masking")
    assert (result["status"], result["metrics"]["cycles"]) == ("error", None)
    assert "masks" in result["message"]


def test_each_layer_has_its_cycles(accurate):
    result = accurate.one(runner="onnx")
    in_layers = sum(each["cycles"] for each in result["profile"]["layers"])
    assert 0.995 < in_layers / result["metrics"]["cycles"] <= 1
    assert {each["instructions"] for each in result["profile"]["layers"]} == {None}


def test_a_budget_on_cycles_says_how_to_get_them(run):
    result = run(["plain"], cycles=False, budget={"cycles": 5}).one(name="plain")
    assert result["status"] == "error"
    assert "`cycle_accurate: true`" in result["message"]
