"""Each figure is right or null, whatever a program does to the core."""

import re

import pytest

from tests.support import CORES, c_model, crossproof, write_project
from tests.targets.conftest import PROGRAMS

pytestmark = pytest.mark.slow
ARM = ["thumbv6m", "thumbv7em", "cortex-m55"]
SPUN = 12_000_000
# Frames round the kernel's, an exception's on Arm, and the allowance for small steps.
EXCESS = 64 + 108 + 128
on_every_core = pytest.mark.parametrize("target", CORES)


@pytest.fixture(scope="module")
def timers(run_scenarios):
    return run_scenarios("interference.c", budget={"instructions": 10_000_000})


@pytest.fixture(scope="module")
def stacks(run_scenarios):
    return run_scenarios("own_stacks.c", timeout=4)


def passed(scenarios, target, name):
    result = scenarios.result(target, name)
    assert result["status"] == "pass", result["message"]
    return result["metrics"]


@on_every_core
@pytest.mark.parametrize(
    "name",
    [
        *("masked", "left_masked", "masked_round_a_probe", "masked_by_priority", "faults_masked"),
        *("timer_stopped", "timer_reprogrammed", "timer_made_fast", "cycle_counter_reset"),
        *("sleeps", "sleeps_masked"),
    ],
)
def test_the_count_is_right(timers, target, name):
    result = timers.result(target, name)
    assert result["status"] == "over-budget", result["message"]
    assert SPUN < result["metrics"]["instructions"] < SPUN + 80


@on_every_core
def test_sleeping_and_setting_the_clock_count_exactly(timers, target):
    one, two, many = (passed(timers, target, f"repeats_{n}")["instructions"] for n in (1, 2, 5001))
    assert 2 <= two - one <= 5
    assert many - one == 5000 * (two - one)


@on_every_core
@pytest.mark.parametrize(
    ("name", "why"),
    [("clock_reset", "(timers|mtime|CCOMPARE1)"), ("sleeps_on_its_own_timer", "it sleeps until")],
)
def test_a_lost_count_is_null_and_a_budget_says_why(timers, target, name, why):
    result = timers.result(target, name)
    assert (result["status"], result["metrics"]["instructions"]) == ("error", None)
    assert re.search(f"budget on instructions, which was not measured: .*{why}", result["message"])
    assert result["metrics"]["stack"]


@on_every_core
@pytest.mark.parametrize(
    "name",
    [
        *("small_steps_in_a_loop", "small_steps_in_a_row", "loaded", "written_back"),
        *("last_in_an_it_block", "first_in_an_it_block"),
    ],
)
def test_every_way_down_the_stack_is_seen(stacks, target, name):
    assert 6400 <= passed(stacks, target, name)["stack"] <= 6400 + EXCESS


@on_every_core
def test_alloca_in_a_loop_is_seen(stacks, target):
    """The compiler may pad each block by 16 bytes."""
    assert 6400 <= passed(stacks, target, "alloca_in_a_loop")["stack"] <= 9600 + EXCESS


@on_every_core
def test_a_step_whose_condition_fails_is_not_taken(stacks, target):
    assert passed(stacks, target, "skipped_in_an_it_block")["stack"] <= EXCESS


@on_every_core
@pytest.mark.parametrize("name", ["switched_by_a_move", "switched_by_a_constant"])
def test_a_switched_stack_is_null_and_still_counts_as_ram(stacks, target, name):
    metrics = passed(stacks, target, name)
    assert metrics["stack"] is None
    assert "it switches to a stack of its own" in stacks.log(target, name)
    assert abs(metrics["ram"] - passed(stacks, target, "skipped_in_an_it_block")["ram"]) <= 108 + 32


@on_every_core
def test_own_vectors_cost_nothing_if_no_trap_meets_them(stacks, target):
    metrics = passed(stacks, target, "own_vectors_briefly")
    assert 200_000 < metrics["instructions"] < 200_080
    assert metrics["stack"] <= EXCESS


@pytest.mark.parametrize(
    ("target", "name"),
    [(each, "own_vectors") for each in CORES]
    + [(each, "probe_with_faults_masked") for each in ARM[1:]],
)
def test_a_program_that_no_trap_can_reach_passes_with_no_stack(stacks, target, name):
    metrics = passed(stacks, target, name)
    assert SPUN < metrics["instructions"] < SPUN + 80
    assert (metrics["stack"], metrics["ram"]) == (None, None)
    assert "so no probe can run" in stacks.log(target, name)


@pytest.mark.parametrize("target", ARM)
def test_a_handler_of_its_own_counts(stacks, target):
    metrics = passed(stacks, target, "own_handler")
    assert SPUN + 6000 < metrics["instructions"] < SPUN + 6400
    assert 2000 < metrics["stack"] < 2000 + 2 * EXCESS


def run_masked(folder, turns, config):
    source = """
        #include "cores.h"
        void kernel(const int *x, int *y) {
            unsigned state;
            ON_EACH(ASM("cpsid i"), ASM("csrci mstatus, 8"), READ("rsil %0, 15", state));
            spin(TURNS);
            *y = *x;
        }
    """
    models = [c_model("masked.c", name=f"n{n}", defines={"TURNS": n}) for n in turns]
    files = {"masked.c": source, "cores.h": (PROGRAMS / "cores.h").read_text()}
    run = crossproof(
        write_project(folder, {"inputs": "ones", "models": models, **config}, files), "test"
    )
    assert run.statuses() == {"pass"}, run.text
    return run


def test_a_count_that_wraps_32_bits_while_masked(tmp_path):
    run = run_masked(tmp_path, [1_100_000_000], {"targets": ["thumbv6m", "thumbv7em", "hifi4"]})
    for target in ("thumbv6m", "thumbv7em"):
        assert 0 < run.one(target=target)["metrics"]["instructions"] - 2_200_000_000 < 40
    assert run.one(target="hifi4")["metrics"]["instructions"] is None
    assert "CCOUNT wraps" in run.log(run.one(target="hifi4"))


def test_a_board_with_no_counters_falls_back_on_systick(tmp_path):
    flags = ["-UCROSSPROOF_FPGAIO", "-DCROSSPROOF_FPGAIO=0x90000000"]
    board = {"extends": "thumbv7em", "toolchains": {"open": {"flags+": flags}}}
    config = {"targets": ["other"], "define": {"targets": {"other": board}}}
    run = run_masked(tmp_path, [1000, 6_000_000], config)
    assert 0 < run.one(name="n1000")["metrics"]["instructions"] - 2000 < 40
    assert run.one(name="n6000000")["metrics"]["instructions"] is None
    assert "this board has no other counter" in run.log(run.one(name="n6000000"))
