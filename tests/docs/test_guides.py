"""The guides' configs load, their commands parse, and those that show output really give it."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from crossproof.cli.arguments import make_parser
from crossproof.config.project_file import load_project
from tests.docs.pages import Reader, blocks, shows
from tests.support import REPOSITORY, write_project

GUIDES = sorted(path.name for path in (REPOSITORY / "docs/guides").glob("*.md"))


@pytest.fixture
def reader(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return Reader(tmp_path, os.environ | {"PATH": path})


@pytest.mark.parametrize("guide", GUIDES)
def test_configs_load_and_commands_parse(guide, tmp_path):
    for language, text in blocks(f"docs/guides/{guide}"):
        if language == "yaml":
            assert load_project(write_project(tmp_path, text)).settings.models
        elif language == "sh":
            for line in text.splitlines():
                if line.startswith("crossproof "):
                    make_parser().parse_args(shlex.split(line)[1:])


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ("...\nFlash: 9 KiB\n...\n3 pass.", True),
        ("a b\n... 3 pass.", True),
        ("...\n4 pass.", False),
        ("3 pass.", False),
        ("...\n3 pass.\n...\nFlash: 9 KiB\n...", False),
    ],
)
def test_only_measured_figures_may_differ_from_the_page(shown, is_right):
    assert shows(shown, "a   b\nFlash: 4.8 KiB\nc\n3 pass.\n") == is_right


@pytest.mark.slow
@pytest.mark.parametrize("guide", ["model.md", "ci.md"])
def test_a_guide_that_starts_from_the_tutorials_model(guide, reader, monkeypatch):
    monkeypatch.chdir(reader.folder)
    exec(dict(blocks("docs/tutorial.md"))["python"], {})
    reader.follow(f"docs/guides/{guide}")


@pytest.mark.slow
def test_the_kernel_guide(reader):
    reader.follow("docs/guides/kernel.md")


@pytest.mark.slow
def test_the_runtime_guide_with_a_miniature_runtime(reader):
    from tests.frontends.tflite.test_tflm_engine import MINIATURE, chain

    shutil.copytree(MINIATURE, reader.folder / "runtime")
    chain("NEG", "SQUARE").save(reader.folder / "model.tflite")
    reader.follow("docs/guides/runtime.md")
