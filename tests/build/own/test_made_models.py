"""Models that a command makes."""

import shutil

import pytest

from tests.frontends.pte.pte_files import model
from tests.support import REPOSITORY, c_model, crossproof, write_project

pytestmark = pytest.mark.slow
KERNEL = "void kernel(const int *in, int *out) { *out = %s; }"


def test_a_change_to_the_exporter_is_tested(tmp_path):
    script = "import shutil, sys\nshutil.copy('%s', sys.argv[1])"
    entry = {"path": "made/net.pte", "make": ["${python}", "export.py", "${output}"]}
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": [entry]}
    shutil.copy(model("mlp"), tmp_path)
    shutil.copy(REPOSITORY / "examples" / "executorch" / "soft_clip.pte", tmp_path)

    write_project(tmp_path, config, {"export.py": script % "mlp.pte"})
    assert crossproof(tmp_path, "test", "made/net.pte").statuses() == {"pass"}
    write_project(tmp_path, config, {"export.py": script % "soft_clip.pte"})
    run = crossproof(tmp_path, "test")
    assert run.status == 1 and "example::soft_clip.out" in run.one()["message"]


def test_an_earlier_file_is_neither_tested_nor_lost(tmp_path):
    commands = {
        "silent": ["true"],
        "fails": ["sh", "-c", "echo half > fails.c; echo no such layer; exit 3"],
        "absent": ["./no-such-exporter"],
        "hangs": {"run": ["sleep", "600"], "timeout": 0.2},
        "works": {"run": ["sh", "-c", 'echo "$CODE" > works.c'], "variables": {"CODE": KERNEL % 2}},
    }
    models = [c_model(f"{name}.c", make=make) for name, make in commands.items()]
    earlier = {f"{name}.c": KERNEL % 1 for name in commands}
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": models}
    run = crossproof(write_project(tmp_path, config, earlier), "test")
    for name, status, words in [
        ("silent", "build-error", "without writing it"),
        ("fails", "build-error", "status 3: no such layer"),
        ("absent", "error", "Cannot start ./no-such-exporter"),
        ("hangs", "build-error", "did not finish"),
    ]:
        assert run.one(name=name)["status"] == status
        assert words in run.one(name=name)["message"]
        assert (tmp_path / f"{name}.c").read_text() == KERNEL % 1
    assert run.one(name="works")["status"] == "pass"
    assert (tmp_path / "works.c").read_text().strip() == KERNEL % 2
    assert list(tmp_path.glob(".*")) == []
