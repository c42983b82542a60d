"""Flash, RAM, stack and heap, wherever a program keeps its memory and whenever it takes it."""

from functools import partial

import pytest

from tests.support import run_kernels, tier_of

CORES = ["thumbv6m", "hifi4", "riscv32"]
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("target", CORES)]

EXCESS = 64 + 108 + 128
SIZE = 20_000
KERNEL = "void kernel(const int *x, int *y) { *y = *x + (%s); }\n"
CXX_KERNEL = 'extern "C" ' + KERNEL

DEEP = f"""
    #include <stdlib.h>
    static void deep(void) {{
        volatile char frame[{SIZE}];
        frame[{SIZE} - 1] = 1;
        void *volatile block = malloc({2 * SIZE});
        free(block);
    }}
"""
PHASES = {
    "constructor.c": DEEP + "__attribute__((constructor)) void f(void) { deep(); }" + KERNEL % 0,
    "destructor.c": DEEP + "__attribute__((destructor)) void f(void) { deep(); }" + KERNEL % 0,
    "atexit.c": DEEP + KERNEL % "atexit(deep)",
    "global.cpp": DEEP + "struct T { ~T() { deep(); } } t;" + CXX_KERNEL % 0,
}

# On the host the C library has an allocator that cannot be replaced piecemeal.
OWN_MALLOC = """
    #include <stddef.h>
    #include <stdlib.h>
    void *sbrk(ptrdiff_t);
    #ifndef __linux__
    static char pool[POOL];
    void *malloc(size_t size) { return %s; }
    #endif
    static void *volatile block;
""" + KERNEL.replace("%s", f"!(block = malloc({SIZE}))")
ALLOCATORS = {
    "pool.c": f"#define POOL {SIZE}\n" + OWN_MALLOC % "pool",
    "sbrk.c": "#define POOL 1\n" + OWN_MALLOC % "sbrk(size)",
    "both.c": """
        #include <stdint.h>
        #include <stdlib.h>
        void *sbrk(intptr_t);
        static void *volatile block;
    """
    + KERNEL % f"sbrk({SIZE} + 1), sbrk(-1000), (uintptr_t)(block = malloc(100)) % 8",
    "new.cpp": f"""
        #include <cstddef>
        alignas(16) static char pool[{SIZE}];
        void *operator new(std::size_t) {{ return pool; }}
        static int *volatile block;
    """
    + CXX_KERNEL % "*(block = new int(0))",
}

IN_FLASH, IN_RAM, IN_BOTH = (1, 0), (0, 1), (1, 1)


def in_section(name):
    return f'__attribute__((section("{name}")))'


def code(section):
    """It runs for long enough to be interrupted, in a frame that needs a probe."""
    body = "volatile int frame[200]; for (frame[199] = 0; frame[199] < 300000; frame[199]++) {}"
    padding = f'__asm__(".pushsection {section}, \\"ax\\"\\n.space SIZE\\n.popsection");'
    head = f"{in_section(section)} __attribute__((noipa)) int NAME(int i)"
    return f"{padding} {head} {{ {body} return i; }}"


def table(qualifiers, values=" = {1, 2}"):
    array = f"{qualifiers} char NAME_table[SIZE]{values};"
    return f"{array} int NAME(int i) {{ return NAME_table[i] == 9; }}"


SECTIONS = {
    "pico": [
        (code(".time_critical.f"), IN_BOTH),
        (code(".scratch_x.f"), IN_BOTH),
        (table("const " + in_section(".time_critical.table")), IN_BOTH),
        (table(in_section(".scratch_y.table")), IN_BOTH),
        (table(in_section(".uninitialized_data.buffer"), ""), IN_RAM),
    ],
    "other_sdks": [
        (code(".ramfunc"), IN_BOTH),
        (code(".RamFunc"), IN_BOTH),
        (code(".iram1.7"), IN_BOTH),
        (table("const " + in_section(".dram1.3")), IN_BOTH),
        (table(in_section(".noinit"), ""), IN_RAM),
        (table(in_section(".dtcm_bss"), ""), IN_RAM),
    ],
    "orphans": [
        (code(".my_code"), IN_FLASH),
        (code("my_code"), IN_FLASH),
        (table("const " + in_section(".my_constants")), IN_FLASH),
        (table(in_section("my_variables")), IN_BOTH),
    ],
    "thread_locals": [(table("__thread"), IN_BOTH), (table("__thread", ""), IN_RAM)],
}
UNIT = 4096
"""Each part is twice the size of the last, so a sum shows which went astray."""


def program(parts):
    lines = [
        text.replace("NAME", f"part{n}").replace("SIZE", str(UNIT << n))
        for n, (text, _) in enumerate(parts)
    ]
    return "\n".join([*lines, KERNEL % " + ".join(f"part{n}(*x)" for n in range(len(parts)))])


NOT_IN_THE_HEAP = (
    """
    __asm__(".pushsection .my_zeroes, \\"aw\\", %nobits\\nzeroes: .space 4096\\n.popsection");
    #include <stdlib.h>
    #include <string.h>
    extern volatile char zeroes[];
    static __thread volatile char mine[100];
    static volatile char others[100];
    static void *volatile block;
    static int overlaps(void) {
        memset(block = malloc(8192), 1, 8192);
        for (int i = 0; i < 100; i++) others[i] = 1;
        return zeroes[0] | zeroes[4095] | mine[0] | mine[99];
    }
"""
    + KERNEL % "overlaps()"
)


@pytest.fixture
def run(built_once, target):
    sources = {f"{name}.c": program(parts) for name, parts in SECTIONS.items()}
    sources |= {**PHASES, **ALLOCATORS, "apart.c": NOT_IN_THE_HEAP}
    cores = tier_of(target, CORES)
    waive = [{"check": "calls", "reason": "these never free what they take"}]
    test = partial(run_kernels, sources=sources, targets=cores, waive=waive)
    return built_once(f"memory-{cores[0]}", test)


def metrics(run, target, name):
    result = run.one(target=target, name=name.partition(".")[0])
    assert result["status"] == "pass", result["message"]
    return result["metrics"]


@pytest.mark.parametrize("name", PHASES)
def test_what_runs_before_and_after_main_counts(run, target, name):
    figures = metrics(run, target, name)
    assert SIZE <= figures["stack"] <= SIZE + EXCESS + 128
    assert figures["heap"] == 2 * SIZE + 8
    assert figures["instructions"] < 200


def test_the_table_of_exit_handlers_counts_with_or_without_cxx(run, target):
    in_c, in_cxx = (metrics(run, target, name) for name in ("atexit", "global"))
    table_in_c, table_in_cxx = (e["ram"] - e["stack"] - e["heap"] for e in (in_c, in_cxx))
    assert table_in_c > 256
    assert table_in_cxx > 256 or target == "hifi4"  # Where GCC uses .dtors instead.


@pytest.mark.parametrize("name", ["pool", "new"])
def test_an_allocator_with_a_pool_has_no_heap_figure_and_counts_as_ram(run, target, name):
    figures = metrics(run, target, name)
    assert figures["heap"] is None
    assert SIZE <= figures["ram"] <= SIZE + EXCESS + 64
    assert "brings its own malloc" in run.log(run.one(target=target, name=name))


def test_sbrk_counts_as_heap(run, target):
    assert metrics(run, target, "sbrk")["heap"] == SIZE
    assert metrics(run, target, "both")["heap"] == SIZE + 1


@pytest.mark.parametrize("name", SECTIONS)
def test_each_section_counts_where_the_chip_keeps_it(run, target, name):
    figures = metrics(run, target, name)
    flash, ram = (
        sum(where[i] << n for n, (_, where) in enumerate(SECTIONS[name])) for i in range(2)
    )
    assert (figures["flash"] // UNIT, figures["ram"] // UNIT) == (flash, ram)
    assert figures["stack"] > 800 or name == "thread_locals"


def test_no_section_shares_its_memory(run, target):
    assert metrics(run, target, "apart")["ram"] > 4096 + 8192
