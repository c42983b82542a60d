"""`crossproof target import-clinfo`."""

import re
import subprocess

import pytest
import yaml

from crossproof.base.errors import UsageError
from crossproof.config.catalog import Catalog
from crossproof.frontends.opencl.importer import import_device
from tests.frontends.opencl.kernels import DEVICE, kernel, run
from tests.support import SHARED, crossproof, install, needs_shared

BOARD = """\
  Device Name                                     Tiny(TM) GPU
  Device OpenCL C Version                         OpenCL C 1.1
  Max work item sizes                             256x128x64
  Max work group size (AMD)                       1024
  Max work group size                             256
  Half-precision Floating-point support           (n/a)
  Double-precision Floating-point support         (core)
  Address bits                                    32, Little-Endian
  Global memory size                              8388608 (8MiB)
  Max memory allocation                           2097152 (2MiB)
  Local memory size per CU (AMD)                  65536 (64KiB)
  Local memory size                               4096 (4KiB)
  Max number of constant args                     4
  Max constant buffer size                        1024
  Max size of kernel argument                     256
  Device Extensions                               cl_khr_icd cl_khr_byte_addressable_store
"""
LIMITS = {
    "c_versions": "1.0 1.1",
    "extensions": "cl_khr_byte_addressable_store cl_khr_fp64 cl_khr_icd",
    "address_bits": 32,
    "work_group_size": 256,
    "work_items_x": 256,
    "work_items_y": 128,
    "work_items_z": 64,
    "local_memory": 4096,
    "constant_buffer": 1024,
    "constant_arguments": 4,
    "allocation": 2097152,
    "global_memory": 8388608,
    "argument_bytes": 256,
}
PASTED = {
    "as_printed": BOARD.encode(),
    "windows": BOARD.replace("\n", "\r\n").encode("utf-16"),
    "quoted": re.sub("(?m)^", "> > ", BOARD).encode(),
    "time_stamped": re.sub("(?m)^", "[12:00:01] ", BOARD).encode(),
    "web_page": re.sub(" +", "\N{NO-BREAK SPACE}", BOARD).replace("\n", "\n\n").encode(),
    "coloured": BOARD.replace("256", "\x1b[1m256\x1b[0m").encode(),
    "wrapped": BOARD.replace("cl_khr_icd ", "cl_khr_icd\n").encode(),
    "in_a_session": b"$ clinfo\n\xff warning\n" + BOARD.encode() + b"$ grep cl_khr_fp16 log\n",
    "twice": (BOARD * 2).encode(),
}


@pytest.mark.parametrize("form", PASTED)
def test_reads_it_however_it_was_pasted(form):
    assert import_device(PASTED[form], "board.txt").parameters == LIMITS


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Number of platforms  0\n", "describes no OpenCL device"),
        (BOARD.partition("  Max number")[0], "'Device Extensions' of Tiny(TM) GPU is missing"),
        (BOARD.replace("4096 (4KiB)", "<error -30>"), "'Local memory size' of"),
        (BOARD.replace("4096 (4KiB)", "4KiB"), "reads '4KiB'"),
        (BOARD.replace("Little", "Big"), "big-endian"),
        (BOARD + BOARD.replace("Tiny", "Other"), "1: Other(TM) GPU"),
    ],
)
def test_guesses_nothing(text, problem):
    with pytest.raises(UsageError, match=re.escape(problem)):
        import_device(text.encode(), "board.txt")


@pytest.mark.parametrize("wanted", ["1", "other"])
def test_chooses_among_devices(wanted):
    text = BOARD + BOARD.replace("Tiny", "Other").replace("4096", "8192")
    assert import_device(text.encode(), "", wanted).parameters["local_memory"] == 8192


@needs_shared
def test_the_shipped_target_is_what_the_boards_text_gives(tmp_path):
    text = SHARED / "cases" / "vivante-gc7000.clinfo.txt"
    printed = crossproof(tmp_path, "target", "import-clinfo", text, "--out", "-").stdout
    imported = yaml.load(printed, yaml.BaseLoader)["toolchains"]["open"]["emulator"]
    shipped = Catalog().targets[DEVICE].toolchains["open"].emulator
    assert imported == shipped.model_dump(exclude_defaults=True)


def test_reads_both_forms_that_todays_clinfo_prints(tmp_path):
    clinfo, pocl = install("clinfo"), install("pocl")
    # Not by its wrapper, whose library path would hide PoCL's.
    program = clinfo.root / "prefix" / "usr" / "bin" / "clinfo"
    env = {**pocl.env, "POCL_MAX_WORK_GROUP_SIZE": "512", "POCL_MEMORY_LIMIT": "1"}
    plain, raw = (
        import_device(subprocess.check_output([program, *flags], env=env, cwd=tmp_path), "")
        for flags in ([], ["--raw"])
    )
    assert plain == raw
    assert plain.parameters["work_group_size"] == 512
    assert plain.parameters["global_memory"] == 1 << 30
    assert plain.parameters["c_versions"] == "1.0 1.1 1.2 3.0"
    assert {"cl_khr_fp64", "__opencl_c_int64"} <= set(plain.parameters["extensions"].split())


@pytest.mark.slow
def test_what_it_writes_and_advises_is_a_working_target(tmp_path):
    (tmp_path / "board.txt").write_text(BOARD)
    command = ("target", "import-clinfo", "board.txt")
    advice = yaml.safe_load(crossproof(tmp_path, *command).stdout.partition("\n")[2])
    cases = {
        "fits": kernel("y[i] = (double)2;", before="#pragma OPENCL EXTENSION cl_khr_fp64 : enable"),
        "does_not": kernel("local int big[1025]; big[i] = 2; y[i] = big[i];"),
    }
    tested = run(tmp_path, cases, **advice)
    assert tested.statuses(name="fits", target="tiny-gpu", stand_in=True) == {"pass"}
    assert "allows 4096" in tested.one(name="does_not")["message"]

    written = tmp_path / "targets" / "tiny-gpu" / "target.yaml"
    written.write_text("# edited")
    assert crossproof(tmp_path, *command).status == 2
    assert written.read_text() == "# edited"
    assert crossproof(tmp_path, *command, "--force").status == 0
    assert "local_memory: 4096" in written.read_text()
