"""A stale hit is a false pass. Each kind of change must turn a cached pass into a failure."""

import os
import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from tests.support import c_model, crossproof, write_project

SOURCE = """
    #include <limits.h>
    #include "nested/gain.h"
    #if __GNUC__ && !defined(OFFSET)
    #define OFFSET 0
    #endif
    int extra(void);
    void kernel(const int *x, int *y) { *y = GAIN * *x + OFFSET + extra() + (CHAR_BIT - 8); }
"""
PROBING = """
    #if __has_include("tuning.h")
    #define GAIN 5
    #else
    #define GAIN 2
    #endif
    void kernel(const int *x, int *y) { *y = GAIN * *x; }
"""
EMBEDDING = r"""
    __asm__(".section .rodata\ngain: .INCBIN \"embedded/gain.bin\"\n.text");
    extern const char gain[];
    void kernel(const int *x, int *y) { *y = (*gain - '0') * *x; }
"""
EXTRA = "int extra(void) { return 0; }"
# A folder of files for each change: what it starts with beyond the usual, and what is then written.
FILE_CHANGES = {
    "untouched": ({}, {}),
    "source": ({}, {"k.c": SOURCE.replace("GAIN *", "GAIN +")}),
    "extra_source": ({}, {"extra.c": EXTRA.replace("0", "1")}),
    "header": ({}, {"second/nested/gain.h": '#include "value.h"\n#define OFFSET 1'}),
    "header_of_header": ({}, {"second/value.h": "#define GAIN 3"}),
    "hidden_by_earlier_folder": ({}, {"first/nested/gain.h": "#define GAIN 3"}),
    "hidden_by_neighbour": ({}, {"second/nested/value.h": "#define GAIN 3"}),
    "system_header_hidden": ({}, {"first/limits.h": "#define CHAR_BIT 9"}),
    "embedded": ({"k.c": EMBEDDING, "gain.bin": "2"}, {"gain.bin": "3"}),
    "probed_header": ({"k.c": PROBING}, {"tuning.h": ""}),
}
SETTING_CHANGES = {
    "define": {"defines": {"OFFSET": 1}},
    "flag": {"flags": ["-DOFFSET=1"]},
    "budget": {"budget": {"instructions": 1}},
}
NAMES = [*FILE_CHANGES, *SETTING_CHANGES, "expected", "inputs", "weights"]


def save_onnx(folder, gain):
    model = parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 18]>g (int32[1] x) => (int32[1] y) { y = Mul(x, w) }'
    )
    model.graph.initializer.append(numpy_helper.from_array(np.array([gain], np.int32), "w"))
    (folder / "w.bin").unlink(missing_ok=True)
    onnx.save(
        model, folder / "m.onnx", save_as_external_data=True, location="w.bin", size_threshold=0
    )


def config(changed):
    models = []
    for name in NAMES:
        model = c_model(f"{name}/k.c", sources=f"{name}/extra.c")
        model |= {"include_dirs": [f"{name}/first", f"{name}/second"]}
        model = {"path": "weights/m.onnx"} if name == "weights" else model
        model |= {"name": name, "inputs": f"{name}/x.npy"}
        model |= {"reference": {"outputs": {"x": f"{name}/y.npy"}}}
        models.append(model | (SETTING_CHANGES.get(name, {}) if changed else {}))
    return {"targets": "thumbv6m", "models": models}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caching") / "with space#"
    usual = {
        "k.c": SOURCE,
        "extra.c": EXTRA,
        "first/unrelated.h": "",
        "second/nested/gain.h": '#include "value.h"',
        "second/value.h": "#define GAIN 2",
    }
    for name in NAMES:
        files = usual | FILE_CHANGES.get(name, ({}, {}))[0]
        write_project(folder, config(False), {f"{name}/{key}": text for key, text in files.items()})
        np.save(folder / name / "x.npy", np.array([1], np.int32))
        np.save(folder / name / "y.npy", np.array([2], np.int32))
    save_onnx(folder / "weights", 2)
    crossproof(folder, "test")
    warm = crossproof(folder, "test", "--out", "warm")
    for name, (_, files) in FILE_CHANGES.items():
        write_project(folder, config(True), {f"{name}/{key}": text for key, text in files.items()})
    np.save(folder / "expected/y.npy", np.array([3], np.int32))
    np.save(folder / "inputs/x.npy", np.array([4], np.int32))
    save_onnx(folder / "weights", 3)
    changed = crossproof(folder, "test", "--out", "changed")
    uncached = crossproof(folder, "test", "--no-cache", "--case", "*/untouched/*")
    return warm, changed, uncached


def test_a_second_run_is_all_cached_passes(runs):
    assert {(each["status"], each["cached"]) for each in runs[0].results} == {("pass", True)}


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_change_is_seen(runs, name):
    result = runs[1].one(name=name)
    wanted = "over-budget" if name == "budget" else "mismatch"
    assert (result["status"], result["cached"]) == (wanted, False), result["message"]


def test_a_neighbours_change_leaves_a_model_cached(runs):
    assert runs[1].one(name="untouched")["cached"]


def test_no_cache_runs_it_again(runs):
    assert (runs[2].one()["status"], runs[2].one()["cached"]) == ("pass", False)


def damage(file):
    """As a disk would, with no change of size or date."""
    before = file.stat()
    file.chmod(0o755)
    file.write_bytes(bytes(before.st_size))
    file.chmod(before.st_mode)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.slow
def test_unpacked_files_are_used_again_only_while_they_are_the_bundles(tmp_path):
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": [c_model("k.c")]}
    source = "void kernel(const int *x, int *y) { *y = sizeof(void *) == 4 ? WRONG : *x; }"
    write_project(tmp_path, config, {"k.c": source.replace("WRONG", "-*x")})
    wrong = shutil.copy(crossproof(tmp_path, "test").out / "bundles/thumbv6m.tar.gz", tmp_path)
    write_project(tmp_path, config, {"k.c": source.replace("WRONG", "*x")})
    unpacked = tmp_path / "build/crossproof/work/bundles/0"

    def statuses_and_times(*arguments):
        statuses = crossproof(tmp_path, *arguments).statuses()
        return statuses, {file.name: file.stat().st_mtime_ns for file in unpacked.iterdir()}

    first = statuses_and_times("test")
    assert first[0] == {"pass"}
    assert statuses_and_times("test") == first
    assert statuses_and_times("test", "--no-cache")[1] != first[1]
    for file in unpacked.iterdir():
        damage(file)
    assert statuses_and_times("test")[0] == {"pass"}
    assert statuses_and_times("replay", wrong)[0] == {"mismatch"}


@pytest.mark.slow
def test_a_bundle_is_kept_only_while_it_is_what_would_be_written(tmp_path):
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": [c_model("k.c")]}
    source = "void kernel(const int *x, int *y) { *y = *x; }"
    bundle = tmp_path / "build/crossproof/bundles/thumbv6m.tar.gz"

    def package():
        assert crossproof(tmp_path, "package").status == 0
        return bundle.stat().st_mtime_ns, bundle.read_bytes()

    write_project(tmp_path, config, {"k.c": source})
    first = package()
    assert package() == first
    damage(bundle)
    assert "has changed since" in crossproof(tmp_path, "package").stderr
    bundle.unlink()
    assert package()[1] == first[1]
    write_project(tmp_path, config, {"k.c": source.replace("*x;", "-*x;")})
    assert package()[1] != first[1]
