"""Every relative link in the Markdown files resolves, as does every page that the source names."""

import os
import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from tests.support import REPOSITORY

FENCED = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(<?([^\s)>]+)|^\[[^\]]+\]: +(\S+)", re.MULTILINE)
PAGE = re.compile(r"(?<![\w/.-])docs/[\w/-]+\.md(?:#[\w-]+)?")


@pytest.fixture(scope="module")
def files():
    """Without asking git, since a copy of the tree may have none."""
    found = []
    for folder, folders, names in os.walk(REPOSITORY):
        if ".made-by-crossproof" in names or "pyvenv.cfg" in names or "CACHEDIR.TAG" in names:
            folders.clear()
            continue
        folders[:] = [
            each
            for each in folders
            if each in (".ci", ".github") or not each.startswith((".", "__pycache__"))
        ]
        found += [Path(folder, name) for name in names]
    return found


def anchors(page):
    """As GitHub makes them from the headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ +(.*)", FENCED.sub("", page.read_text()), re.MULTILINE):
        words = re.sub(r"\]\(.*?\)", "", heading).strip().lower()
        slug = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def resolves(link, folder, page=None):
    parts = urlsplit(link)
    path = folder / unquote(parts.path) if parts.path else page
    if not path.exists():
        return False
    return not parts.fragment or path.suffix != ".md" or parts.fragment in anchors(path)


def broken_links(page):
    prose = CODE.sub("", FENCED.sub("", page.read_text()))
    links = (inline or defined for inline, defined in LINK.findall(prose))
    relative = (link for link in links if not urlsplit(link).scheme)
    return [link for link in relative if not resolves(link, page.parent, page)]


def test_every_relative_link_resolves(files):
    pages = [path for path in files if path.suffix == ".md"]
    assert REPOSITORY / "docs/tutorial.md" in pages
    broken = [
        f"{page.relative_to(REPOSITORY)}: {link}" for page in pages for link in broken_links(page)
    ]
    assert not broken, "\n".join(broken)


def test_every_page_that_the_source_names_exists(files):
    released = REPOSITORY / "tests/released"  # What old releases wrote names their own pages.
    named = [
        (path.relative_to(REPOSITORY), page)
        for path in files
        if path.suffix != ".md" and released not in path.parents
        for page in PAGE.findall(path.read_text(errors="replace"))
    ]
    assert named
    missing = [f"{path}: {page}" for path, page in named if not resolves(page, REPOSITORY)]
    assert not missing, "\n".join(missing)


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `init` command\n## Twice\n## Twice\n```sh\n# comment\n[a](fenced.md)\n```\n"
        "[a](#the-init-command) [b](page.md#twice-1) [c](https://example.com/x) `[d](code.md)`\n"
        "[e](absent.md) [f](#comment) [`g`](page.md#twice-2)\n[h]: gone.md\n"
    )
    assert broken_links(page) == ["absent.md", "#comment", "page.md#twice-2", "gone.md"]
