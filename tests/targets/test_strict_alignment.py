"""QEMU's RISC-V cores allow unaligned access. `riscv32` must not, and must measure the same."""

import pytest

from tests.support import c_model, crossproof, tensor, write_project

pytestmark = pytest.mark.slow

KERNELS = {
    # The host never compiles this branch, so only the target can find it.
    "cast": """
        #ifdef __riscv
        *y = *(const uint32_t *)(x + 1);
        #else
        memcpy(y, x + 1, 4);
        #endif
    """,
    "copied": "memcpy(y, x + 1, 4);",
    "packed": "*y = ((const struct __attribute__((packed)) { char c; uint32_t w; } *)x)->w;",
    # Two aligned words, which any RV32 core loads.
    "pair": "*y = *(const volatile uint64_t *)(x + 4) >> 16;",
}
SOURCE = """#include <stdint.h>
#include <string.h>
void kernel(const uint8_t *x, uint32_t *y) {{ {}
}}
"""


def test_an_unaligned_access_is_a_fault_unless_the_core_allows_it(tmp_path):
    target = "riscv32"
    lenient = {"extends": target, "toolchains": {"open": {"emulator": {"strict_alignment": False}}}}
    tensors = [tensor("uint8", 16)], [tensor("uint32", 1)]
    config = {
        "targets": [target, "lenient"],
        "inputs": "random",
        "define": {"targets": {"lenient": lenient}},
        "models": [c_model(f"{name}.c", *tensors) for name in KERNELS],
    }
    files = {f"{name}.c": SOURCE.format(body) for name, body in KERNELS.items()}
    run = crossproof(write_project(tmp_path, config, files), "test")
    message = run.one(name="cast", target=target, status="fault")["message"]
    assert message.startswith("Fault: unaligned access at cast.c:5 in kernel.")
    assert run.statuses(target="lenient") == {"pass"}
    for name in ("copied", "packed", "pair"):
        watched, plain = (run.one(name=name, target=each) for each in (target, "lenient"))
        assert watched["status"] == "pass"
        assert watched["metrics"]["instructions"] == plain["metrics"]["instructions"] > 0

    replayed = crossproof(tmp_path, "replay", *run.out.glob(f"bundles/{target}*"), "--out", "again")
    assert replayed.status == 1
    assert "unaligned access at cast.c:5" in replayed.text
