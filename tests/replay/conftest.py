import shutil

import numpy as np
import pytest

from crossproof import main
from tests.support import REPOSITORY, Run, c_model, crossproof, write_project

KERNELS = {
    "good.c": "void kernel(const int *x, int *y) { *y = *x + 1; }",
    "wrong.c": "void kernel(const int *x, int *y) { *y = *x + (sizeof(void *) == 4); }",
    "broken.c": "void kernel(const int *x, int *y) { *y = nothing; }",
}


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A finished `crossproof test`, whose project is then deleted."""
    folder = tmp_path_factory.mktemp("original")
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
def bundles(original):
    return {name: original.out / f"bundles/{name}.tar.gz" for name in ("thumbv6m", "hifi4")}


@pytest.fixture
def replay(original, tmp_path, monkeypatch, capsys):
    """`crossproof replay` in this process, in an empty folder, away from the user's sign-ins."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in ("GH_TOKEN", "GH_HOST", "GH_ENTERPRISE_TOKEN"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments):
        status = main(["replay", *map(str, arguments)])
        return Run(status, *capsys.readouterr(), tmp_path / "build/crossproof")

    return run
