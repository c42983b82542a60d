"""The cache on disk: one checksummed file for each entry, the least recently used evicted first.

Any trouble here is a miss. The cache must never fail a run, or change its result.
"""

import contextlib
import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from crossproof.base import locations
from crossproof.base.errors import UsageError
from crossproof.base.schema import parse_size

MAX_FILE_BYTES = 256 << 20
_LAYOUT = "2"
"""The version of what entries hold. It names their folder, and packs carry it."""
_KEY = re.compile(r"[0-9a-f]{64}")
_CHECKSUM_DIGITS = 64
_ABANDONED_SECONDS = 3600
_PARTIAL = ".partial"


@dataclass(frozen=True)
class Entry:
    metadata: Any
    """Anything that JSON can hold."""
    files: list[bytes]


class EntryFile(NamedTuple):
    key: str
    size: int
    used: float
    """When it was last written or hit, in seconds since 1970."""


def machine_cache() -> tuple[Path, int]:
    """This machine's folder of entries, and the most bytes that it may hold."""
    try:
        limit = int(parse_size(os.environ.get("CROSSPROOF_CACHE_SIZE") or "2 GiB"))
    except ValueError as error:
        raise UsageError(f"CROSSPROOF_CACHE_SIZE: {error}.") from error
    return locations.home() / "cache" / _LAYOUT, limit


class Entries:
    """The cache's folder of entries. Threads may share this, and processes the folder."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._grown = False

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / key

    def get(self, key: str) -> Entry | None:
        data = self.read(key)
        if verified_checksum(key, data) is None:
            return None
        with contextlib.suppress(OSError):
            os.utime(self._path(key))
        files, start = [], data.find(b"\n", _CHECKSUM_DIGITS + 1) + 1
        try:
            metadata, sizes = json.loads(data[_CHECKSUM_DIGITS + 1 : start])
            for size in sizes:
                files.append(data[start : start + size])
                start += size
        except (ValueError, TypeError, RecursionError):
            return None  # Another machine wrote it, and a checksum is no signature.
        return Entry(metadata, files) if start == len(data) else None

    def put(self, key: str, entry: Entry) -> None:
        sizes = [len(file) for file in entry.files]
        if sum(sizes) > min(MAX_FILE_BYTES, self._max_bytes):
            return
        body = [json.dumps([entry.metadata, sizes]).encode(), b"\n", *entry.files]
        self._write(key, [_checksum(key, *body), b"\n", *body])

    def files(self) -> Iterator[EntryFile]:
        """Those that another machine could take."""
        for path in self._folder.glob("??/*"):
            with contextlib.suppress(OSError):
                status = path.stat()
                if _KEY.fullmatch(path.name) and status.st_size <= MAX_FILE_BYTES:
                    yield EntryFile(path.name, status.st_size, status.st_mtime)

    def read(self, key: str, most: int = -1) -> bytes:
        """An entry's file as it is, or nothing. This does not count as using it."""
        try:
            with self._path(key).open("rb") as file:
                return file.read(most)
        except OSError:
            return b""

    def checksum(self, key: str) -> str:
        """The one that the file claims, which stands for both its key and its content."""
        return self.read(key, _CHECKSUM_DIGITS).decode(errors="replace")

    def adopt(self, key: str, data: bytes, used: float) -> bool:
        """Take another machine's file, unless this one has its own."""
        return not self._path(key).exists() and self._write(key, [data], used)

    def _write(self, key: str, pieces: list[bytes], used: float | None = None) -> bool:
        path = self._path(key)
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            handle, partial = tempfile.mkstemp(_PARTIAL, dir=path.parent)
            try:
                with os.fdopen(handle, "wb") as file:
                    file.writelines(pieces)
                if used is not None:
                    os.utime(partial, (used, used))
                Path(partial).replace(path)
            except BaseException:
                Path(partial).unlink(missing_ok=True)
                raise
            self._grown = True
            return True
        return False

    def trim(self) -> None:
        """Evict down to the limit, if this run added anything."""
        if not self._grown:
            return
        found = []
        for path in self._folder.glob("??/*"):
            with contextlib.suppress(OSError):
                status = path.stat()
                if path == self._path(path.name) and not path.suffix:
                    found.append((status.st_mtime_ns, status.st_size, path))
                elif path.suffix == _PARTIAL and time.time() - status.st_mtime > _ABANDONED_SECONDS:
                    path.unlink()
        total = 0
        for _, size, path in sorted(found, reverse=True):
            total += size
            if total > self._max_bytes:
                with contextlib.suppress(OSError):
                    path.unlink()


def verified_checksum(key: str, data: bytes) -> str | None:
    """The checksum of an entry's file, if the file is whole and belongs to that key."""
    checksum = _checksum(key, memoryview(data)[_CHECKSUM_DIGITS + 1 :])
    return checksum.decode() if data.startswith(checksum + b"\n") else None


def _checksum(key: str, *body: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(key.encode())
    for piece in body:
        digest.update(piece)
    return digest.hexdigest().encode()
