"""Linking the start-up code ahead must change nothing that a user sees."""

import pytest

from tests.support import c_model, crossproof, write_project

CORES = ["thumbv6m", "hifi4"]
SOURCES = {
    # The harness divides 64-bit numbers too, with a neighbour of this library routine.
    "divides.c": """
        void kernel(const int *x, int *y) { *y = (*x * -77777777777LL) / (*x + 1000LL); }
    """,
    "own_strlen.c": """
        #include <stddef.h>
        static volatile int calls;
        __attribute__((weak, noipa)) size_t strlen(const char *text) {
            const volatile char *end = text;
            for (calls++; *end; end++) {}
            return end - text;
        }
        void kernel(const int *x, int *y) {
            size_t (*volatile length)(const char *) = strlen;
            int before = calls;
            *y = *x + length("four");
            *y += sizeof(void *) == 4 ? calls - before : 1;
        }
    """,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    # A project's own target is never prelinked.
    plain = {f"plain-{core}": {"extends": core} for core in CORES}
    config = {
        "targets": [*CORES, *plain],
        "inputs": ["ones"],
        "models": [c_model(name) for name in SOURCES],
        "define": {"targets": plain},
    }
    return crossproof(write_project(tmp_path_factory.mktemp("prelink"), config, SOURCES), "test")


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("name", ["divides", "own_strlen"])
def test_the_verdict_and_the_metrics_are_those_of_a_plain_link(run, core, name):
    assert list(run.out.glob(f"work/objects/{core}/*base.support.o"))
    assert not list(run.out.glob(f"work/objects/plain-{core}/*base.support.o"))
    results = [run.one(target=target, name=name) for target in (core, f"plain-{core}")]
    assert [each["status"] for each in results] == ["pass", "pass"], run.text
    ahead, plain = (each["metrics"] for each in results)
    assert ahead.pop("flash") == pytest.approx(plain.pop("flash"), abs=8)  # Alignment.
    assert ahead == plain
