"""Past each limit in docs/reference/limits.md, the refusal names it and takes little memory."""

import gzip
import hashlib
import io
import os
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pytest

from crossproof.formats.bundle import archive
from tests.pipeline.mishaps import CONFIG, FILES, with_emulators
from tests.support import REPOSITORY, Run, c_model, tensor, write_project

pytestmark = pytest.mark.slow

GIB = 1 << 30
PAGE = (REPOSITORY / "docs/reference/limits.md").read_text()
# Python and the libraries take about 60 MiB. Each file below would take over 250 if it were read.
MOST_KIB = 160 << 10
# getrusage would count the memory of pytest, from before the exec.
MEASURED = """
import pathlib, re, sys, crossproof
{setup}
status = crossproof.main(sys.argv[1:])
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
pathlib.Path("peak").write_text(peak)
sys.exit(status)
"""


def in_little_memory(folder, *arguments, setup="", env=None):
    command = [sys.executable, "-c", MEASURED.format(setup=setup), *arguments]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    assert int((folder / "peak").read_text()) < MOST_KIB
    return Run(done.returncode, done.stdout, done.stderr, folder / "build/crossproof")


def assert_refused(run, limit, status=2):
    assert (run.status, limit in run.text, limit in PAGE) == (status, True, True), run.text[-2000:]


def sparse(path, size, start=b""):
    path.write_bytes(start)
    os.truncate(path, size)


def laughs():
    levels = (f"x-{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
    return "x-0: &a0 ha\n" + "".join(levels)


def diamonds():
    levels = {f"t{n}": {"extends": [f"t{n + 1}"] * 9} for n in range(12)}
    return {"targets": "t0", "define": {"targets": levels | {"t12": {"extends": "hifi4"}}}}


def standalone(**rules):
    return {"models": {"path": "right.c", "standalone": rules}}


@pytest.mark.parametrize(
    ("config", "limit"),
    [
        pytest.param(lambda: "models: " + "[" * 2_000_000, "32 deep", id="nesting"),
        pytest.param(lambda: f"models: [{'a,' * 2_000_000}]", "500,000 values", id="values"),
        pytest.param(laughs, "500,000 values", id="aliases"),
        pytest.param(
            lambda: f"x-: &a {'a' * 1_000_000}\nmodels: [{'*a,' * 400_000}]",
            "500,000 values",
            id="aliased-text",
        ),
        pytest.param(diamonds, "64 definitions", id="extends"),
        pytest.param(lambda: {"timeout": "1e30"}, "1,000,000 seconds", id="timeout"),
        pytest.param(
            lambda: {"models": c_model("right.c", [tensor("int8", GIB + 1)])}, "1 GiB", id="tensor"
        ),
        pytest.param(
            lambda: {"models": c_model("right.c", [tensor("int8", *[1] * 9)])}, "8 items", id="rank"
        ),
        pytest.param(lambda: standalone(forbid=["x"] * 65), "64 items", id="patterns"),
        pytest.param(lambda: standalone(forbid="x" * 1001), "1,000 characters", id="pattern"),
    ],
)
def test_a_config(tmp_path, config, limit):
    assert_refused(in_little_memory(write_project(tmp_path, config(), FILES), "test"), limit)


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (["test", "--config", "huge"], "4 MiB"),
        (["report", "huge"], "2 GiB"),
        (["target", "import-clinfo", "huge"], "8 MiB"),
    ],
)
def test_a_huge_file_in_place_of_a_text(tmp_path, arguments, limit):
    sparse(tmp_path / "huge", 3 * GIB)
    assert_refused(in_little_memory(tmp_path, *arguments), limit)


def test_millions_of_cases(tmp_path):
    files = {f"{n}{suffix}": "" for n in range(1000) for suffix in (".onnx", ".npy")}
    write_project(tmp_path, {"models": "*.onnx", "inputs": "*.npy"}, files)
    assert_refused(in_little_memory(tmp_path, "test"), "200,000 cases")


def test_a_stored_tensor_is_judged_by_its_header(tmp_path):
    header = io.BytesIO()
    layout = {"descr": "<i4", "fortran_order": False, "shape": (GIB // 8,)}
    np.lib.format.write_array_header_1_0(header, layout)
    sparse(tmp_path / "plain.npy", header.tell() + GIB // 2, header.getvalue())
    with zipfile.ZipFile(
        tmp_path / "packed.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as npz:
        npz.write(tmp_path / "plain.npy", "x.npy")
    table = b'{"x": {"dtype": "I32", "shape": [%d], "data_offsets": [0, %d]}}' % (GIB // 4, GIB)
    start = len(table).to_bytes(8, "little") + table
    sparse(tmp_path / "mapped.safetensors", len(start) + GIB, start)
    write_project(tmp_path, CONFIG, FILES)
    inputs = "plain.npy,packed.npz,mapped.safetensors"
    run = in_little_memory(tmp_path, "test", "right.c", "--inputs", inputs)
    assert ["elements for 1." in each["message"] for each in run.results] == [True] * 3, run.text


def test_what_a_runner_gives_back(tmp_path):
    config = with_emulators(
        prints=["yes"],
        writes=["truncate", "--size=1G", "outputs.bin"],
        # It waits for the limit, which is set just after it starts.
        fills=["sh", "-c", "while [ $(ulimit -f) = unlimited ]; do :; done; truncate -s 3G a"],
    )
    run = in_little_memory(write_project(tmp_path, config, FILES), "test", "right.c")
    assert run.statuses() == {"error"}
    for target, limit in [
        ("prints", "1,048,576 bytes"),
        ("writes", "64 MiB more than its outputs"),
    ]:
        assert limit in run.one(target=target)["message"] and limit in PAGE
    assert "File size limit exceeded" in run.one(target="fills")["message"]


def test_what_a_standalone_program_prints(tmp_path):
    runner = {"suffixes": ".c", "standalone": {"test_pattern": "ok", "min_tests": 1}}
    config = {"targets": "host", "models": "main.c", "define": {"runners": {"mine": runner}}}
    source = '#include <stdio.h>\nint main(void) { for (;;) puts("ok"); }'
    run = in_little_memory(write_project(tmp_path, config, {"main.c": source}), "test")
    assert_refused(run, "4,194,304 bytes", status=1)


def header(name, size=0, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def write_tar(path, start, zeros=GIB // 2):
    """A gzip file may be many streams, so half a gigabyte is quick to make."""
    path.write_bytes(gzip.compress(start) + gzip.compress(bytes(1 << 20)) * (zeros >> 20))


@pytest.mark.parametrize(
    ("start", "limit"),
    [
        (header(f"files/{'0' * 64}", 17 * GIB), "16 GiB"),
        (header("manifest.json", GIB // 2), "256 MiB"),
        (header("name", GIB // 2, tarfile.GNUTYPE_LONGNAME), "1 MiB"),
    ],
    ids=["size", "manifest", "header"],
)
def test_a_bundle(tmp_path, start, limit):
    write_tar(tmp_path / "big.tar.gz", start)
    run = in_little_memory(tmp_path, "replay", "big.tar.gz")
    assert_refused(run, limit)
    assert sum(path.stat().st_size for path in run.out.rglob("*")) < 1 << 20


def test_a_bundles_members(tmp_path):
    """At a lower limit, since a million files take minutes to write."""
    contents = (b"%512d" % number for number in range(2000))
    members = (header(f"files/{hashlib.sha256(c).hexdigest()}", 512) + c for c in contents)
    write_tar(tmp_path / "many.tar.gz", b"".join(members))
    setup = "from crossproof.formats.bundle import archive; archive.MAX_MEMBERS = 100"
    run = in_little_memory(tmp_path, "replay", "many.tar.gz", setup=setup)
    assert (run.status, "100 files" in run.stderr) == (2, True), run.text
    assert len(list(run.out.rglob("?" * 64))) <= 100
    assert f"{archive.MAX_MEMBERS:,} files" in PAGE


def test_a_bundle_of_one_folder_over_and_over(tmp_path):
    folders = gzip.compress(header("files", kind=tarfile.DIRTYPE) * 1000) * 1000
    (tmp_path / "folders.tar.gz").write_bytes(folders)
    run = in_little_memory(tmp_path, "replay", "folders.tar.gz")
    assert (run.status, "which no bundle has" in run.stderr) == (2, True), run.text


@pytest.mark.parametrize(
    ("start", "settings", "limit"),
    [
        (header("cc", 17 * GIB), {}, "16 GiB"),
        (header("bin", kind=tarfile.DIRTYPE) * 2000, {"max_unpacked": "4 MiB"}, "4 MiB"),
    ],
    ids=["size", "members"],
)
def test_a_toolchains_archive(tmp_path, start, settings, limit):
    write_tar(tmp_path / "sdk.tar.gz", start)
    sha256 = hashlib.sha256((tmp_path / "sdk.tar.gz").read_bytes()).hexdigest()
    recipe = {"sources": {"from": "sdk.tar.gz", "sha256": sha256, **settings}}
    target = {"extends": "host", "toolchains": {"open": {"tools": "sdk"}}}
    define = {"toolchains": {"sdk": recipe}, "targets": {"host": target}}
    write_project(tmp_path, {"targets": "host", "define": define})
    env = os.environ | {"CROSSPROOF_HOME": str(tmp_path / "home")}
    assert_refused(in_little_memory(tmp_path, "fetch", env=env), limit, status=3)
