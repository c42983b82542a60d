"""Hashes a file once in a run, for as long as it stays the same file."""

import os
import time
from pathlib import Path

from crossproof.base.hashing import file_sha256

_SETTLED_NS = 50_000_000


class Contents:
    """The hashes of the files that a run has read. Thread-safe."""

    def __init__(self) -> None:
        self._hashes: dict[tuple[int, ...], str] = {}

    def of(self, path: Path | str) -> str | None:
        """The file's hash, or None if there is no such file."""
        try:
            status = os.stat(path)  # noqa: PTH116 - this is the hot path when all is cached
            if known := self._hashes.get(_version(status)):
                return known
            # A file's clock is coarse: a young file may yet be replaced within the same tick.
            settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
            content = file_sha256(path)
        except OSError:
            return None
        if settled:
            self._hashes[_version(status)] = content
        return content

    def matches(self, path: str, content: str | None) -> bool:
        # Most paths are ones that must stay absent, and an exception for each is slow.
        return self.of(path) == content if os.access(path, os.F_OK) else content is None

    def learn(self, path: Path, content: str) -> None:
        """Only for a file that the caller has just hashed, and that nobody else writes."""
        self._hashes[_version(path.stat())] = content


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
