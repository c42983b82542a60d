"""Real kernels that others wrote, from CMSIS-DSP, set off no check."""

import shutil
import subprocess
import sys

import pytest

from tests.support import c_model, crossproof, tensor, write_project

pytestmark = pytest.mark.exhaustive

PACKAGE = (
    "cmsisdsp==1.10.3 "
    "--hash=sha256:307d32298faa7c58db912851027fce35f886fec7eb1a27c4b309ce1a97f47519"
)
TYPES = {"f32": "float32", "q7": "int8", "q15": "int16", "q31": "int32", "q63": "int64"}
FIR = "static arm_fir_instance_{0} s; static {1} state[8 + 33]; static const {1} taps[8] = {2};"
# The type of its 64 inputs, those of its outputs, the call, and the files that it needs.
KERNELS = {
    "add_q7": ("q7", "q7", 31, "arm_add_q7(x, x + 31, y, 31);", "arm_add_q7"),
    "mult_q15": ("q15", "q15", 31, "arm_mult_q15(x, x + 31, y, 31);", "arm_mult_q15"),
    "mult_q31": ("q31", "q31", 31, "arm_mult_q31(x, x + 31, y, 31);", "arm_mult_q31"),
    "abs_q31": ("q31", "q31", 63, "arm_abs_q31(x, y, 63);", "arm_abs_q31"),
    "shift_q15": ("q15", "q15", 63, "arm_shift_q15(x, 1, y, 63);", "arm_shift_q15"),
    "scale_q31": ("q31", "q31", 63, "arm_scale_q31(x, 0x60000000, 1, y, 63);", "arm_scale_q31"),
    "dot_q15": ("q15", "q63", 1, "arm_dot_prod_q15(x, x + 31, 31, y);", "arm_dot_prod_q15"),
    "dot_f32": ("f32", "f32", 1, "arm_dot_prod_f32(x, x + 31, 31, y);", "arm_dot_prod_f32"),
    "var_f32": ("f32", "f32", 1, "arm_var_f32(x, 63, y);", "arm_var_f32"),
    "to_q15": ("f32", "q15", 63, "arm_float_to_q15(x, y, 63);", "arm_float_to_q15"),
    "q7_to_q31": ("q7", "q31", 63, "arm_q7_to_q31(x, y, 63);", "arm_q7_to_q31"),
    "conv_q7": ("q7", "q7", 63, "arm_conv_q7(x, 57, x + 57, 7, y);", "arm_conv_q7"),
    "sin_f32": (
        *("f32", "f32", 64, "for (int i = 0; i < 64; i++) y[i] = arm_sin_f32(x[i]);"),
        "{arm_sin_f32,arm_common_tables}",
    ),
    "fir_q15": (
        *("q15", "q15", 33),
        FIR.format("q15", "q15_t", "{900, -2000, 7000, 12000, 7000, -2000, 900, 5}")
        + "if (!s.pState) arm_fir_init_q15(&s, 8, taps, state, 33); arm_fir_q15(&s, x, y, 33);",
        "arm_fir_{q15,init_q15}",
    ),
    "biquad_f32": (
        *("f32", "f32", 64),
        "static float state[4]; static const float taps[5] = {0.2f, 0.4f, 0.2f, 0.5f, -0.3f};"
        "arm_biquad_casd_df1_inst_f32 s = {1, state, taps};"
        "arm_biquad_cascade_df1_f32(&s, x, y, 64);",
        "arm_biquad_cascade_df1_f32",
    ),
    "matrix_q15": (
        *("q15", "q15", 25),
        "arm_matrix_instance_q15 a = {5, 5, (q15_t *)x}, b = {5, 5, (q15_t *)x + 26},"
        "c = {5, 5, y}; q15_t scratch[25]; arm_mat_mult_q15(&a, &b, &c, scratch);",
        "arm_mat_mult_q15",
    ),
    "fft_f32": (
        *("f32", "f32", 64, "memcpy(y, x, 256); arm_cfft_f32(&arm_cfft_sR_f32_len32, y, 0, 1);"),
        "arm_{cfft_f32,cfft_radix8_f32,bitreversal2,common_tables,const_structs}",
    ),
    "fft_q15": (
        *("q15", "q15", 64, "memcpy(y, x, 128); arm_cfft_q15(&arm_cfft_sR_q15_len32, y, 0, 1);"),
        "arm_{cfft_q15,cfft_radix4_q15,bitreversal,bitreversal2,common_tables,const_structs}",
    ),
}


def source(x, y, call):
    x, y = ("float" if each == "f32" else f"{each}_t" for each in (x, y))
    includes = '#include "arm_math.h"\n#include "arm_const_structs.h"'
    return f"{includes}\nvoid kernel(const {x} *x, {y} *y) {{ {call} }}"


def test_no_kernel_of_cmsis_dsp_is_called_faulty(tmp_path):
    (tmp_path / "wanted.txt").write_text(PACKAGE)
    download = ["download", "--no-deps", "--no-binary=cmsisdsp", "--requirement=wanted.txt"]
    subprocess.run([sys.executable, "-m", "pip", *download], cwd=tmp_path, check=True)
    shutil.unpack_archive(next(tmp_path.glob("cmsisdsp-*.tar.gz")), tmp_path)
    next(tmp_path.glob("cmsisdsp-*/")).rename(tmp_path / "dsp")
    models = [
        c_model(
            f"{name}.c",
            [tensor(TYPES[x], 64)],
            [tensor(TYPES[y], size)],
            sources=[f"dsp/Source/*/{files}.c"],
            waive=[],
            include_dirs=["dsp/Include", "dsp/PrivateInclude"],
            # The first stands in for CMSIS-Core, which the package lacks.
            defines=["__GNUC_PYTHON__", "ARM_MATH_LOOPUNROLL"],
            **({"ranges": {"0": [-(2**31), 2**31 - 1]}} if x == "q31" else {}),
        )
        for name, (x, y, size, _, files) in KERNELS.items()
    ]
    files = {f"{name}.c": source(x, y, call) for name, (x, y, _, call, _) in KERNELS.items()}
    run = crossproof(write_project(tmp_path, {"models": models}, files), "test")
    assert run.status == 0, run.text
    assert len(run.results) == len(KERNELS) * 9
    for result in run.results:
        assert result["checks"] == ["outputs", "calls", "memory", "undefined"], result
        assert result["warnings"] == [], result
