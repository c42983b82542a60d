"""Turns the files, folders and URLs that a user names into checked bundles."""

import fnmatch
import itertools
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from crossproof.base.errors import UsageError
from crossproof.base.machine import python_fingerprint
from crossproof.base.roots import Roots
from crossproof.formats.bundle.archive import (
    MAX_UNPACKED_BYTES,
    Bundle,
    is_unpacked_bundle,
    unpack_bundle,
)
from crossproof.formats.bundle.manifest import Manifest
from crossproof.github.runs import parse_run_url
from crossproof.store.downloads import download_https, download_s3
from crossproof.store.transfer.addresses import without_secrets
from crossproof.store.transfer.receive import Download
from crossproof.workspace.cache.memo import Cache
from crossproof.workspace.workspace import UNPACKED, Workspace

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SUFFIXES = (".tar.gz", ".tgz", ".tar")
_WHAT_IT_TAKES = (
    "Give a TARGET.tar.gz from `crossproof package`, a zip or folder of them, "
    "an https or s3 URL of one, or the URL of a GitHub Actions run."
)
# zipfile raises RuntimeError for a password, and its subclass for an unknown compression.
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True)
class _Found:
    path: Path
    name: str
    """What messages call it."""


def open_bundles(
    workspace: Workspace,
    sources: Sequence[str],
    cases: Sequence[str] = (),
    artifacts: Sequence[str] = (),
) -> list[Bundle]:
    """One bundle a target. With `cases`, only the bundles that hold one of them."""
    finder = _BundleFinder(workspace, cases, artifacts)
    found = [each for source in sources for each in finder.find(source)]
    if artifacts and not finder.asked_github:
        raise UsageError("--artifact chooses among a GitHub run's artifacts.", "Leave it out.")

    def unpack(index: int) -> Bundle:
        return _unpacked(workspace, found[index].path, index, found[index].name)

    bundles = workspace.each("", unpack, range(len(found)))
    # Where nothing matches, all are kept for the selection to suggest the nearest case.
    bundles = {index: each for index, each in bundles.items() if _holds(each, cases)} or bundles
    firsts: dict[str, int] = {}
    for index, bundle in bundles.items():
        first = firsts.setdefault(bundle.manifest.target, index)
        if bundles[first].manifest != bundle.manifest:
            raise UsageError(
                f"Two of the bundles are for {bundle.manifest.target}: "
                f"{found[first].name} and {found[index].name}.",
                "Replay them one by one. For a GitHub run, choose one with --artifact.",
            )
    return [bundles[index] for index in firsts.values()]


def _unpacked(workspace: Workspace, path: Path, number: int, name: str) -> Bundle:
    """Reuses the last run's folder, if that came from the very same archive and is still whole.

    `number` tells it from the run's other bundles. Errors call it `name`.
    """
    folder, cache = workspace.work / UNPACKED / str(number), workspace.cache
    identity = ["unpacked", python_fingerprint()]
    label = f"unpacking {path.name}"
    key = cache.key(label, identity, {"bundle": path}, Roots()) if path.is_file() else None
    if key and (known := cache.recall(key)):
        with suppress(OSError, ValueError):
            manifest = Manifest.model_validate_json(known[1])
            earlier = workspace.from_last_run(UNPACKED) / str(number)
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


def _holds(bundle: Bundle, patterns: Sequence[str]) -> bool:
    ids = [case.label.id for case in bundle.manifest.cases]
    return any(pattern in ids or fnmatch.filter(ids, pattern) for pattern in patterns)


class _BundleFinder:
    def __init__(self, workspace: Workspace, cases: Sequence[str], names: Sequence[str]) -> None:
        self._workspace = workspace
        self._cases = cases
        self._artifact_names = names
        self._numbers = itertools.count()
        self.asked_github = False

    def find(self, source: str) -> list[_Found]:
        if _URL.match(source):
            files = self._download(source)
        elif source and os.path.exists(source):  # noqa: PTH110 - Path's raises on a long name
            files = list(_files_in(Path(source)))
        else:
            raise UsageError(f"Cannot read '{source}': there is no such file.", _WHAT_IT_TAKES)
        if found := [bundle for file in files for bundle in self._unzipped(file)]:
            return found
        name = without_secrets(source) if _URL.match(source) else source
        raise UsageError(f"{name} holds no bundle.", _WHAT_IT_TAKES)

    def _new_path(self) -> Path:
        folder = self._workspace.work / "downloads"
        folder.mkdir(exist_ok=True)
        return folder / str(next(self._numbers))

    def _download(self, url: str) -> list[_Found]:
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise UsageError(f"The URL is malformed: {error}.", _WHAT_IT_TAKES) from error
        path = self._new_path()
        if run := parse_run_url(url):
            from crossproof.replay.artifacts import download_artifacts

            self.asked_github = True
            files = download_artifacts(
                self._workspace, run, path, self._artifact_names, self._cases
            )
            return [_Found(file, name) for name, file in files.items()]
        wanted = Download(limit=MAX_UNPACKED_BYTES, progress=self._workspace.progress)
        if parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK):
            download_https(url, path, wanted)
        elif parts.scheme == "s3":
            download_s3(url, path, wanted)
        else:
            raise UsageError(f"A bundle is not fetched over {parts.scheme}.", _WHAT_IT_TAKES)
        return [_Found(path, without_secrets(url))]

    def _unzipped(self, file: _Found) -> Iterator[_Found]:
        """The bundles in a zip, or else the file itself."""
        if not _is_zip(file.path):
            yield file
            return
        try:
            with zipfile.ZipFile(file.path) as archive:
                members = [each for each in archive.infolist() if _is_bundle_name(each.filename)]
                if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                    raise UsageError(f"{file.name} is over the limits for a bundle.", "Split it.")
                for member in members:
                    path = self._new_path()  # Never the member's own name.
                    with archive.open(member) as content, path.open("wb") as copy:
                        shutil.copyfileobj(content, copy)
                    yield _Found(path, f"{member.filename} in {file.name}")
        except _BAD_ZIP as error:
            raise UsageError(
                f"{file.name} is not a whole zip: {error}.", "Download it again."
            ) from error


def _files_in(path: Path) -> Iterator[_Found]:
    if not path.is_dir() or is_unpacked_bundle(path):
        yield _Found(path, str(path))
        return
    # In an output folder, the rest is not for replaying.
    top = path / "bundles" if (path / "bundles").is_dir() else path
    for parent, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if is_unpacked_bundle(Path(parent)):
            yield _Found(Path(parent), parent)
        for file in (Path(parent, name) for name in sorted(files)):
            if file.is_file() and (_is_bundle_name(file.name) or file.suffix == ".zip"):
                yield _Found(file, str(file))


def _is_bundle_name(name: str) -> bool:
    return name.endswith(_SUFFIXES) and not name.rpartition("/")[2].startswith(".")


def _is_zip(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(2) == b"PK"
