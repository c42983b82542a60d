import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
import yaml

from crossproof.cli import editor_schema
from crossproof.github import install_source
from crossproof.plan.planner import Request, make_plan
from tests.github.projects import URL


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


@pytest.fixture(autouse=True)
def origin(monkeypatch):
    """What pip recorded of where crossproof came from."""
    recorded = {}
    installed = SimpleNamespace(read_text=lambda _: json.dumps(recorded))
    monkeypatch.setattr(install_source, "distribution", lambda _: installed)
    return recorded


def test_one_command_gives_a_config_a_noxfile_and_a_workflow(cli):
    own = ["models [v2]/a.onnx", "models [v2]/b.onnx", "no: #1.pte"]
    others = ["build/x.onnx", ".cache/x.onnx", "env/x.onnx", "sub/x.onnx", "fir.c"]
    touch(*own, *others, "env/pyvenv.cfg", "sub/.git")
    assert cli("init", "--install", URL, "--target", "cortex-m0").status == 0
    plan = make_plan(Request())
    assert sorted({case.program.model.shown_path for case in plan.cases}) == own
    assert [target.name for target in plan.targets] == ["thumbv6m"]
    assert cli("workflow", "--check").status == 0
    listed = subprocess.run([sys.executable, "-m", "nox", "-l"], capture_output=True, text=True)
    assert "test-target(thumbv6m)" in listed.stdout


def test_it_pins_the_commit_that_it_was_installed_from(cli, origin):
    origin.update(url="https://git.example/a/b", vcs_info={"vcs": "git", "commit_id": "c0ffee"})
    assert cli("init").status == 0
    install = yaml.safe_load(Path("crossproof.yaml").read_text())["ci"]["install"]
    assert install == "git+https://git.example/a/b@c0ffee"


def test_with_no_models_and_no_source_it_says_what_is_next(cli):
    run = cli("init")
    assert "set ci.install" in run.stdout and "list a model" in run.stdout
    assert "lists no models" in cli("test").stderr


def test_a_vendored_copys_examples_are_not_the_projects_models(cli):
    touch("ml/a.onnx", "ml/tools/pyproject.toml", "ml/tools/example.onnx")
    assert cli("init", "--config", "ml/chips.yaml", "--install", "ml/tools").status == 0
    written = yaml.safe_load(Path("ml/chips.yaml").read_text())
    assert (written["models"], written["ci"]) == (["a.onnx"], {"install": "tools"})
    assert "config='chips.yaml'" in Path("ml/noxfile.py").read_text()
    assert Path(".github/workflows/crossproof.yml").exists()


def test_nothing_is_replaced_and_a_refusal_leaves_nothing(cli):
    Path("noxfile.py").write_text("# mine")
    assert cli("init", "--install", "nowhere").status == 2
    assert not Path("crossproof.yaml").exists()
    assert "add_sessions()" in cli("init").stdout
    Path("crossproof.yaml").write_text("# mine")
    assert cli("init").status == 2
    assert Path("noxfile.py").read_text() == Path("crossproof.yaml").read_text() == "# mine"


def test_a_workflow_in_the_way_leaves_nothing_either(cli):
    theirs = Path(".github/workflows/crossproof.yml")
    theirs.parent.mkdir(parents=True)
    theirs.write_text("name: mine")
    assert cli("init", "--install", "https://git.example/a/b@v1").status == 2
    assert [path for path in Path().rglob("*.*") if path.is_file()] == [theirs]


def test_the_config_points_editors_at_a_schema_beside_it(cli):
    touch("ml/a.onnx")
    assert cli("init", "--config", "ml/chips.yaml").status == 0
    text = Path("ml/chips.yaml").read_text()
    schema = Path("ml", text.splitlines()[0].removeprefix("# yaml-language-server: $schema="))
    jsonschema.validate(yaml.safe_load(text), json.loads(schema.read_text()))


def test_an_older_schema_is_renewed_however_it_is_laid_out(cli):
    assert cli("init").status == 0
    config = Path("crossproof.yaml").read_text() + "a_key_that_is_gone: 1\n"
    Path("crossproof.yaml").write_text(config)
    older = json.dumps(editor_schema.with_digest({"type": "object"}), indent=8)
    Path(editor_schema.NAME).write_text(older, newline="\r\n")
    run = cli("init", "--schema")
    assert run.status == 0 and editor_schema.POINTER not in run.stdout
    assert Path(editor_schema.NAME).read_text() == editor_schema.shipped()
    assert Path("crossproof.yaml").read_text() == config


def test_a_config_with_no_schema_is_told_the_line_to_add(cli):
    assert cli("init", "--schema").status == 2
    Path("crossproof.yaml").write_text("# mine")
    assert cli("init", "--schema", "--target", "hifi4").status == 2
    assert not Path(editor_schema.NAME).exists()
    assert editor_schema.POINTER in cli("init", "--schema").stdout
    assert Path("crossproof.yaml").read_text() == "# mine"


@pytest.mark.parametrize(
    "theirs",
    ["", "[]", "{}", editor_schema.shipped().replace("What to test", "Our models")],
    ids=["empty", "list", "own", "edited"],
)
def test_a_schema_of_the_users_is_kept(cli, theirs):
    Path(editor_schema.NAME).write_text(theirs)
    assert "names no schema" in cli("init").stdout
    assert "$schema" not in Path("crossproof.yaml").read_text()
    assert cli("init", "--schema").status == 2
    assert Path(editor_schema.NAME).read_text() == theirs
