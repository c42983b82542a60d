"""One of the folders that runs fill, and which of its files are crossproof's.

Its marker lists them, each with its size and time, so that a file that was added or edited since
is told from them without being read. The list is written as a run ends. Where that did not happen,
a file is crossproof's if it has one of crossproof's names and is no younger than the run.
"""

import contextlib
import json
import os
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from crossproof.base.files import is_partial, replacing
from crossproof.workspace.output.layout import KINDS, MARKER
from crossproof.workspace.output.recognition import begins_with

Version = tuple[int, int]
"""A file's size, and the nanosecond of its last change."""

HEARTBEAT_SECONDS = 0.5
_LAST_BEAT_NS = 1_500_000_000
_EMPTY_FOLDER: Version = (0, 0)
_UNREADABLE: Version = (-1, 0)


@dataclass(frozen=True)
class _Listing:
    written: int = 0
    """The marker's own time. A copy of the folder has another, and so have all its files."""
    running: bool = False
    """The marker's time is then when the run was last known to be alive."""
    files: dict[str, Version] = field(default_factory=dict)
    expected: frozenset[str] = frozenset()
    """What the run said that it would write."""
    others: frozenset[str] = frozenset()
    doubtful: frozenset[str] = frozenset()
    """Of `others`, those that turned up while there was no list. They may be crossproof's."""
    spared: frozenset[str] = frozenset()
    """Of `files`, those that may be a user's copies. Each stays until its very name is needed."""

    @classmethod
    def read(cls, marker: Path) -> "_Listing":
        # Not through pydantic, which refuses a file name that is not UTF-8.
        try:
            data = json.loads(marker.read_bytes())
            files = {name: (size, changed) for name, (size, changed) in data["files"].items()}
            names = (frozenset(data[key]) for key in ("expected", "others", "doubtful", "spared"))
            return cls(data["written"], data["running"], files, *names)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return cls()


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._kind = KINDS[path.name]
        self._listing = _Listing.read(path / MARKER)
        self.marked_ns = 0
        """0 if there is no marker."""
        with contextlib.suppress(OSError):
            self.marked_ns = (path / MARKER).lstat().st_mtime_ns
        self.is_listed = self._listing.written == self.marked_ns and not self._listing.running
        """The list is whole. With no marker, it rightly holds nothing."""
        self.was_cut_short = self._listing.running
        self.is_surveyed = False
        self._ours: dict[str, Version] = {}
        self._theirs: dict[str, Version] = {}
        self._edited: dict[str, Version] = {}
        self._expected: set[str] = set()
        self._doubtful = set(self._listing.doubtful)
        self._spared = set(self._listing.spared)

    def survey(self, last_run_ns: int) -> None:
        """Only looks. `last_run_ns` is when the last run ended, or 0 if that is not known."""
        listing, found = self._listing, _scan(self.path)
        self.is_surveyed = True
        until = last_run_ns if last_run_ns >= self.marked_ns else 0
        if listing.running:
            until = self.marked_ns + _LAST_BEAT_NS
        for name, version in found.items():
            if listing.files.get(name) == version:
                ours = True
            elif self.is_listed or name in listing.others:
                ours = self._is_litter(name)
            elif not (ours := self._guess(name, version, until)):
                self._doubtful.add(name)
            (self._ours if ours else self._theirs)[name] = version
        self._edited = {name: listing.files[name] for name in self._theirs.keys() & listing.files}

    def _guess(self, name: str, version: Version, until: int) -> bool:
        listing = self._listing
        if not listing.running and name in listing.files and listing.files[name][0] == version[0]:
            return True  # The folder was copied.
        if until and version[1] > until:
            return False
        if name in listing.expected or self._is_made(name):
            return True
        suffix, magic = self._kind.named or ("", b"")
        looks_right = suffix and name.endswith(suffix) and begins_with(self.path / name, magic)
        if looks_right and not listing.running:
            self._spared.add(name)
            return True
        return False

    def _is_made(self, name: str) -> bool:
        return bool(self._kind.made.fullmatch(name)) or is_partial(name, MARKER)

    def _is_litter(self, name: str) -> bool:
        is_empty = name.endswith("/") and self.marked_ns > 0
        return is_partial(name, MARKER) or (is_empty and self._is_made(name))

    def is_shared(self) -> bool:
        """Whether someone else made the folder, and has files in it."""
        return not self.marked_ns and bool(self._theirs)

    def holds_others(self) -> bool:
        """For a folder that this run left alone, as far as its list tells."""
        if self.is_surveyed:
            return any(not name.endswith("/") for name in self._theirs)
        return bool(self._listing.others) if self.marked_ns else os.path.lexists(self.path)

    def is_edited(self, name: str) -> bool:
        return name in self._edited

    def in_the_way(self, inner: str = "") -> list[str]:
        """Others' files that stop a run from filling the folder, or the part of it named."""
        return [
            name
            for name in sorted(self._theirs)
            if f"{inner}/".startswith(f"{name}/") or (_is_under(name, inner) and self._blocks(name))
        ]

    def occupying(self, names: Iterable[str]) -> list[str]:
        """Others' files that are where one of `names`, or a folder on the way to one, should be."""
        if not self._theirs:
            return []
        wanted = set(names)
        on_the_way = {str(folder) for name in wanted for folder in PurePath(name).parents}
        return [
            name
            for name in sorted(self._theirs)
            if name in on_the_way or wanted & {*map(str, (PurePath(name), *PurePath(name).parents))}
        ]

    def _blocks(self, name: str) -> bool:
        if self._kind.is_incremental and name in self._edited:
            return True
        if name.endswith("/"):
            return False
        matches = self._kind.in_the_way.fullmatch
        # A link to a folder would have the run write elsewhere.
        return bool(matches(name) or (matches(f"{name}/") and (self.path / name).is_dir()))

    def is_in_doubt(self, name: str) -> bool:
        """Whether a file that is not crossproof's by the list might still be."""
        return name in self._doubtful

    def set_aside(self, name: str, folder: Path) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.path / name, folder / name)
        del self._theirs[name]
        self._edited.pop(name, None)

    def expect(self, names: Iterable[str]) -> None:
        """This run writes these."""
        self._expected.update(names)

    def open(self) -> None:
        """Until `close`, call `beat` every HEARTBEAT_SECONDS."""
        self._spared -= self._expected
        self._write(running=True)

    def beat(self) -> None:
        with contextlib.suppress(OSError):
            os.utime(self.path / MARKER)

    def empty(self, inner: str = "", discarded: Path | None = None) -> None:
        """Remove crossproof's files. Whole folders of them are moved into `discarded`, if given."""
        names = [name for name in self._ours if _is_under(name, inner) and name not in self._spared]
        shared = {name.partition("/")[0] for name in self._theirs}
        whole = {name.partition("/")[0] for name in names} - shared if discarded else set()
        for top in whole:
            assert discarded
            (self.path / top).rename(discarded / top)
        folders = set()
        for name in names:
            version = self._ours.pop(name)
            if name.partition("/")[0] not in whole:
                if not name.endswith("/"):
                    self._remove(name, version)
                while (name := name.rpartition("/")[0]) and name not in folders:
                    folders.add(name)
        for name in sorted(folders, reverse=True):
            with contextlib.suppress(OSError):  # It holds someone else's file.
                (self.path / name).rmdir()

    def _remove(self, name: str, version: Version) -> None:
        path = f"{self.path}/{name}"
        with contextlib.suppress(FileNotFoundError):
            if (now := _version(os.lstat(path))) == version:
                os.unlink(path)  # noqa: PTH108 - once for each log and image
            else:  # It was edited since the run began.
                self._theirs[name], self._edited[name] = now, version

    def close(self) -> None:
        """List what the run wrote."""
        ours: dict[str, Version] = {}
        theirs: dict[str, Version] = {}
        for name, version in _scan(self.path).items():
            if name in self._ours:
                ours[name] = version if self._kind.is_incremental else self._ours[name]
            elif name in self._theirs:
                rebuilt = self._kind.is_incremental and self._theirs[name] != version
                (ours if rebuilt and self._blocks(name) else theirs)[name] = version
            else:
                (ours if name in self._expected or self._is_made(name) else theirs)[name] = version
        self._ours, self._theirs = ours, theirs
        self.record()

    def record(self) -> None:
        """List what `survey` found, for a run that leaves the folder alone."""
        self._write(running=False)

    def _write(self, *, running: bool) -> None:
        now = time.time_ns() // 1000 * 1000
        edited = {name: each for name, each in self._edited.items() if name in self._theirs}
        listing = {
            "written": now,
            "running": running,
            "files": self._ours | edited,
            "expected": [*self._expected] if running else [],
            "others": [*self._theirs],
            "doubtful": [*self._doubtful & self._theirs.keys()],
            "spared": [*self._spared & self._ours.keys()],
        }
        with replacing(self.path / MARKER, modified_ns=now) as file:
            file.write(json.dumps(listing).encode())


def _is_under(name: str, inner: str) -> bool:
    return not inner or name.startswith(f"{inner}/")


def _scan(top: Path) -> dict[str, Version]:
    """Every file, link and empty folder. No link is followed."""
    found: dict[str, Version] = {}
    pending = [""]
    while pending:
        prefix = pending.pop()
        try:
            entries = list(os.scandir(f"{top}/{prefix}"))
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{prefix}{entry.name}/")
                else:
                    with contextlib.suppress(FileNotFoundError):
                        found[prefix + entry.name] = _version(entry.stat(follow_symlinks=False))
            if not entries:
                found[prefix] = _EMPTY_FOLDER
        except OSError:
            found[prefix.removesuffix("/")] = _UNREADABLE
    found.pop(MARKER, None)
    found.pop("", None)
    return found


def _version(status: os.stat_result) -> Version:
    return status.st_size, status.st_mtime_ns
