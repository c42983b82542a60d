"""Unpacks a bundle, unless the last run unpacked the very same archive and left it whole."""

import os
from contextlib import suppress
from pathlib import Path

from crossproof.base.machine import python_fingerprint
from crossproof.base.roots import Roots
from crossproof.formats.bundle.archive import Bundle, unpack_bundle
from crossproof.formats.bundle.manifest import Manifest
from crossproof.workspace.cache.memo import Cache
from crossproof.workspace.workspace import UNPACKED, Workspace


def unpacked(workspace: Workspace, path: Path, number: int, name: str) -> Bundle:
    """`number` tells it from the run's other bundles. Errors call it `name`."""
    folder, cache = workspace.work / UNPACKED / str(number), workspace.cache
    identity = ["unpacked", python_fingerprint()]
    key = (
        cache.key(f"unpacking {path.name}", identity, {"bundle": path}, Roots())
        if path.is_file()
        else None
    )
    if key and (known := cache.recall(key)):
        with suppress(OSError, ValueError):
            manifest = Manifest.model_validate_json(known[1])
            earlier = workspace.last_unpacked / str(number)
            if _holds_exactly(cache, earlier, manifest):
                folder.parent.mkdir(exist_ok=True)
                return Bundle(manifest, earlier.rename(folder))
    bundle = unpack_bundle(path, folder, name)
    for sha256 in bundle.manifest.files:
        cache.contents.learn(bundle.file(sha256), sha256)
    if key:
        cache.remember(key, "", bundle.manifest.model_dump_json().encode())
    return bundle


def _holds_exactly(cache: Cache, folder: Path, manifest: Manifest) -> bool:
    files = list(folder.iterdir())
    return {file.name for file in files} == manifest.files and all(
        os.access(file, os.X_OK) and cache.contents.of(file) == file.name for file in files
    )
