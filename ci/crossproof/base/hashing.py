"""Content hashes."""

import hashlib
import os
from pathlib import Path


def file_sha256(path: Path | str) -> str:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        digest = hashlib.sha256()
        # Not hashlib.file_digest, whose buffer takes longer to make than most files to read.
        while chunk := file.read(1 << 16):
            digest.update(chunk)
        return digest.hexdigest()


def folder_digest(folder: Path, suffixes: tuple[str, ...] = ("",)) -> str:
    """Of the names and contents of the files in it, wherever it is."""
    digest, top = hashlib.sha256(), str(folder)
    for parent, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(each for each in files if each.endswith(suffixes)):
            content = file_sha256(f"{parent}/{name}")
            digest.update(os.fsencode(f"{parent[len(top) :]}/{name} {content}\n"))
    return digest.hexdigest()


def short_hash(*parts: str, digits: int = 12) -> str:
    """Enough of a hash to tell one run's files apart."""
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:digits]
