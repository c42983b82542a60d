import sys

import pytest

from crossproof.base.progress import Progress
from crossproof.config.catalog import Catalog
from crossproof.config.project import Model
from crossproof.config.project_file import load_project
from crossproof.config.runner import JobCommand
from crossproof.formats.jobs import JOB_FILE, Prepared, PrepareJob
from crossproof.workspace.job_batches import Job, JobBatches
from crossproof.workspace.workspace import new_workspace
from tests.support import c_model, write_project

C, ONNX = (Catalog().runners[name].prepare for name in ("c", "onnx"))


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    """Gives the answer, and whether the command was run for it."""
    monkeypatch.setenv("CROSSPROOF_HOME", str(tmp_path / "home"))
    question = PrepareJob(path="k.c", settings=Model.model_validate(c_model("k.c")))

    def run(run=C.run, **keys):
        command = JobCommand(run=run, **keys)
        folder = tmp_path / "job"
        (folder / JOB_FILE).unlink(missing_ok=True)
        batches = JobBatches(new_workspace(tmp_path, 1, Progress()), tmp_path, Prepared)
        answer = batches.run("", {0: Job("k", command, folder, question, 60, ())})[0]
        return answer, (folder / JOB_FILE).exists()

    return run


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on Python's path, whose generator hides the installed one."""
    (tmp_path / "site/emx_onnx_cgen").mkdir(parents=True)
    (tmp_path / "site/emx_onnx_cgen/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.delitem(sys.modules, "emx_onnx_cgen", raising=False)
    return tmp_path / "site"


@pytest.mark.parametrize("wheel", ["emx_onnx_cgen", "named_otherwise"])
def test_another_build_of_one_version_is_a_miss(prepare, site, wheel):
    record = site / f"{wheel}-1.0.dist-info/RECORD"
    record.parent.mkdir()
    ran = []
    for build in ("one", "one", "two"):
        record.write_text(f"emx_onnx_cgen/__init__.py,sha256={build},0\n")
        ran.append(prepare(depends_on=ONNX.depends_on)[1])
    assert ran == [True, False, True]


def test_nothing_is_kept_while_the_generator_is_a_checkout(prepare, site):
    assert [prepare(depends_on=ONNX.depends_on)[1] for _ in range(2)] == [True, True]


@pytest.mark.parametrize("declared", [None, {"packages": "absent"}, {"files": "absent.py"}])
def test_a_command_whose_dependencies_are_unknown_always_runs(prepare, declared):
    assert isinstance(prepare(depends_on=declared)[0], Prepared)
    assert prepare(depends_on=declared)[1]


def test_a_change_to_a_declared_folder_is_a_miss(prepare, tmp_path):
    ran = []
    for name, text in ("a", "1"), ("a", "1"), ("a", "2"), ("b", "2"):
        write_project(tmp_path, "", {f"tools/{name}.py": text})
        ran.append(prepare(depends_on={"files": "tools"})[1])
    assert ran == [True, False, True, True]


def test_a_declared_folder_includes_what_it_links_to_and_no_bytecode(prepare, tmp_path):
    write_project(tmp_path, "", {"tools/a.py": "", "library/b.py": "1"})
    (tmp_path / "tools/linked").symlink_to("../library")
    (tmp_path / "library/loop").symlink_to("../tools")
    ran = []
    for files in {}, {"tools/__pycache__/a.pyc": ""}, {"library/b.py": "2"}:
        write_project(tmp_path, "", files)
        ran.append(prepare(depends_on={"files": "tools"})[1])
    assert ran == [True, False, True]


@pytest.mark.parametrize("own", [["mine"], {"run": "mine"}, {"run+": "--flag"}])
def test_a_command_that_replaces_another_inherits_no_declaration(tmp_path, own):
    config = {"define": {"runners": {"r": {"extends": "onnx", "reference": own}}}}
    runner = load_project(write_project(tmp_path, config) / "crossproof.yaml").catalog.runners["r"]
    assert runner.reference.depends_on is None
    assert runner.prepare == ONNX


@pytest.mark.parametrize(("script", "cause"), [("kill -KILL $$$$", "environment"), ("false", None)])
def test_a_command_that_is_killed_is_the_machines_failure(prepare, script, cause):
    failure, _ = prepare(("sh", "-c", script))
    assert (failure.status, failure.cause) == ("error", cause)
