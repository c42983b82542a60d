"""Cases share an emulator, and none may be able to tell."""

import os
import random

import pytest

from crossproof.run.shared_qemu.image import read_image
from tests.support import c_model, crossproof, write_project

pytestmark = pytest.mark.slow

CORES = ["thumbv6m", "cortex-m55"]
PRELUDE = """
    #include <stdint.h>
    #include <stdio.h>
    #include <stdlib.h>
    #define ON_TARGET (__SIZEOF_POINTER__ == 4)
    #if ON_TARGET
    extern volatile int crossproof_stack_bottom[], crossproof_free_end[];
    extern char crossproof_flash_start[];
    #define DEEP_STACK crossproof_stack_bottom[5000]
    #define FAR_HEAP crossproof_free_end[-50000]
    #define RETURN "0x4770"
    #define CALL(address) ((void (*)(void))((uintptr_t)(address) | 1))()
    #define FAR_CODE() CALL(crossproof_flash_start + 0x10000)
    #define STOP_THE_TIMERS() *(volatile int *)0xe000e010 = 0; \\
        if (__ARM_ARCH == 6) *(volatile int *)0x40009004 = 1
    #endif
"""
# In the order that they run. Each has what it does on a target, and the status that this earns.
KERNELS = {
    "prints": ('puts("a line");', "pass"),
    "litters": ("DEEP_STACK = FAR_HEAP = 1;", "pass"),
    "needs_litter": ("*y = DEEP_STACK | FAR_HEAP;", "mismatch"),
    "leaves_code": (
        '__asm__(".pushsection .text.far, \\"ax\\"\\n.balign 4\\nfar: .fill 40000, 2, " RETURN'
        '"\\n.popsection"); extern char far[]; *y = far[0] != 0; FAR_CODE();',
        "pass",
    ),
    "needs_code": ("FAR_CODE();", ("fault", "timeout")),
    "runs_from_ram": ("FAR_HEAP = 0x4770; CALL(&FAR_HEAP);", "pass"),
    "needs_ram_code": ("CALL(&FAR_HEAP);", ("fault", "timeout")),
    "allocates": ("volatile int *p = malloc(3000); *p = *x; *y = *p; free((void *)p);", "pass"),
    "copies": ("", "pass"),
    "faults": ("__builtin_trap();", "fault"),
    "big_frame": ("volatile int a[9000]; a[*x] = 1; *y = a[*x];", "pass"),
    "loops": ("for (volatile int i = 0; i < 200000; i++) {}", "pass"),
    "stops_the_timers": ("STOP_THE_TIMERS(); for (volatile int i = 0; i < 9; i++) {}", "pass"),
    "stays_masked": ('__asm__("cpsid i"); for (volatile int i = 0; i < 300000; i++) {}', "pass"),
    "sleeps": ('__asm__("wfi");', "pass"),
    "leaves_early": ("exit(0);", "error"),
    "hangs": ("for (;;) {}", "timeout"),
}


@pytest.fixture(scope="module", params=CORES)
def runs(request, tmp_path_factory):
    sources = {
        f"{name}.c": f"{PRELUDE}\nvoid kernel(const int *x, int *y) {{\n*y = *x;\n"
        f"#if ON_TARGET\n{body}\n#endif\n}}"
        for name, (body, _) in KERNELS.items()
    }
    config = {
        "targets": [request.param],
        "inputs": ["ones"],
        "models": [c_model(name, timeout=1) for name in sources],
    }
    folder = write_project(tmp_path_factory.mktemp("shared"), config, sources)
    crossproof(folder, "package")
    replay = ["replay", "build/crossproof/bundles", "--no-cache", "--jobs", "1", "--out"]
    alone = os.environ | {"CROSSPROOF_RUN_ALONE": "1"}
    return crossproof(folder, *replay, "shared"), crossproof(folder, *replay, "alone", env=alone)


def shared_an_emulator(run):
    return {each["name"] for each in run.results if "emulator shared" in run.log(each)}


def test_only_passes_are_reported_from_a_shared_emulator(runs):
    shared, alone = runs
    assert shared_an_emulator(shared) == {n for n, (_, s) in KERNELS.items() if s == "pass"}
    assert shared_an_emulator(alone) == set()


@pytest.mark.parametrize("name", KERNELS)
def test_a_case_ends_as_it_does_alone(runs, name):
    shared, alone = (run.one(name=name) for run in runs)
    assert shared["status"] == alone["status"]
    assert shared["status"] in KERNELS[name][1], shared["message"]
    assert shared["metrics"] == alone["metrics"]


def test_images_start_alike_whatever_library_code_they_use(runs):
    images = list((runs[0].out.parent / "build/crossproof/images").glob("*/*/*.elf"))
    built = [image for image in images if not image.parts[-3].startswith("host")]
    assert len(built) == len(KERNELS)
    assert len({read_image(image).layout for image in built}) == 1


def test_what_a_case_prints_goes_to_its_own_log(runs):
    shared, _ = runs
    assert [each["name"] for each in shared.results if "a line" in shared.log(each)] == ["prints"]


def test_asking_for_a_run_alone_never_gets_a_shared_one_from_the_cache(runs):
    folder = runs[0].out.parent
    passing = [f"--case=*/{name}/ones" for name, (_, status) in KERNELS.items() if status == "pass"]
    # The timeout is part of the key, so that an earlier run of this test left nothing.
    replay = ["replay", "build/crossproof/bundles", *passing, "--timeout", str(5 + random.random())]
    first, second = (crossproof(folder, *replay, "--out", out) for out in ("first", "second"))
    assert all(each["cached"] for each in second.results)
    assert shared_an_emulator(first) == shared_an_emulator(second) != set()
    alone = crossproof(folder, *replay, env=os.environ | {"CROSSPROOF_RUN_ALONE": "1"})
    assert not any(each["cached"] for each in alone.results)
