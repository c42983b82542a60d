"""The reports and bundles of an output folder, and which of them are crossproof's."""

import contextlib
import json
import os
import stat
from pathlib import Path

from crossproof.base.files import is_partial, replacing
from crossproof.base.hashing import file_sha256
from crossproof.workspace.output.layout import BUNDLES, MARKER, REPORTS
from crossproof.workspace.output.recognition import is_as_written

_UNFINISHED = ""


class Files:
    """The reports and bundles. They get copied and downloaded, so the marker lists each by hash."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._hashes: dict[str, str] = {}
        self._checked: dict[str, tuple[int, ...]] = {}
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            self._hashes = dict(json.loads((out / MARKER).read_bytes())["files"])

    def is_listed(self, name: str) -> bool:
        return bool(self._hashes.get(name))

    def is_ours(self, name: str) -> bool:
        path = self._out / name
        try:
            status = path.lstat()
            if name not in self._hashes or not stat.S_ISREG(status.st_mode):
                return False
            if self._checked.get(name) != _version(status):
                listed = self._hashes[name]
                if not (file_sha256(path) == listed if listed else is_as_written(path)):
                    return False
                self._checked[name] = _version(status)
        except OSError:
            return False
        return True

    def is_in_the_way(self, name: str) -> bool:
        return os.path.lexists(self._out / name) and not self.is_ours(name)

    def go_by_content(self, *, listed_too: bool) -> None:
        """Take for crossproof's whatever it could have written, though the list lacks it."""
        bundles = [f"{BUNDLES}/{each.name}" for each in (self._out / BUNDLES).glob("*.tar.gz")]
        for name in (*REPORTS, *bundles) if listed_too else REPORTS:
            if not self.is_ours(name) and (listed_too or name not in self._hashes):
                self._hashes[name] = _UNFINISHED

    def expect(self, name: str) -> None:
        """If this run is killed before `wrote`, the next one goes by the file's content."""
        self._hashes[name] = _UNFINISHED

    def wrote(self, name: str) -> None:
        self._hashes[name] = file_sha256(self._out / name)

    def sweep(self, name: str) -> None:
        """Remove what a killed run had written of it."""
        path = self._out / name
        for each in path.parent.glob(".*.partial"):
            if is_partial(each.name, path.name):
                each.unlink(missing_ok=True)

    def save(self, *, final: bool = False) -> None:
        if final:
            self._hashes = {
                name: sha256 or file_sha256(self._out / name)
                for name, sha256 in self._hashes.items()
                if (os.path.lexists(self._out / name) if sha256 else self.is_ours(name))
            }
        with replacing(self._out / MARKER) as file:
            file.write(json.dumps({"files": self._hashes}, indent=1).encode())


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns
