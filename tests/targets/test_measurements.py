"""Instructions, stack and heap, against programs whose figures are known."""

import re

import pytest

from tests.support import CORES

pytestmark = pytest.mark.parametrize("target", CORES)

# The engine's and the kernel's frames, an exception's on Arm, and the allowance for small steps.
EXCESS = 64 + 108 + 128


@pytest.fixture(scope="module")
def usage(run_scenarios):
    return run_scenarios("usage.c")


def metric(usage, target, name, which):
    result = usage.result(target, name)
    assert result["status"] == "pass", result["message"]
    return result["metrics"][which]


def test_each_turn_of_a_loop_counts_exactly(usage, target):
    loops = {name: int(name[5:]) for name in usage.names if name.startswith("spin_")}
    rest = {metric(usage, target, name, "instructions") - 2 * n for name, n in loops.items()}
    assert len(rest) == 1
    assert 0 < rest.pop() < 50


def test_short_runs_count_exactly_whatever_ran_before(usage, target):
    result = usage.result(target, "sweep")
    assert result["status"] == "pass", result["message"]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("nothing", 0),
        ("frame_written_at_its_bottom", 200_000),
        ("frame_written_at_its_top", 200_000),
        ("brief_frame_late_in_a_run", 200_000),
        ("frame_of_megabytes", 7_000_000),
        ("unwritten_frame_late_in_a_run", 200_000),
        ("unwritten_frame_of_a_few_words", 400),
        ("unwritten_array_of_variable_length", 150_000),
        ("unwritten_frame_deepest_in_one_call_of_many", 230_000),
    ],
)
def test_the_stack_includes_a_barely_written_frame(usage, target, name, size):
    assert size <= metric(usage, target, name, "stack") <= size + EXCESS


def test_the_stack_follows_small_frames_a_long_way_down(usage, target):
    """Here and below, the program prints the depth that it saw in its own stack pointer."""
    assert_covers_printed_depth(usage, target, "small_frames_a_long_way_down")


def test_the_stack_covers_small_frames_that_are_not_written(usage, target):
    assert_covers_printed_depth(usage, target, "small_unwritten_frames")


def assert_covers_printed_depth(usage, target, name):
    (depth,) = map(int, re.findall(r"^depth (\d+)", usage.log(target, name), re.MULTILINE))
    assert 0 < depth <= metric(usage, target, name, "stack") <= depth + EXCESS


def test_probes_add_nothing_to_the_count(usage, target):
    one, two, many = (metric(usage, target, f"frames_{n}", "instructions") for n in (1, 2, 50001))
    assert 0 < two - one < 30
    assert many - one == 50_000 * (two - one)


@pytest.mark.parametrize("name", ["deep_frame_is_painted", "live_frames_are_not_painted"])
def test_the_stack_is_painted_as_it_grows(usage, target, name):
    assert usage.result(target, name)["status"] == "pass", usage.result(target, name)["message"]


def test_painting_adds_nothing_to_the_count(usage, target):
    first, second = (metric(usage, target, f"array_{n}", "instructions") for n in (100, 900000))
    assert first == second


def test_the_heap_is_its_peak(usage, target):
    assert metric(usage, target, "nothing", "heap") == 0
    assert metric(usage, target, "reuses_the_heap", "heap") == 50_000 + 2 * 8
