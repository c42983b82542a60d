"""Unpacks a tar or zip archive that nobody vouches for."""

import lzma
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Literal

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.schema import format_size
from crossproof.config.recipe import DEFAULT_MAX_UNPACKED
from crossproof.store.tree import parents

_BLOCK_BYTES = 4096
"""The least that an entry counts for, so that the limit also bounds how many there are."""
_CHUNK_BYTES = 1 << 20
_CHECKPOINT_BYTES = 32 << 20
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)
_DISTRUST = "A sound archive has no such entry. Get another copy, or pack it again."

_Kind = Literal["file", "symlink", "hardlink", "other"]


@dataclass(frozen=True)
class _Entry:
    name: str
    kind: _Kind
    size: int
    executable: bool
    link: str
    open: Callable[[], IO[bytes] | None]


def unpack(
    archive: Path,
    folder: Path,
    *,
    shown: str,
    checkpoint: Callable[[], None],
    strip: int = 0,
    limit: int = DEFAULT_MAX_UNPACKED,
    wanted: Callable[[str], bool] = lambda name: True,
) -> None:
    """Into a new folder. Owners, devices, empty folders and all modes but `x` are left out."""
    folder.mkdir(parents=True)
    writer = _Writer(folder, shown, strip, limit, checkpoint)
    try:
        for entry in _entries(archive, shown):
            if wanted(posixpath.normpath(entry.name)):
                writer.add(entry)
    except (*_DAMAGE, OSError, NotImplementedError, RuntimeError) as error:
        if isinstance(error, FileExistsError | NotADirectoryError | IsADirectoryError):
            raise EnvironmentFailure(
                f"{shown} uses one name for both a file and a folder.", _DISTRUST
            ) from None
        if isinstance(error, OSError) and error.errno:  # A decompressor's own have no number.
            raise
        raise EnvironmentFailure(
            f"{shown} is a damaged archive: {error}.", "Get another copy, and pin that."
        ) from None


def _entries(archive: Path, shown: str) -> Iterator[_Entry]:
    with archive.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"
    if is_zip and zipfile.is_zipfile(archive):
        return _zip_entries(archive)
    if tarfile.is_tarfile(archive):
        return _tar_entries(archive)
    raise EnvironmentFailure(
        f"{shown} is not an archive that crossproof reads.",
        "Use zip, or tar that is plain or compressed with gzip, bzip2 or xz.",
    )


def _tar_entries(archive: Path) -> Iterator[_Entry]:
    # Reading stops at tar's own end mark, so bytes after the compressed stream are never met.
    with tarfile.open(archive) as tar:
        while member := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # It keeps every header.
            link: _Kind = "symlink" if member.issym() else "hardlink" if member.islnk() else "other"
            yield _Entry(
                member.name,
                "file" if member.isfile() else link,
                member.size,
                bool(member.mode & stat.S_IXUSR),
                member.linkname,
                partial(tar.extractfile, member),
            )


def _zip_entries(archive: Path) -> Iterator[_Entry]:
    with zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            mode, link = member.external_attr >> 16, ""
            if stat.S_ISLNK(mode):
                with zipped.open(member) as stream:
                    link = stream.read(_BLOCK_BYTES).decode(errors="surrogateescape")
            if not member.is_dir():
                yield _Entry(
                    member.filename,
                    "symlink" if link else "file",
                    member.file_size,
                    bool(mode & stat.S_IXUSR),
                    link,
                    partial(zipped.open, member),
                )


class _Writer:
    """Never writes through a link. `Tree` later judges where each kept link leads."""

    def __init__(
        self, folder: Path, shown: str, strip: int, limit: int, checkpoint: Callable[[], None]
    ) -> None:
        self._folder, self._shown, self._strip = folder, shown, strip
        self._limit, self._checkpoint = limit, checkpoint
        self._total = 0
        self._sizes: dict[str, int] = {}
        self._links: set[str] = set()

    def add(self, entry: _Entry) -> None:
        if entry.kind == "other" or not (path := self._place(entry.name)):
            self._count(0)
            return
        source = self._place(entry.link) if entry.kind == "hardlink" else path
        if entry.kind == "hardlink" and (source not in self._sizes or source == path):
            raise self._refusal(entry.name, f"is a hard link to {entry.link!r}, which it lacks")
        self._count(self._sizes[source] if entry.kind == "hardlink" else entry.size)
        file = self._folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        self._links.discard(path)
        self._sizes.pop(path, None)
        if entry.kind == "symlink":
            if not entry.link or "\0" in entry.link:
                raise self._refusal(entry.name, "is a link to nothing")
            file.symlink_to(entry.link)
            self._links.add(path)
        elif entry.kind == "hardlink":
            file.hardlink_to(self._folder / source)
            self._sizes[path] = self._sizes[source]
        else:
            self._write(entry, file)
            self._sizes[path] = entry.size

    def _write(self, entry: _Entry, file: Path) -> None:
        content = entry.open()
        assert content is not None
        with content, file.open("xb") as stream:
            while chunk := content.read(_CHUNK_BYTES):
                stream.write(chunk)
        file.chmod(0o755 if entry.executable else 0o644)

    def _place(self, name: str) -> str:
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.startswith("/") or ".." in parts or "\0" in name:
            raise self._refusal(name, "leads out of the archive's folder")
        path = posixpath.join("", *parts[self._strip :])
        if not self._links.isdisjoint(parents(path)):
            raise self._refusal(name, "would be written through a link")
        return path

    def _count(self, size: int) -> None:
        before, self._total = self._total, self._total + max(size, _BLOCK_BYTES)
        if self._total > self._limit:
            raise EnvironmentFailure(
                f"{self._shown} unpacks to more than its limit of {format_size(self._limit)}.",
                "If it really is that large, raise the source's 'max_unpacked'.",
            )
        if self._total // _CHECKPOINT_BYTES > before // _CHECKPOINT_BYTES:
            self._checkpoint()

    def _refusal(self, name: str, fault: str) -> EnvironmentFailure:
        return EnvironmentFailure(f"In {self._shown}, {name!r} {fault}.", _DISTRUST)
