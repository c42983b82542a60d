"""A kernel that the board would refuse fails by name, and one just inside a limit passes."""

import pytest

from tests.frontends.opencl.kernels import DEVICE, FOUR, kernel, npy, place, run
from tests.support import tensor

pytestmark = pytest.mark.slow
TWO = "y[i] = 2;"
FIRST_FOUR = "if (i < 4 && get_global_id(1) == 0) y[i] = 2;"


def enabling(extension, behaviour="enable"):
    return kernel(TWO, before=f"#pragma OPENCL EXTENSION {extension} : {behaviour}")


def local(declared, passed):
    body = f"local char own[{declared}]; own[i] = 1; more[i] = 1; y[i] = own[i] + more[i];"
    return kernel(body, ", local char *more"), {"options": {"local_memory": {"more": passed}}}


def group(*size):
    return kernel(FIRST_FOUR), {"options": {"global_size": list(size), "local_size": list(size)}}


def extra_inputs(space, *sizes):
    parameters = "".join(f", {space} const char *c{n}" for n in range(len(sizes)))
    extras = [tensor("int8", size) | {"name": f"c{n}"} for n, size in enumerate(sizes)]
    return kernel(TWO, parameters), {"signature": {"inputs": [FOUR, *extras], "outputs": [FOUR]}}


REFUSED = {
    "double": (kernel("double d = x[i]; y[i] = d + 1;"), "cl_khr_fp64"),
    "double_builtin": (kernel("y[i] = convert_double(x[i]) + 1;"), "cl_khr_fp64"),
    "half": (kernel("half h = x[i]; y[i] = h + 1;"), "cl_khr_fp16"),
    "known_extension": (enabling("cl_khr_int64_base_atomics"), "cl_khr_int64_base_atomics"),
    "vendor_extension": (enabling("cl_arm_printf"), "enables cl_arm_printf"),
    "hushed_extension": ((enabling("cl_khr_fp64"), {"flags": "-w"}), "enables cl_khr_fp64"),
    "long_atomic": (kernel("atom_inc((global long *)y);"), "cl_khr_int64_base_atomics"),
    "newer_c": ((kernel(TWO), {"flags": "-cl-std=CL2.0"}), "OpenCL C 2.0"),
    "local": (local(16384, 16385), "32769 bytes, and the device allows 32768 (CL_DEVICE_LOCAL_MEM"),
    "group": (group(64, 17), "1088 work items, and the device allows 1024"),
    "required_group": (
        (
            kernel(TWO, before="__attribute__((reqd_work_group_size(2048, 1, 1)))"),
            {"options": {"global_size": 2048}},
        ),
        "CL_DEVICE_MAX_WORK_GROUP_SIZE",
    ),
    "constant_buffer": (extra_inputs("constant", 65537), "constant buffer `c0`"),
    "constant_table": (
        kernel("y[i] = table[i];", before="constant float table[16385] = {2, 2, 2, 2};"),
        "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE",
    ),
    "constant_count": (extra_inputs("constant", *[1] * 10), "CL_DEVICE_MAX_CONSTANT_ARGS"),
    "address_range": (
        (kernel(TWO), {"options": {"global_size": 1 << 32}}),
        "CL_DEVICE_ADDRESS_BITS",
    ),
}
ACCEPTED = {
    "all_local": local(16384, "16 KiB"),
    "whole_group": group(32, 32),
    "all_constant": extra_inputs("constant", 65536, *[1] * 8),
    "own_extension": enabling("cl_khr_local_int32_base_atomics"),
    "disabled_extension": enabling("cl_khr_fp64", "disable"),
    "guarded_double": kernel("#ifdef cl_khr_fp64\ny[i] = (double)3;\n#else\ny[i] = 2.0;\n#endif"),
    "stored_half": kernel(
        "ushort h; vstore_half(2, 0, (half *)&h); y[i] = vload_half(0, (half *)&h);"
    ),
    "narrow_size_t": kernel(
        "size_t all = -1; y[i] = all == UINT_MAX ? sizeof(get_local_id(0)) / 2 : 0;"
    ),
}


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    cases = {name: case for name, (case, _) in REFUSED.items()} | ACCEPTED
    return run(tmp_path_factory.mktemp("limits"), cases, [DEVICE])


@pytest.mark.parametrize("name", REFUSED)
def test_is_refused_by_name(tested, name):
    result = tested.one(name=name)
    assert result["status"] == "build-error", result["message"]
    assert REFUSED[name][1] in result["message"]


@pytest.mark.parametrize("name", ACCEPTED)
def test_passes_as_a_stand_in(tested, name):
    result = tested.one(name=name)
    assert result["status"] == "pass", result["message"]
    assert result["stand_in_for"] == ["device"]
    assert set(result["metrics"].values()) == {None}


def test_a_refusal_has_its_line(tested):
    assert place(tested.one(name="double")) == "double.cl:4"
    assert place(tested.one(name="vendor_extension")) == "vendor_extension.cl:1"


def test_a_projects_own_device(tmp_path):
    limits = {
        "c_versions": "1.2 3.0",
        "extensions": "cl_khr_fp64 __opencl_c_fp64 cl_khr_fp16",
        "address_bits": 64,
        "allocation": 100,
        "global_memory": 200,
        "work_items_y": 2,
        "argument_bytes": 40,
    }
    small = {"extends": DEVICE, "toolchains": {"open": {"emulator": {"parameters": limits}}}}
    eights = {"reference": {"outputs": {"ones": "eights.npy"}}}
    cases = {
        "wide": (kernel("double d = sizeof(size_t); y[i] = d;"), eights),
        "half": kernel(
            "half h = x[i]; y[i] = h + h;", before="#pragma OPENCL EXTENSION cl_khr_fp16 : enable"
        ),
        "newest": (kernel("y[get_global_linear_id()] = 2;"), {"flags": "-cl-std=CL3.0"}),
        "MAX_MEM_ALLOC_SIZE": extra_inputs("global", 101),
        "GLOBAL_MEM_SIZE": extra_inputs("global", 100, 100),
        "MAX_WORK_ITEM_SIZES": group(4, 3),
        "MAX_PARAMETER_SIZE": extra_inputs("global", 1, 1, 1, 1),
    }
    files = {"eights.npy": npy([8] * 4)}
    tested = run(tmp_path, cases, ["small"], files, define={"targets": {"small": small}})
    assert tested.statuses(name="wide") == tested.statuses(name="newest") == {"pass"}
    half = tested.one(name="half")
    assert half["status"] == "error"
    assert "Oclgrind cannot simulate" in half["message"]
    for name in filter(str.isupper, cases):
        assert f"(CL_DEVICE_{name})" in tested.one(name=name, status="build-error")["message"]
