from functools import partial
from pathlib import Path

import pytest

from crossproof.base import locations
from crossproof.base.progress import Progress
from crossproof.config.recipe import Recipe
from crossproof.config.yaml_file import read_yaml
from crossproof.execute.local import LocalExecutor
from crossproof.store.store import Store
from tests.support import in_process


@pytest.fixture(scope="session")
def tools():
    recipe = Recipe.model_validate(read_yaml(Path(__file__).with_name("tools.yaml")))
    return Store(locations.home(), LocalExecutor(), Progress()).ensure("workflows", recipe).paths


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """`crossproof` in this process, at the root of an empty repository."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()
    return partial(in_process, tmp_path)
