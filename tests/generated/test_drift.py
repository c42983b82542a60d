"""The generated files say what the schemas and the parser say."""

import argparse
import re
from typing import Annotated

import pytest
from pydantic import BeforeValidator

from crossproof.base.schema import Schema
from docgen import flags_page
from docgen.files import ROOT, generated
from docgen.reading import Undescribed, keys_of


def test_the_generated_files_are_up_to_date():
    stale = [path.name for path, text in generated().items() if path.read_text("utf-8") != text]
    assert not stale, "Run `./nox -s docs`, and commit what it writes."


def test_a_key_needs_a_description():
    class Board(Schema):
        pins: int
        """How many it has."""
        volts: float

    with pytest.raises(Undescribed, match=r"Board\.volts needs a docstring"):
        keys_of(Board)


def test_a_new_way_to_write_a_value_is_not_passed_over():
    class Board(Schema):
        pins: Annotated[int, BeforeValidator(len)]
        """How many it has."""

    with pytest.raises(Undescribed, match="what len accepts"):
        keys_of(Board)


def test_a_flag_needs_a_description(monkeypatch):
    parser = argparse.ArgumentParser()
    parser.add_subparsers().add_parser("flash").add_argument("--port")
    monkeypatch.setattr(flags_page, "make_parser", lambda: parser)
    with pytest.raises(Undescribed, match=r"--port PORT.* needs a help string"):
        flags_page.text()


@pytest.mark.parametrize("name", ["keys.md", "flags.md"])
def test_the_links_lead_somewhere(name):
    page = ROOT / "docs/reference" / name
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", page.with_name(file or name).read_text(), re.MULTILINE)
        assert anchor in ("", *(each.lower().replace(" ", "-") for each in headings))
