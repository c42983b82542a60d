"""Every fault ends in one report, with the right cause and a way to the line."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from crossproof import records
from tests.support import CORES, install

SOURCE = (Path(__file__).parent / "programs" / "faults.c").read_text().splitlines()

# The cause, and the field that leads to the scenario's line.
FAULTS = {
    "unaligned_read": ("unaligned-access", "pc"),
    "unaligned_write": ("unaligned-access", "pc"),
    "unaligned_pair": ("unaligned-access", "pc"),
    "null_read": ("bad-address", "pc"),
    "null_write": ("bad-address", "pc"),
    "null_byte_write": ("bad-address", "pc"),
    "null_call": ("bad-address", "caller"),
    "wild_read": ("bad-address", "pc"),
    "wild_write": ("bad-address", "pc"),
    "wild_call": ("bad-address", "caller"),
    "call_into_empty_flash": ("bad-address", "caller"),
    "wild_memset": ("bad-address", "caller"),
    "constant_write": ("bad-address", "pc"),
    "division": ("divide-by-zero", "pc"),
    "modulo": ("divide-by-zero", "pc"),
    "long_division": ("divide-by-zero", "pc"),
    "trap": ("illegal-instruction", "pc"),
    "undefined_instruction": ("illegal-instruction", "pc"),
    "breakpoint": ("illegal-instruction", "pc"),
    "aborts": ("abort", "pc"),
    "assertion": ("abort", "pc"),
    "double_free": ("abort", "pc"),
    "unchecked_malloc": ("out-of-heap", "pc"),
    "recursion": ("stack-overflow", "pc"),
    "huge_frame": ("stack-overflow", "pc"),
}
ALLOWED = {
    "thumbv6m": ["null_read"],
    "thumbv7em": ["unaligned_read", "unaligned_write"],
    "cortex-m55": ["unaligned_read", "unaligned_write"],
    "riscv32": [name for name in FAULTS if FAULTS[name][0] == "divide-by-zero"],
}
NOT_A_FAULT = [(target, name) for target, names in ALLOWED.items() for name in names]
PLACE_UNKNOWN = {("thumbv6m", "null_write"), ("thumbv6m", "constant_write")}
ON_HOST = ["null_read", "wild_write", "aborts", "assertion", "recursion", "huge_frame"]
COMPILERS = dict.fromkeys(["thumbv6m", "thumbv7em", "cortex-m55"], "arm-gcc") | {
    "hifi4": "xtensa-gcc",
    "vision": "xtensa-gcc",
    "riscv32": "riscv-gcc",
}


@pytest.fixture(scope="module")
def faults(run_scenarios):
    return run_scenarios("faults.c")


def line_of(name):
    return next(n for n, text in enumerate(SOURCE, 1) if text.startswith(f"SCENARIO({name})"))


def report_in(console):
    (line,) = re.findall(r"^crossproof-fault: (.*)$", console, re.MULTILINE)
    return dict(field.split("=") for field in line.split())


def place(recipe, image, report, field):
    tools = install(recipe)
    address = int(report[field], 16) - (field == "caller")
    command = [tools.paths["addr2line"], "--inlines", "-e", image, hex(address)]
    found = subprocess.run(command, env=tools.env, capture_output=True, text=True, check=True)
    return Path(found.stdout.splitlines()[-1].split(" (")[0]).name


@pytest.mark.parametrize(
    ("target", "name"),
    [(target, name) for target in CORES for name in FAULTS if (target, name) not in NOT_A_FAULT],
)
def test_a_fault_gives_its_cause_and_line(faults, target, name):
    cause, field = FAULTS[name]
    assert faults.result(target, name)["status"] == "fault"
    report = report_in(faults.log(target, name))
    assert report["cause"] == cause
    if (target, name) in PLACE_UNKNOWN:
        assert "the place is not known" in faults.log(target, name)
    else:
        found = place(COMPILERS[target], faults.image(target), report, field)
        assert found == f"faults.c:{line_of(name)}"


@pytest.mark.parametrize(("target", "name"), NOT_A_FAULT)
def test_what_a_core_allows_runs_to_its_end(faults, target, name):
    assert faults.result(target, name)["status"] in ("pass", "mismatch")


@pytest.mark.parametrize("name", ON_HOST)
def test_the_host_reports_alike(faults, tmp_path, name):
    (tmp_path / "in").write_bytes(records.encode([np.array([line_of(name)], np.int32)]))
    image = faults.image("host+strict")
    done = subprocess.run(
        [image, "--inputs", tmp_path / "in"],
        env={"RUN_ON_HOST": "1"},
        capture_output=True,
        text=True,
    )
    report = report_in(done.stderr)
    assert (done.returncode, report["cause"]) == (70, FAULTS[name][0])
    # The line alone, because Debian 12's addr2line takes an included file for the main one.
    assert place("host-gcc", image, report, "pc").endswith(f":{line_of(name)}")


@pytest.mark.parametrize("target", CORES)
def test_a_report_has_the_details(faults, target):
    assert report_in(faults.log(target, "wild_write"))["address"] == "0x71234560"
    assert "layer" not in report_in(faults.log(target, "aborts"))
    assert report_in(faults.log(target, "in_a_layer"))["layer"] == "0x2a"
    assert "an open line\ncrossproof-fault:" in faults.log(target, "in_a_layer")
    assert "crossproof: assertion failed: one == 2" in faults.log(target, "assertion")
    assert f"crossproof: out of heap: {2**29 - 1} bytes" in faults.log(target, "unchecked_malloc")
    assert int(report_in(faults.log(target, "unchecked_malloc"))["address"], 16) == 2**29 - 1


@pytest.mark.parametrize("target", CORES)
def test_the_report_survives_the_loss_of_all_static_data(faults, target):
    assert report_in(faults.log(target, "overwrites_all_memory"))["cause"] == "bad-address"
