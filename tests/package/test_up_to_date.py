"""A run in which nothing has changed builds nothing. Any change at all must be seen."""

import os
import re
import shutil
from contextlib import chdir, contextmanager

import numpy as np
import pytest

from crossproof.base.progress import Progress
from crossproof.package.up_to_date import up_to_date_bundles
from crossproof.plan.planner import Request, make_plan
from crossproof.workspace.workspace import new_workspace
from tests.support import REPOSITORY, c_model, crossproof, tensor, write_project
from tests.workspace.test_caching import save_onnx

SOURCES = {
    "k.c": '#include "gain.h"\nint extra(void);\n'
    "void kernel(const int *x, const int *w, int *y) { *y = GAIN * (*x & 7) * *w + extra(); }",
    "plain.c": "void kernel(const int *x, const int *w, int *y) { *y = 2 * (*x & 7) * *w; }",
    "more/extra.c": "int extra(void) { return 0; }",
    "second/gain.h": "#define GAIN 2",
}
READ = [*SOURCES, "x.npy", "y.npy", "w.npy", "m.onnx", "w.bin"]


def config(**more):
    kernel = c_model(
        "k.c",
        [tensor("int32", 1), tensor("int32", 1) | {"name": "w"}],
        sources="more/*.c",
        include_dirs=["first", "second"],
        constants={"w": "w.npy"},
        reference={"source": "plain.c"},
    )
    stored = {"path": "m.onnx", "inputs": "x.npy", "reference": {"outputs": {"x": "y.npy"}}}
    return {"targets": "thumbv6m", "inputs": "random", "models": [kernel | more, stored]}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("up_to_date"), config(), SOURCES)
    (folder / "first").mkdir()
    save_onnx(folder, 2)
    for name, value in {"x": 1, "y": 2, "w": 3}.items():
        np.save(folder / f"{name}.npy", np.array([value], np.int32))
    assert crossproof(folder, "test").status == 0
    return folder


def is_up_to_date(folder, **request):
    with chdir(folder):
        workspace = new_workspace(folder / "build/crossproof", 1, Progress())
        return bool(up_to_date_bundles(workspace, make_plan(Request(**request)), _packaging))


def _packaging():
    raise Packaged


class Packaged(Exception):
    pass


@contextmanager
def holding(path, content):
    before = path.read_bytes() if path.exists() else None
    path.write_bytes(content)
    try:
        yield
    finally:
        path.unlink() if before is None else path.write_bytes(before)


@pytest.mark.parametrize(
    "name",
    [
        *READ,
        "first/gain.h",
        "gain.h",
        "more/new.c",
        "build/crossproof/bundles/thumbv6m.tar.gz",
        "build/crossproof/images/thumbv6m/c/k.elf",
    ],
)
def test_a_file_that_changes_or_appears_is_seen(project, name):
    path = project / name
    assert is_up_to_date(project)
    changed = (path.read_bytes() if path.exists() else b"") + b"\n"
    with holding(path, changed), pytest.raises(Packaged):
        is_up_to_date(project)


@pytest.mark.parametrize("request_", [{"timeout": 5}, {"inputs": ("ones",)}, {"models": ("k.c",)}])
def test_another_request_is_seen(project, request_):
    with pytest.raises(Packaged):
        is_up_to_date(project, **request_)


@pytest.mark.slow
def test_a_rerun_is_judged_afresh_and_a_moved_project_generates_nothing(project, tmp_path):
    moved = shutil.copytree(project, tmp_path / "möved", ignore=shutil.ignore_patterns("build"))
    first, again = (crossproof(moved, "test", "--verbose") for _ in range(2))
    assert "frontends" not in first.stderr and "Linking" in first.stderr
    assert "Linking" not in again.stderr and again.statuses() == {"pass"}
    assert list(moved.glob("build/crossproof/work/generated/c/k/*.c"))
    (moved / "k.c").write_text(SOURCES["k.c"].replace("GAIN", "3"))
    for _ in range(2):
        assert crossproof(moved, "test").one(name="k")["status"] == "mismatch"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("more", "files"),
    [
        ({}, {"more/extra.c": "#if __has_include(<no.h>)\n#endif\n" + SOURCES["more/extra.c"]}),
        ({}, {"more/extra.c": "broken"}),
        ({"files": "*.npy"}, {}),
    ],
)
def test_work_whose_inputs_are_not_all_known_is_done_again(project, tmp_path, more, files):
    copy = shutil.copytree(project, tmp_path / "copy", ignore=shutil.ignore_patterns("build"))
    crossproof(write_project(copy, config(**more), files), "test")
    with pytest.raises(Packaged):
        is_up_to_date(copy)


@pytest.mark.slow
def test_each_shipped_runner_reads_only_what_is_watched(tmp_path):
    """Python's audit hook names every file of the project that crossproof itself opens."""
    examples = shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    listed = examples / "crossproof.yaml"  # A runner with a build of its own takes the long way.
    listed.write_text(re.sub(r".*\.pte\n", "", listed.read_text()))
    hook = "import sys\nsys.addaudithook(lambda e, a: e == 'open' and print('opened', a[0]))"
    write_project(tmp_path / "hook", "", {"sitecustomize.py": hook})
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "hook")}
    run = crossproof(examples, "test", "--target=thumbv6m", env=env)
    assert run.status == 0, run.text
    opened = {examples / each for each in re.findall(r"^opened (.*)", run.stdout, re.MULTILINE)}
    own = [e for e in opened if e.is_relative_to(examples) and e.is_file()]
    own = [e for e in own if "build" not in e.relative_to(examples).parts and e.suffix != ".yaml"]
    assert {each.suffix for each in own} >= {".onnx", ".tflite", ".npy", ".c"}
    crossproof(examples, "test", "--target=thumbv6m")
    for path in own:
        assert is_up_to_date(examples, targets=("thumbv6m",))
        with holding(path, path.read_bytes() + b"\n"), pytest.raises(Packaged):
            is_up_to_date(examples, targets=("thumbv6m",))
