"""Writes and unpacks a bundle's .tar.gz: the manifest, its checksum, then files named by hash."""

import hashlib
import io
import json
import os
import re
import tarfile
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from isal import isal_zlib
from isal.igzip import BadGzipFile, IGzipFile
from pydantic import ValidationError

from crossproof.base.errors import UsageError
from crossproof.base.files import replacing
from crossproof.base.hashing import file_sha256
from crossproof.base.schema import format_size
from crossproof.formats.bundle.manifest import BUNDLE_FORMAT, Manifest

MAX_MANIFEST_BYTES = 256 << 20
MAX_UNPACKED_BYTES = 16 << 30
MAX_MEMBERS = 1_000_000

_MAX_HEADER_BYTES = 1 << 20
_GZIP = b"\x1f\x8b"
_MANIFEST = "manifest.json"
_CHECKSUM = "manifest.sha256"
_FILE = re.compile(r"files/([0-9a-f]{64})")
_GZIP_LEVEL = 1
_FETCH_AGAIN = "Download or package the bundle again."


class BundleFiles:
    """Collects the files that a manifest refers to."""

    def __init__(self) -> None:
        self._hashes: dict[Path, str] = {}
        self.by_hash: dict[str, Path] = {}

    def add(self, path: Path, sha256: str | None = None) -> str:
        if path not in self._hashes:
            self._hashes[path] = sha256 or file_sha256(path)
            self.by_hash[self._hashes[path]] = path
        return self._hashes[path]


@dataclass(frozen=True)
class Bundle:
    """An unpacked bundle, with every hash checked."""

    manifest: Manifest
    folder: Path

    def file(self, sha256: str) -> Path:
        return self.folder / sha256


def write_bundle(path: Path, manifest: Manifest, files: BundleFiles) -> None:
    """The bytes depend on the content alone: no times, owners or local names."""
    text = manifest.model_dump_json(indent=1).encode() + b"\n"
    checksum = f"{hashlib.sha256(text).hexdigest()}  {_MANIFEST}\n".encode()
    images = {case.work.image.file for case in manifest.cases if hasattr(case.work, "image")}
    with (
        replacing(path) as raw,
        IGzipFile("", "wb", _GZIP_LEVEL, raw, mtime=0) as compressed,  # type: ignore[no-untyped-call]
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.USTAR_FORMAT) as archive,
    ):
        _add(archive, _MANIFEST, io.BytesIO(text), 0o644)
        _add(archive, _CHECKSUM, io.BytesIO(checksum), 0o644)
        for sha256 in sorted(manifest.files):
            with files.by_hash[sha256].open("rb") as file:
                _add(archive, f"files/{sha256}", file, 0o755 if sha256 in images else 0o644)


def _add(archive: tarfile.TarFile, name: str, content: IO[bytes], mode: int) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = content.seek(0, io.SEEK_END), mode
    content.seek(0)
    archive.addfile(member, content)


def unpack_bundle(path: Path, folder: Path, name: str = "") -> Bundle:
    """Check a bundle and copy it into `folder`. Errors call it `name`, or else by its path.

    It may have been decompressed or unpacked on its way here, as some browsers do.
    No name from inside it is used as a path, except a checked hash.
    """
    name = name or str(path)
    folder.mkdir(parents=True, exist_ok=True)
    members = _folder_members(path) if path.is_dir() else _archive_members(path)
    try:
        with closing(members):
            texts, present = _unpack_members(members, folder, name)
    except (tarfile.TarError, BadGzipFile, isal_zlib.error, EOFError) as error:  # type: ignore[misc]
        raise UsageError(f"{name} is not a whole bundle: {error}.", _FETCH_AGAIN) from error
    manifest = _read_manifest(texts, name)
    if missing := sorted(manifest.files - present):
        raise UsageError(f"{name} lacks files/{missing[0]}.", _FETCH_AGAIN)
    return Bundle(manifest, folder)


def is_unpacked_bundle(folder: Path) -> bool:
    return (folder / _CHECKSUM).is_file()


class _Member(NamedTuple):
    name: str
    size: int
    content: IO[bytes] | None
    """None for a link or a device."""


class _Rationed(io.RawIOBase):
    """Stops tarfile from reading a huge extended header into memory."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self.allowed = _MAX_HEADER_BYTES

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        self.allowed -= len(data)
        if self.allowed < 0:
            raise tarfile.ReadError("it has a header or padding of over 1 MiB")
        return data


def _archive_members(path: Path) -> Generator[_Member, None, None]:
    try:
        raw = path.open("rb")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    with raw:
        is_compressed = raw.peek().startswith(_GZIP)
        stream = _Rationed(IGzipFile(fileobj=raw) if is_compressed else raw)  # type: ignore[no-untyped-call]
        with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
            folders = {".", "files"}
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # It keeps every header.
                stream.allowed = member.size + _MAX_HEADER_BYTES
                content = archive.extractfile(member) if member.isfile() else None
                name = member.name.removeprefix("./")
                if member.isdir() and name in folders:
                    folders.remove(name)
                else:
                    yield _Member(name, member.size, content)
        while stream.read(1 << 16):  # gzip checks its own sum only at the very end.
            pass


def _folder_members(folder: Path) -> Generator[_Member, None, None]:
    for path in (folder / _MANIFEST, folder / _CHECKSUM, *sorted(folder.glob("files/[!.]*"))):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as content:
                yield _Member(name, path.stat().st_size, content)
        elif os.path.lexists(path):
            yield _Member(name, 0, None)


def _unpack_members(
    members: Iterable[_Member], folder: Path, bundle: str
) -> tuple[dict[str, bytes], set[str]]:
    texts: dict[str, bytes] = {}
    present: set[str] = set()
    total = 0
    for count, (name, size, content) in enumerate(members):
        total += size
        is_text = name in (_MANIFEST, _CHECKSUM)
        too_big = total > MAX_UNPACKED_BYTES or (is_text and size > MAX_MANIFEST_BYTES)
        if too_big or count >= MAX_MEMBERS:
            raise UsageError(
                f"{bundle} is over the limits for a bundle at {name!r}.",
                f"Split it. One may have {format_size(MAX_UNPACKED_BYTES)} in {MAX_MEMBERS:,} "
                f"files, with a manifest of {format_size(MAX_MANIFEST_BYTES)}.",
            )
        if content and is_text and name not in texts:
            texts[name] = content.read()
            if name == _MANIFEST:
                _check_format(texts[name], bundle)
        elif content and (match := _FILE.fullmatch(name)):
            if match[1] in present or _copy(content, folder / match[1]) != match[1]:
                raise UsageError(f"{bundle}: {name} is damaged or repeated.", _FETCH_AGAIN)
            present.add(match[1])
        else:
            raise UsageError(f"{bundle} holds {name!r}, which no bundle has.", _FETCH_AGAIN)
    return texts, present


def _copy(content: IO[bytes], destination: Path) -> str:
    digest = hashlib.sha256()
    with destination.open("wb") as file:
        while chunk := content.read(1 << 20):
            digest.update(chunk)
            file.write(chunk)
    destination.chmod(0o555)
    return digest.hexdigest()


def _check_format(text: bytes, bundle: str) -> None:
    try:
        found = json.loads(text)["format"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UsageError(f"{bundle}: {_MANIFEST} is damaged.", _FETCH_AGAIN) from error
    if found not in range(1, BUNDLE_FORMAT + 1):
        raise UsageError(
            f"{bundle} has bundle format {found!r}, "
            f"and this crossproof reads up to {BUNDLE_FORMAT}.",
            "Upgrade crossproof.",
        )


def _read_manifest(texts: dict[str, bytes], bundle: str) -> Manifest:
    for name in (_MANIFEST, _CHECKSUM):
        if name not in texts:
            raise UsageError(f"{bundle} lacks {name}, so is not a bundle.", _FETCH_AGAIN)
    if not texts[_CHECKSUM].startswith(hashlib.sha256(texts[_MANIFEST]).hexdigest().encode()):
        raise UsageError(f"{bundle}: {_MANIFEST} does not match its checksum.", _FETCH_AGAIN)
    try:
        return Manifest.model_validate_json(texts[_MANIFEST])
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise UsageError(
            f"{bundle}: {_MANIFEST} is not valid at '{where}': {first['msg']}.",
            "Use the crossproof that made the bundle, or a later one.",
        ) from error
