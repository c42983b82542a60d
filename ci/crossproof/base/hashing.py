"""Content hashes."""

import hashlib
from pathlib import Path


def file_sha256(path: Path | str) -> str:
    # Not hashlib.file_digest, which takes longer to clear its buffer than to read most files.
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while chunk := file.read(1 << 16):
            digest.update(chunk)
    return digest.hexdigest()


def short_hash(*parts: str) -> str:
    """Enough of a hash to tell one run's files apart."""
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:12]
