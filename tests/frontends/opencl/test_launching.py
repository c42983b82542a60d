"""How a config's values reach a kernel, and what is said when they do not fit it."""

import pytest

from tests.frontends.opencl.kernels import CPU, DEVICE, FOUR, kernel, npy, run
from tests.support import tensor

pytestmark = pytest.mark.slow
TWO = "y[i] = 2;"


def with_scalars(body, parameters, before="", **scalars):
    return kernel(body, parameters, before), {"options": {"scalars": scalars}}


WORKING = {
    "scalars": with_scalars(
        "y[i] = 2 * (a == -128 && b == ULONG_MAX && c == 0.1f && d.z == 3 && e == 7);",
        ", char a, ulong b, float c, int3 d, real e",
        "typedef float real;",
        a=-128,
        b=(1 << 64) - 1,
        c=0.1,
        d=[1, 2, 3],
        e={"type": "float", "value": 7},
    ),
    "by_name": (
        "kernel void k(global float *y, float gain, constant float *x) {"
        " y[get_global_id(0)] = *x + gain; }",
        {
            "signature": {
                "inputs": [FOUR | {"name": "x"}, tensor("float32") | {"name": "gain"}],
                "outputs": [FOUR],
            }
        },
    ),
    "in_place": (
        "kernel void k(global float *v) { v[get_global_id(0)] += 1; }",
        {"options": {"in_place": {"0": "0"}}},
    ),
    "zeroed": (kernel("y[i] += 2;"), {"options": {"zeroed": "0"}}),
    "offset": (kernel("y[i - 8] = 2;"), {"options": {"global_offset": 8}}),
    # `size` and `text` are names in the engine's own C, which these must not reach.
    "defines": (
        kernel("y[i] = size + text;", before="kernel void other(void) {}"),
        {"defines": {"size": "(3 - 2)"}, "flags": "-Dtext=1 -cl-mad-enable", "function": "k"},
    ),
}
WRONG = {
    "no_scalar": (kernel(TWO, ", int n"), "scalars: {n: VALUE}"),
    "no_local": (kernel(TWO, ", local int *t"), "local_memory: {t: BYTES}"),
    "no_tensor": (kernel(TWO, ", global int *z"), "nothing fills `z`"),
    "stray": (with_scalars(TWO, "", n=1), "no parameter takes the scalar `n`"),
    "too_big": (with_scalars(TWO, ", uchar n", n=256), "`uchar n` cannot hold 256"),
    "fraction": (with_scalars(TWO, ", int n", n=0.5), "`int n` cannot hold 0.5"),
    "negative": (with_scalars(TWO, ", uint n", n=-1), "`uint n` cannot hold -1"),
    "typedef": (with_scalars(TWO, ", T n", "typedef int T;", n=1), "{type: float, value: VALUE}"),
    "dtype": ("kernel void k(global int *x, global float *y) {}", "`int* x`"),
    "several": (kernel(TWO, before="kernel void other(void) {}"), "Choose one with `function`"),
    "uneven": ((kernel(TWO), {"options": {"local_size": 3}}), "does not divide"),
    "typo": ((kernel(TWO), {"options": {"globl_size": 4}}), "Did you mean 'global_size'"),
    "ranks": ((kernel(TWO), {"options": {"local_size": [2, 2]}}), "number of dimensions"),
    "unknown_output": ((kernel(TWO), {"options": {"zeroed": "z"}}), "no tensor 'z'"),
    "clang_flag": ((kernel(TWO), {"flags": "-cl-ext=+all"}), "not one of OpenCL's build options"),
    "absolute": (kernel(TWO, before='#include "/etc/hostname"'), "a bundle cannot carry"),
    "binary": ("\0", "not OpenCL C text"),
}
UNRUNNABLE = {
    "image": (kernel(TWO, ", read_only image2d_t picture"), "no images"),
    "undefined": (kernel("y[i] = absent(1);", before="float absent(float);"), "function: absent"),
    "misnamed": ((kernel(TWO), {"function": "q"}), "no kernel called q. It has: k"),
}
BUILT_INS = """
typedef struct { char tag; float3 v; } pair;
float total(pair p) { return p.v.x + p.v.y + p.v.z + p.tag; }
inline float twice(float v) { return 2 * v; }
kernel void k(global const float *x, global float *y) {
    local float tile[16];
    event_t copied = async_work_group_copy(tile, x, 16, 0);
    wait_group_events(1, &copied);
    int i = get_global_id(0), exponent;
    float4 v = vload4(i, tile), whole;
    float cosine, table[4] = {1, 2, 3, 4};
    pair p = {1, v.xyz};
    float4 sum = fract(v, &whole) + select(v, -v, v > 0) + shuffle(v, (uint4)(3, 2, 1, 0));
    sum += sincos(v.x, &cosine) + frexp(v.y, &exponent) + dot(v, v) + length(v.xyz) + total(p);
    sum.xyz += cross(v.xyz, v.zyx) + normalize(v.xyz) + vload3(i, x);
    sum += whole + cosine + exponent + table[i] + exp(v) + clamp(v, -0.5f, 0.5f) + twice(v.w);
    sum += convert_float4(convert_uchar4_sat_rte(v * 100)) + mad24(i, 3, 1) + fma(v, v, v);
    vstore4(sum, i, y);
}
"""


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    cases = WORKING | {name: case for name, (case, _) in (WRONG | UNRUNNABLE).items()}
    return run(tmp_path_factory.mktemp("launching"), cases, [DEVICE])


@pytest.mark.parametrize("name", WORKING)
def test_passes(tested, name):
    result = tested.one(name=name)
    assert result["status"] == "pass", result["message"]


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_config_is_explained(tested, name):
    result = tested.one(name=name)
    assert (result["status"], result["cause"]) == ("error", "input"), result["message"]
    assert WRONG[name][1] in result["message"]
    assert tested.status == 2


@pytest.mark.parametrize("name", UNRUNNABLE)
def test_what_cannot_run_is_named(tested, name):
    result = tested.one(name=name)
    assert result["status"] in ("error", "build-error")
    assert UNRUNNABLE[name][1] in result["message"]


def test_the_two_devices_agree(tmp_path):
    sixteen = tensor("float32", 16)
    settings = {
        "signature": {"inputs": [sixteen], "outputs": [sixteen]},
        "options": {"global_size": 4, "local_size": 4},
        "inputs": "random",
        "reference": None,
    }
    # Fused, this gives 2^-24. Rounded twice, as the host's C references are, it gives zero.
    unfused = kernel("float a = x[i] + 0x1p-12f; y[i] = a * a - (1 + 0x1p-11f) == 0 ? 2 : 0;")
    cases = {"built_ins": (BUILT_INS, settings), "unfused": unfused, "scalars": WORKING["scalars"]}
    tested = run(tmp_path, cases, [CPU, DEVICE])
    result = tested.one(name="built_ins", target=DEVICE)
    assert result["status"] == "pass", result["message"]
    assert CPU in result["reference"]
    assert tested.statuses(name="built_ins", target=CPU) == {"skip"}
    assert tested.statuses(name="unfused") == tested.statuses(name="scalars") == {"pass"}


def test_an_edited_or_a_new_header_is_noticed(tmp_path):
    cases = {"k": (kernel("y[i] = N;", before='#include "n.h"'), {"include_dirs": "far"})}
    assert run(tmp_path, cases, [DEVICE], {"far/n.h": "#define N 2"}).status == 0
    assert run(tmp_path, cases, [DEVICE], {"far/n.h": "#define N 3"}).statuses() == {"mismatch"}
    files = {"n.h": "#define N 4", "twos.npy": npy([4] * 4)}
    assert run(tmp_path, cases, [DEVICE], files).status == 0
