"""Oclgrind exits with 0 whatever it finds. None of these may pass, though the outputs are right."""

import pytest

from tests.frontends.opencl.kernels import CPU, DEVICE, kernel, place, run
from tests.support import tensor

pytestmark = pytest.mark.slow
GROUP = {"options": {"local_size": 4}}
PRIME = {"options": {"global_size": 3}}
RACE = kernel("local int shared;\nshared = i;\ny[i] = 2;")
UNINITIALIZED = kernel("local int never[4];\nif (never[i] != 12345) y[i] = 2;")
FAULTS = {
    "write": (kernel("y[i] = 2;\nif (i == 3) y[4] = 0;"), "Invalid write", "write.cl:5"),
    "read": (kernel("y[i] = 2;\nfloat unused = x[i + 1];"), "Invalid read", "read.cl:5"),
    "private": (kernel("y[i] = 2; int a[3];\na[i] = 1;"), "private memory", "private.cl:5"),
    "race": ((RACE, GROUP), "data race at local memory", "race.cl:5"),
    "groups": (kernel("y[i] = 2;\nif (y[0] == 7) y[i] = 3;"), "data race at global", "groups.cl:5"),
    "barrier": (
        (kernel("y[i] = 2;\nif (i) barrier(CLK_LOCAL_MEM_FENCE);"), GROUP),
        "divergence",
        "barrier.cl:5",
    ),
    "uninitialized": (UNINITIALIZED, "ninitialized", "uninitialized.cl:5"),
    "no_local_size": (RACE, "work groups of 2", "no_local_size.cl:5"),
    "prime_size": ((RACE, PRIME), "data race at local memory", "prime_size.cl:5"),
    "prime_groups": (
        (kernel("y[i] = 2; barrier(CLK_GLOBAL_MEM_FENCE);\nif (y[0] == 7) y[i] = 3;"), PRIME),
        "data race at global",
        "prime_groups.cl:5",
    ),
    # Oclgrind's own sincos ends its check for uninitialized values.
    "unset_after_sincos": (
        kernel("float c, never; sincos(x[i], &c);\nif (never != 12345) y[i] = 2;"),
        "ninitialized",
        "unset_after_sincos.cl:5",
    ),
    "within_sincos": (
        kernel("float c[3]; y[i] = 2;\nsincos(x[i], c + i);"),
        "Invalid write",
        "within_sincos.cl:5",
    ),
    "after_sincos": (
        kernel("float c; sincos(x[i], &c); y[i] = 2;\ny[i + 4] = c;"),
        "Invalid write",
        "after_sincos.cl:5",
    ),
    "in_header": (
        kernel("y[i] = 2; peek(x);", before='#include "my headers/peek.h"'),
        "Invalid read",
        "my headers/peek.h:2",
    ),
}
ALLOWED = {
    "allowed_race": (RACE, {"options": {"local_size": 4, "allow": "data-races"}}),
    "allowed_uninitialized": (UNINITIALIZED, {"options": {"allow": "uninitialized"}}),
}
HEADERS = {"my headers/peek.h": "float peek(global const float *x) {\n  return x[9];\n}\n"}


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    cases = {name: case for name, (case, _, _) in FAULTS.items()} | ALLOWED
    return run(tmp_path_factory.mktemp("faults"), cases, [DEVICE], HEADERS)


@pytest.mark.parametrize("name", FAULTS)
def test_is_a_fault_with_its_line(tested, name):
    _, words, where = FAULTS[name]
    result = tested.one(name=name)
    assert result["status"] == "fault", result["message"]
    assert words in result["message"]
    assert place(result) == where
    assert where in result["message"]


@pytest.mark.parametrize("name", ALLOWED)
def test_a_check_can_be_turned_off(tested, name):
    assert tested.statuses(name=name) == {"pass"}


def test_builtins_with_a_second_result_agree_with_another_driver(tmp_path):
    body = """
        float v = 9 * x[i], f; float3 f3; int n; int2 n2; local float shared[16];
        y += 14 * i;
        *y++ = sincos(v, &f); *y++ = f;
        *y++ = modf(v, shared + i); *y++ = shared[i];
        *y++ = fract((float3)(0, 1, v), &f3).z; *y++ = f3.z;
        *y++ = frexp((float2)(1, v), &n2).y; *y++ = n2.y;
        *y++ = remquo(v, -0.75f, &n); *y++ = n % 8;
        *y++ = lgamma_r(x[i] / 128 - 1.5f, &n); *y++ = n;
        *y++ = lgamma_r(-0.5f, &n); *y++ = n;
    """
    settings = {
        "signature": {"inputs": [tensor("float32", 16)], "outputs": [tensor("float32", 16, 14)]},
        "options": {"global_size": 16, "local_size": 16},
        "ranges": {"0": [-9, 9]},
        "reference": None,
    }
    tested = run(tmp_path, {"all": (kernel(body), settings)}, [DEVICE], inputs=["random", "edges"])
    assert tested.statuses() == {"pass"}, tested.text


def test_an_index_that_only_edges_put_out_of_bounds_is_a_fault(tmp_path):
    source = kernel("y[i] = x[i];\nif (x[i] > 99) y[4] = 0;")
    tested = run(tmp_path, {"far": (source, {"reference": None})}, [CPU, DEVICE], inputs=["edges"])
    assert tested.statuses() == {"fault"}, tested.text


def test_a_kernel_that_breaks_its_reference_still_says_why(tmp_path):
    own = {"reference": None}
    cases = {
        "atomic": (kernel("int count = 0;\natomic_inc(&count);"), own),
        "header": (kernel("", before="#include <bad.h>"), own | {"include_dirs": "include"}),
        "overrun": (kernel("y[i + 1] = y[0] = 2;"), own),
        "wild": (kernel("y[i * 0x1fffffff] = 2;"), own),
        "unwritten": (kernel("if (i) y[i] = 2;"), own),
    }
    tested = run(tmp_path, cases, [CPU, DEVICE], {"include/bad.h": "\n\nconstant int a = b;\n"})
    for result in tested.select(name="atomic"):
        assert (result["status"], place(result)) == ("build-error", "atomic.cl:5")
        assert "The build log of" in result["message"]
        assert "atomic.cl:5:1" in result["message"]
        assert "private memory" in result["message"]
    for result in tested.select(name="header"):
        assert (result["status"], place(result)) == ("build-error", "include/bad.h:3")
    assert tested.statuses(name="overrun") == tested.statuses(name="wild") == {"fault"}
    assert "past the end of `y`" in tested.one(name="overrun", target=CPU)["message"]
    assert tested.statuses(name="unwritten") == {"mismatch"}
    assert "was never written" in tested.one(name="unwritten", target=DEVICE)["message"]
