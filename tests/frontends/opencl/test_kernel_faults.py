"""Oclgrind exits with 0 whatever it finds. None of these may pass, though the outputs are right."""

import pytest

from tests.frontends.opencl.kernels import CPU, DEVICE, kernel, place, run

pytestmark = pytest.mark.slow
GROUP = {"options": {"local_size": 4}}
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
    # sincos ends the check for uninitialized values, and must not end the others with it.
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
