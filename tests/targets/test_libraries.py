"""The C and C++ libraries work on every target, and what they lack fails to link."""

import pytest

from tests.support import CORES, OTHER_CORES, run_kernels, tier_of

pytestmark = pytest.mark.parametrize("target", CORES)


@pytest.fixture(scope="module")
def c(run_scenarios):
    return run_scenarios("c_library.c")


@pytest.fixture(scope="module")
def cxx(run_scenarios):
    return run_scenarios("cxx_library.cpp")


@pytest.fixture
def linked(built_once, target):
    sources = {
        "mkdir.c": """
            #include <sys/stat.h>
            void kernel(const int *x, int *y) { mkdir("logs", 0755); *y = *x; }
        """,
        "atomic.c": """
            void kernel(const int *x, int *y) { static int n; *y = __atomic_fetch_add(&n, *x, 5); }
        """,
        "large.c": """
            static volatile char large[200 << 20];
            void kernel(const int *x, int *y) { *y = large[*x]; }
        """,
    }
    cores = tier_of(target)
    return built_once(f"linked-{cores[0]}", lambda at: run_kernels(at, sources, targets=cores))


@pytest.mark.parametrize(
    "name",
    [
        "formats_numbers",
        "has_libm",
        "has_errno_and_thread_locals",
        "has_files",
        "keeps_allocations_apart",
        "does_arithmetic_bit_for_bit",
    ],
)
def test_c_agrees_with_the_host(c, target, name):
    assert c.result(target, name)["status"] == "pass", c.result(target, name)["message"]


def test_an_unfinished_line_is_printed_at_exit(c, target):
    assert "printed -1234.568 -1.23457e+33 -1099511627776 1" in c.log(target, "formats_numbers")


@pytest.mark.parametrize("name", ["reads_a_fresh_stack", "reads_a_fresh_heap"])
def test_uninitialised_memory_cannot_pass(c, target, name):
    result = c.result(target, name)
    assert result["status"] == "fault" and "never set" in result["message"]
    assert "On the target: Output 0" in result["message"]


def test_the_exit_status_is_kept(c, target):
    assert "status 42" in c.result(target, "exits_with_42")["message"]


@pytest.mark.parametrize(
    "name",
    [
        "runs_constructors_in_order",
        "has_the_header_only_library",
        "aligns_what_new_returns",
        "has_strings",
        "has_ordered_containers",
        "has_lists_and_hash_tables",
        "has_a_clock",
    ],
)
@pytest.mark.slow
def test_cxx_agrees_with_the_host(cxx, target, name):
    assert cxx.result(target, name)["status"] == "pass", cxx.result(target, name)["message"]


@pytest.mark.slow
def test_the_clock_reads_the_same_in_every_run(cxx, target):
    assert "it is 10\n" in cxx.log(target, "has_a_clock")


@pytest.mark.slow
def test_containers_do_without_the_unwinder(cxx, target):
    assert b"__gxx_personality" not in cxx.image(target).read_bytes()


@pytest.mark.slow
def test_a_throw_is_a_fault(cxx, target):
    assert "cause=out-of-heap" in cxx.log(target, "new_fails")
    assert "cause=abort" in cxx.log(target, "throws")
    assert "std::out_of_range was thrown" in cxx.log(target, "throws")


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        ("mkdir.c", "undefined reference to `mkdir'"),
        ("atomic.c", "undefined reference to `__atomic_fetch_add_4'"),
        ("large.c", "region `RAM' overflowed by"),
    ],
)
def test_what_the_chip_lacks_is_a_link_error(linked, target, model, complaint):
    result = linked.one(target=target, model=model)
    if model == "atomic.c" and target in OTHER_CORES:  # These cores have atomics.
        assert result["status"] == "pass", result["message"]
    else:
        assert result["status"] == "build-error"
        assert complaint in linked.log(result)


def test_the_c_library_reaches_the_start_up_code_past_a_megabyte_of_the_engines(built_once, target):
    source = """
        #include <stdlib.h>
        __attribute__((noipa)) static void large(void) { __asm__(".rept 600000\\nnop\\n.endr"); }
        void kernel(const int *x, int *y) {
            if (*x == 7 && sizeof(void *) == 4)
                large(), exit(rand());
            *y = *x;
        }
    """
    cores = tier_of(target)
    files = {"large.cpp": source}
    run = built_once(f"large-{cores[0]}", lambda at: run_kernels(at, files, targets=cores))
    assert run.statuses(target=target) == {"pass"}, run.text
