"""The aarch64 target, with plain C."""

import pytest

from tests.support import run_kernels

pytestmark = pytest.mark.slow
# Only there does `char` have no sign, so the host's reference takes the other branch.
KERNEL = """
    #include <stdint.h>
    #include <stdlib.h>
    __attribute__((noinline)) static int deep(volatile int *n) {
        volatile int frame[64] = {*n};
        return *n ? deep(frame) + frame[1] : 0;
    }
    void kernel(const int32_t *in, int32_t *out) {
        *out = *in;
        if ((char)-*in > 0) {
            %s
        }
    }
"""
CASES = {
    "plain": ("", "pass", ""),
    "unsigned_char": ("*out = 2;", "mismatch", "differ"),
    "null": ("*(volatile int *)(intptr_t)*in = 0;", "fault", "null.c:11"),
    "aborts": ("abort();", "fault", "aborts.c:11"),
    "recurses": ("*out = deep(out);", "fault", "stack"),
    "too_new": ('asm(".long 0xb8200020");', "fault", "too_new.c:11"),  # LDADD is Armv8.1.
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    sources = {f"{name}.c": KERNEL % case[0] for name, case in CASES.items()}
    return run_kernels(tmp_path_factory.mktemp("aarch64"), sources, targets=["aarch64"])


@pytest.mark.parametrize("name", CASES)
def test_verdict(run, name):
    _, status, words = CASES[name]
    result = run.one(name=name)
    assert (result["status"], result["stand_in"]) == (status, False), result["message"]
    assert words in result["message"]
