"""What sets each shipped chip apart, and targets that a project defines."""

import shutil

import pytest
import yaml

from tests.support import (
    OTHER_CORES,
    REPOSITORY,
    SHARED,
    c_model,
    crossproof,
    needs_shared,
    run_kernels,
    tensor,
    write_project,
)

pytestmark = pytest.mark.slow
EXAMPLES = REPOSITORY / "examples"

# Long enough for timer interrupts to land among live vector and floating-point registers.
DOT_PRODUCT = """
    #include <stdint.h>
    #if __ARM_FEATURE_MVE & 2
    #include <arm_mve.h>
    #endif

    void kernel(const int8_t *x, int32_t *sum, float *level) {
        int32_t total = 0;
        float smoothed = 0;
        for (int shift = 0; shift < 3000; shift++) {
            const int8_t *y = x + shift % 24;
    #if __ARM_FEATURE_MVE & 2
            for (int i = 0; i < 1000; i += 16) {
                mve_pred16_t lanes = vctp8q(1000 - i);
                total = vmladavaq_s8(total, vldrbq_z_s8(x + i, lanes), vldrbq_z_s8(y + i, lanes));
            }
    #else
            for (int i = 0; i < 1000; i++)
                total += x[i] * y[i];
    #endif
            total %= 1000003;
            smoothed = 0.999f * smoothed + total;
        }
        *sum = total, *level = smoothed;
    }
"""


def test_helium_and_the_fpu_do_the_work(tmp_path):
    floats = """
        void kernel(const int *x, int *y) {
            float value = *x;
            for (int i = 0; i < 1000; i++) value = value * 0.75f + 100;
            *y = value;
        }
    """
    outputs = [tensor("int32", 1), tensor("float32", 1)]
    models = [c_model("dot.c", [tensor("int8", 1024)], outputs), c_model("floats.c")]
    config = {"targets": OTHER_CORES, "inputs": "random", "models": models}
    write_project(tmp_path, config, {"dot.c": DOT_PRODUCT, "floats.c": floats})
    run = crossproof(tmp_path, "test")
    assert run.statuses() == {"pass"}, run.text

    def count(name, target):
        return run.one(name=name, target=target)["metrics"]["instructions"]

    assert 1 << 20 < count("dot", "cortex-m55") < count("dot", "thumbv7em") / 4
    assert count("floats", "thumbv7em") < 6000 < count("floats", "riscv32") / 10
    assert count("floats", "cortex-m55") < 6000


def test_the_examples_pass(tmp_path):
    targets = [f"--target={name}" for name in OTHER_CORES]
    config = EXAMPLES / "crossproof.yaml"
    run = crossproof(tmp_path, "test", "--config", config, "--inputs", "random", *targets)
    assert (run.status, run.statuses(), len(run.results)) == (0, {"pass"}, 24), run.text


@needs_shared
def test_ports_that_go_wrong_get_the_verdict_of_each_core(tmp_path):
    verdicts = {
        "portable": "pass",
        "plain-char": "mismatch",
        "needs-mkdir": "build-error",
        "atomic-counter": "pass",
        "unaligned-load": "pass",
        "endless-loop": "timeout",
        "silent-exit": "error",
        "stack-overflow": "fault",
        "over-budget": "over-budget",
    }
    models = []
    for name in verdicts:
        folder = SHARED / "cases" / name
        (model,) = yaml.safe_load((folder / "crossproof.yaml").read_text())["models"]
        inputs = "random" if name == "plain-char" else "ones"
        models.append(model | {"name": name, "path": str(folder / "kernel.c"), "inputs": inputs})
    models[list(verdicts).index("endless-loop")]["timeout"] = 1
    run = crossproof(write_project(tmp_path, {"targets": OTHER_CORES, "models": models}), "test")
    expected = {(name, core): status for name, status in verdicts.items() for core in OTHER_CORES}
    expected["unaligned-load", "riscv32"] = "fault"
    assert {(each["name"], each["target"]): each["status"] for each in run.results} == expected
    overflows = run.select(name="stack-overflow")
    assert all("stack overflow" in each["message"].lower() for each in overflows)


def test_the_int8_network_fits_the_rp2040(tmp_path):
    network = {"path": str(EXAMPLES / "models/digits_cnn_int8.onnx"), "dims": {"batch": 1}}
    config = {"targets": "rp2040", "inputs": "random", "models": [network]}
    result = crossproof(write_project(tmp_path, config), "test").one()
    assert result["status"] == "pass", result["message"]
    assert 0 < result["metrics"]["ram"] < 264 << 10
    assert 0 < result["metrics"]["flash"] < 2 << 20


def test_what_is_too_big_for_the_rp2040_is_over_budget(tmp_path):
    sources = {
        "table.c": """
            static const char table[2 << 20] = {1, 2};
            void kernel(const int *x, int *y) { *y = table[*x]; }
        """,
        # Only the top of the frame is written, and only for a moment.
        "frame.c": """
            __attribute__((noipa)) static int brief(int x) {
                volatile char frame[264 << 10];
                return frame[sizeof frame - 1] = x;
            }
            void kernel(const int *x, int *y) {
                for (volatile int i = 0; i < 1000000; i++) {}
                *y = brief(*x);
            }
        """,
    }
    run = run_kernels(tmp_path, sources, targets=["rp2040"])
    assert (run.status, run.statuses()) == (1, {"over-budget"})
    assert "2 MiB" in run.one(name="table")["message"]
    assert "264 KiB" in run.one(name="frame")["message"]


def test_the_example_of_own_targets(tmp_path):
    folder = shutil.copytree(EXAMPLES / "own_target", tmp_path / "project")
    run = crossproof(folder, "test")
    assert run.status == 0, run.text
    assert run.statuses(target="sensor-board") == run.statuses(target="cortex-m7") == {"pass"}
    assert run.statuses(target="strict-riscv") == {"xfail"}
    assert all(each["metrics"]["instructions"] for each in run.select(status="pass"))


def test_probes_leave_unoptimised_handlers_alone(tmp_path):
    """At -O0 every function restores sp from a register, which would get a probe."""
    bases = ["thumbv6m", "hifi4", "cortex-m55", "riscv32"]
    unoptimised = {"toolchains": {"open": {"flags+": ["-O0"]}}}
    sources = {
        "long.c": "void kernel(const int *x, int *y) { for (*y = 0; *y < 500000; *y += *x) {} }",
        "wild.c": """
            void kernel(const int *x, int *y) { *y = *(sizeof x == 4 ? (int *)0x71234560 : x); }
        """,
    }
    config = {
        "targets": bases,
        "inputs": "ones",
        "define": {"targets": {name: {"extends": name, **unoptimised} for name in bases}},
        "models": [c_model(name) for name in sources],
    }
    run = crossproof(write_project(tmp_path, config, sources), "test")
    assert (run.statuses(name="long"), run.statuses(name="wild")) == ({"pass"}, {"fault"}), run.text
    for result in run.select(name="long"):
        assert result["metrics"]["instructions"] > 1 << 20
        assert result["metrics"]["stack"] < 512
    assert all("cause=bad-address" in run.log(each) for each in run.select(name="wild"))
