"""Keeps the last run's bundle if this run would write the very same bytes."""

import contextlib
import hashlib
from pathlib import Path

from crossproof.base.hashing import file_sha256
from crossproof.base.machine import python_fingerprint
from crossproof.base.roots import Roots
from crossproof.formats.bundle.archive import BundleFiles, write_bundle
from crossproof.formats.bundle.manifest import Manifest
from crossproof.plan.cases import PlannedTarget
from crossproof.workspace.output.layout import BUNDLES
from crossproof.workspace.workspace import Workspace


def bundle_path(workspace: Workspace, target: PlannedTarget) -> Path:
    return workspace.out / BUNDLES / f"{target.name}.tar.gz"


def set_aside_bundle(workspace: Workspace, path: Path) -> None:
    """A run that fails must not leave an old bundle where its own would be."""
    name = str(path.relative_to(workspace.out))
    workspace.output.claim([name])
    with contextlib.suppress(OSError):
        path.replace(_set_aside(workspace, path))
    workspace.output.remove(name)


def publish_bundle(
    workspace: Workspace, path: Path, manifest: Manifest, files: BundleFiles
) -> None:
    with workspace.output.writing(str(path.relative_to(workspace.out))):
        _keep_or_write(workspace, path, workspace.secrets.hidden_in(manifest), files)


def _keep_or_write(
    workspace: Workspace, path: Path, manifest: Manifest, files: BundleFiles
) -> None:
    # A manifest has the hash of every other member.
    described = hashlib.sha256(manifest.model_dump_json().encode()).hexdigest()
    identity = ["bundle", described, python_fingerprint()]
    key = workspace.cache.key(f"packing {path.name}", identity, (), Roots())
    known, previous = key and workspace.cache.recall(key), _set_aside(workspace, path)
    if known and previous.is_file() and file_sha256(previous) == known[0]:
        workspace.cache.contents.learn(previous.replace(path), known[0])
        return
    previous.unlink(missing_ok=True)
    write_bundle(path, manifest, files)
    if key:
        workspace.cache.contents.learn(path, sha256 := file_sha256(path))
        workspace.cache.remember(key, sha256, b"")


def _set_aside(workspace: Workspace, path: Path) -> Path:
    return workspace.work / f"withdrawn-{path.name}"
