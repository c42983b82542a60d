"""Tells crossproof's files by their content, where no list says who wrote them."""

import gzip
import json
import os
import re
import tarfile
import zlib
from pathlib import Path

from crossproof.formats.results import Results
from crossproof.formats.results_file import JUNIT_FILE, PAGE_FILE, RESULTS_FILE
from crossproof.workspace.output.layout import PREVIOUS_RESULTS

_JUNIT = re.compile(rb'<\?xml[^>]*>\n<testsuites name="crossproof" .*(</testsuites>|/>)\n', re.S)
_PAGE = re.compile(rb"<!doctype html>\n.*?: crossproof</title>\n.*</body>\n</html>\n", re.S)


def is_as_written(path: Path) -> bool:
    """Whether a report or a bundle is whole, and laid out just as crossproof writes one."""
    try:
        if path.name in (RESULTS_FILE, PREVIOUS_RESULTS):
            text = path.read_bytes()
            results = Results.model_validate_json(text)
            return text == f"{results.model_dump_json(indent=1, exclude_unset=True)}\n".encode()
        if pattern := {JUNIT_FILE: _JUNIT, PAGE_FILE: _PAGE}.get(path.name):
            return bool(pattern.fullmatch(path.read_bytes()))
        return _is_bundle(path)
    except (OSError, ValueError, EOFError, tarfile.TarError, zlib.error):
        return False


def survives_rewriting(results_file: Path) -> bool:
    """Whether the file has no key that reading it would drop."""
    try:
        text = results_file.read_bytes()
        results = Results.model_validate_json(text)
        return bool(results.model_dump(mode="json", exclude_unset=True) == json.loads(text))
    except (OSError, ValueError):
        return False


def begins_with(path: Path, magic: bytes) -> bool:
    if path.is_symlink() or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def _is_bundle(path: Path) -> bool:
    with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        members = [(member.name, member.mtime) for member in archive]
        while stream.read(1 << 20):  # To the checksum, and whatever was added after it.
            pass
    return members[:2] == [("manifest.json", 0), ("manifest.sha256", 0)]
