import shutil
from functools import partial

import numpy as np
import pytest

from tests.support import REPOSITORY, c_model, crossproof, in_process, write_project

KERNELS = {
    "good.c": "void kernel(const int *x, int *y) { *y = *x + 1; }",
    "wrong.c": "void kernel(const int *x, int *y) { *y = *x + (sizeof(void *) == 4); }",
    "broken.c": "void kernel(const int *x, int *y) { *y = nothing; }",
}


def _test_and_delete(folder):
    loaded = {
        "path": "cos.pte",
        "inputs": ["zeros.npy"],
        "reference": {"outputs": {"zeros": "ones.npz"}},
    }
    config = {
        "targets": ["thumbv6m", "hifi4"],
        "inputs": ["ones"],
        "models": [*map(c_model, KERNELS), loaded],
    }
    project = write_project(folder / "project", config, KERNELS)
    shutil.copy(REPOSITORY / "examples/pte/sweep/cos.pte", project)
    np.save(project / "zeros.npy", np.zeros((4, 9), np.float32))
    np.savez(project / "ones.npz", *np.ones((3, 4, 9), np.float32))
    run = crossproof(project, "test", "--out", folder / "out")
    statuses = [run.statuses(name=name) for name in ("good", "wrong", "broken", "cos")]
    assert statuses == [{"pass"}, {"mismatch"}, {"build-error"}, {"pass"}], run.text
    shutil.rmtree(project)
    return run


@pytest.fixture(scope="session")
def original(built_once):
    """A finished `crossproof test`, whose project is then deleted."""
    return built_once("original", _test_and_delete)


@pytest.fixture(scope="session")
def bundles(original):
    return {name: original.out / f"bundles/{name}.tar.gz" for name in ("thumbv6m", "hifi4")}


@pytest.fixture
def replay(original, tmp_path, monkeypatch):
    """`crossproof replay` in this process, in an empty folder, away from the user's sign-ins."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in ("GH_TOKEN", "GH_HOST", "GH_ENTERPRISE_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    return partial(in_process, tmp_path, "replay")
