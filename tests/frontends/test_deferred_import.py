import importlib
import subprocess
import sys

import pytest

from crossproof.frontends.deferred_import import deferring


@pytest.fixture
def library(tmp_path, monkeypatch):
    (tmp_path / "heavy_thing.py").write_text("ANSWER = 42")
    (tmp_path / "light_thing.py").write_text("import heavy_thing")
    monkeypatch.syspath_prepend(tmp_path)
    with deferring("heavy_thing"):
        module = importlib.import_module("light_thing")
    yield module
    for name in ("heavy_thing", "light_thing"):
        sys.modules.pop(name, None)


def test_a_module_is_imported_at_its_first_use(library):
    assert "heavy_thing" not in sys.modules
    assert library.heavy_thing.ANSWER == 42
    assert sys.modules["heavy_thing"].ANSWER == 42


def test_a_submodule_can_be_imported():
    code = """if True:
        from crossproof.frontends.deferred_import import deferring
        with deferring("xml"):
            from xml.dom import Node
    """
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_generator_starts_without_sympy():
    code = "import sys, crossproof.frontends.onnx.prepare; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
