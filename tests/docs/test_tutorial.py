"""docs/tutorial.md works as written, on a crossproof that pip installed."""

import os
import shlex
import sysconfig
import venv

import pytest

from tests.docs.pages import Reader, blocks, commands, shows
from tests.support import REPOSITORY

pytestmark = pytest.mark.slow

PAGE = "docs/tutorial.md"
INSTALL = "pip install git+https://github.com/OWNER/crossproof@COMMIT"


def environment_with_dependencies(folder):
    """A new virtual environment. It borrows this one's packages, so pip adds only crossproof."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    reader = Reader(folder, environment_with_dependencies(folder / ".venv"))
    from_here = f"pip install {shlex.quote(str(REPOSITORY))}"
    printed = reader.follow(PAGE, lambda command: command.replace(INSTALL, from_here))
    assert list(folder.glob(".venv/lib/python*/site-packages/crossproof/data/targets"))
    return printed


def test_every_block_is_followed(printed):
    assert "sh" not in dict(blocks(PAGE))
    assert len(printed) == (REPOSITORY / PAGE).read_text().count("\n$ ")


def test_the_readme_shows_the_run_with_the_planted_bug(printed):
    ((_, shown),) = commands(dict(blocks("README.md"))["console"])
    assert any(shows(shown, each) for each in printed), shown
