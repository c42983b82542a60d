"""Remembers the files that some work wrote, for as long as the files that it read are the same."""

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from crossproof.base.redaction.secrets import Secrets
from crossproof.base.roots import Roots
from crossproof.workspace.cache.contents import Contents
from crossproof.workspace.cache.entries import Entries, Entry

_log = logging.getLogger(__name__)
_NO_ENTRY = "it is new, or its command, its tools or one of its inputs has changed"


@dataclass(eq=False)
class Record:
    """The files that some pieces of work read, with the hash that each then had."""

    leaves_out: tuple[str, ...]
    """The starts of paths that are of no interest."""
    files: dict[str, str | None] = field(default_factory=dict)
    unsettled: set[object] = field(default_factory=set)
    """The work that is not in the cache, and so may have read more."""

    @property
    def is_whole(self) -> bool:
        return not self.unsettled

    def add(self, files: Iterable[tuple[str, str | None]]) -> None:
        for path, content in files:
            if not path.startswith(self.leaves_out) and (
                self.files.setdefault(path, content) != content
            ):
                self.unsettled.add(path)


_records: list[Record] = []


def log_uncached(label: str, why: str) -> None:
    """Tell `--verbose` why some work cannot be taken from the cache, or was not put there."""
    _log_miss(label, why)
    for record in tuple(_records):
        record.unsettled.add(label)


def _log_miss(label: str, why: str) -> None:
    _log.debug("not cached: %s: %s", label, why)


def for_log(text: str, roots: Roots) -> str:
    """Secrets go first: one that is a path is no longer found once its root is cut off."""
    return roots.portable(roots.redacted(text))


@dataclass(frozen=True)
class CacheKey:
    """Identifies one piece of work by all that it depends on. It is made before the work starts."""

    label: str
    """What `--verbose` calls the work."""
    digest: str
    roots: Roots
    inputs: Sequence[Path]
    made_ns: int
    work: object = field(default_factory=object, compare=False)
    """Stands for the piece of work, in any variant."""

    def variant(self, how: str) -> "CacheKey":
        """For the same work, done another way."""
        return replace(self, digest=hashlib.sha256(f"{self.digest} {how}".encode()).hexdigest())


class _Metadata(BaseModel):
    """What an entry holds beside its files. It may come from another machine, so it is checked."""

    text: str
    names: list[str] = []
    modes: list[int] = []
    discovered: list[tuple[str, str, str | None]] = []
    """A root, a path under it, and the file's hash."""


class Cache:
    """What earlier work wrote, by its cache key. Thread-safe."""

    def __init__(
        self, folder: Path, max_bytes: int, *, enabled: bool = True, secrets: Secrets | None = None
    ) -> None:
        """Nothing that holds one of `secrets` is stored, since entries get shared."""
        self._secrets = secrets
        self._entries = Entries(folder, max_bytes)
        self.enabled = enabled
        self.contents = Contents()
        self._record: Record | None = None

    @contextmanager
    def recording(self, leaving_out: Iterable[Path]) -> Iterator[Record]:
        """Notes what all the work in the block reads, whether it is done or found."""
        record = self._record = Record(tuple(f"{each}/" for each in leaving_out))
        _records.append(record)
        try:
            yield record
        finally:
            _records.remove(record)
            self._record = None

    def key(
        self, label: str, identity: Any, inputs: Sequence[Path] | Mapping[str, Path], roots: Roots
    ) -> CacheKey | None:
        """`identity` is JSON that holds all else that the work depends on.

        Inputs that the work sees under other names are given by those.
        """
        if not self.enabled:
            log_uncached(label, "--no-cache was given")
            return None
        made_ns = time.time_ns()
        paths = list(inputs.values() if isinstance(inputs, Mapping) else inputs)
        texts = [str(path) for path in paths]
        names: list[Any] = [*inputs] if isinstance(inputs, Mapping) else [*map(roots.split, texts)]
        contents = [*map(self.contents.of, texts)]
        digest = hashlib.sha256(json.dumps([identity, names, contents]).encode()).hexdigest()
        key = CacheKey(label, digest, roots, paths, made_ns)
        if record := self._record:
            record.unsettled.add(key.work)
            record.add(zip(texts, contents, strict=True))
        return key

    def recall(self, *keys: CacheKey) -> tuple[str, bytes] | None:
        """What `remember` was given for the first of `keys` that it has, or None on a miss."""
        found = self._find(*keys)
        return (found[0].text, found[1][0]) if found and len(found[1]) == 1 else None

    def remember(
        self, key: CacheKey, text: str, data: bytes, read: Mapping[str, str | None] | None = None
    ) -> None:
        """`read` is as in a Record."""
        if all(self.contents.matches(path, content) for path, content in (read or {}).items()):
            self._put(key, _Metadata(text=text), [data], [*(read or ())])

    def restore(
        self, key: CacheKey | tuple[CacheKey, ...], outputs: Sequence[Path] | Path
    ) -> str | None:
        """Write the remembered files and return the remembered text, or None on a miss.

        `outputs` is the files in their order at `save`, or the folder that held them. Of several
        keys, the first that has an entry is taken.
        """
        keys = key if isinstance(key, tuple) else (key,)
        if (found := self._find(*keys)) is None:
            return None
        metadata, files = found
        paths = (
            [outputs / name for name in metadata.names] if isinstance(outputs, Path) else outputs
        )
        if not len(paths) == len(metadata.modes) == len(files):
            log_uncached(keys[0].label, "its entry is damaged")
            return None
        for path, mode, data in zip(paths, metadata.modes, files, strict=True):
            _write(path, mode & 0o777, data)
        return metadata.text

    def save(
        self,
        key: CacheKey,
        outputs: Sequence[Path],
        text: str = "",
        discovered: Sequence[str] = (),
        folder: Path | None = None,
    ) -> None:
        """`discovered` is what else the work read, and what it would have read had it existed."""
        try:
            files = [path.read_bytes() for path in outputs]
            modes = [path.stat().st_mode & 0o777 for path in outputs]
        except OSError:
            return
        names = [str(path.relative_to(folder)) for path in outputs] if folder else []
        self._put(key, _Metadata(text=text, names=names, modes=modes), files, discovered)

    def trim(self) -> None:
        self._entries.trim()

    def _find(self, *keys: CacheKey) -> tuple[_Metadata, list[bytes]] | None:
        reasons = []
        for key in keys:
            if not isinstance(found := self._look_up(key), str):
                return found
            reasons.append(found)
        if keys:
            _log_miss(keys[0].label, min(reasons, key=_NO_ENTRY.__eq__))
        return None

    def _look_up(self, key: CacheKey) -> tuple[_Metadata, list[bytes]] | str:
        """The entry, or why it cannot be used."""
        if (entry := self._entries.get(key.digest)) is None:
            return _NO_ENTRY
        try:
            metadata = _Metadata.model_validate(entry.metadata)
        except ValidationError:
            return "its entry is damaged"
        if any(name.startswith("/") or ".." in name.split("/") for name in metadata.names):
            return "its entry is damaged"
        read = [(key.roots.join(root, rest), each) for root, rest, each in metadata.discovered]
        for path, content in read:
            if not self.contents.matches(path, content):
                return f"{for_log(path, key.roots)} has changed"
        self._settle(key, read)
        return metadata, entry.files

    def _settle(self, key: CacheKey, read: Iterable[tuple[str, str | None]]) -> None:
        if record := self._record:
            record.add(read)
            record.unsettled.discard(key.work)

    def _put(
        self, key: CacheKey, metadata: _Metadata, files: list[bytes], discovered: Sequence[str]
    ) -> None:
        contents = {path: self.contents.of(path) for path in discovered}
        # A file that was edited during the work may not be what the work saw.
        read = [*map(str, key.inputs), *(path for path in discovered if contents[path])]
        if any(_changed_since(path, key.made_ns) for path in read):
            log_uncached(key.label, "one of its inputs changed while it ran")
            return
        portable = [(*key.roots.split(path), content) for path, content in contents.items()]
        if self._secrets and self._secrets.are_in(metadata.text, [*files, repr(portable).encode()]):
            log_uncached(key.label, "it holds a value from the environment")
            return
        self._settle(key, contents.items())
        self._entries.put(
            key.digest, Entry(metadata.model_dump() | {"discovered": portable}, files)
        )


def _write(path: Path, mode: int, data: bytes) -> None:
    if os.path.lexists(path):
        path.unlink()
    elif not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(data)
        os.fchmod(file.fileno(), mode)


def _changed_since(path: str, moment_ns: int) -> bool:
    try:
        return os.stat(path).st_ctime_ns > moment_ns  # noqa: PTH116 - once for each header
    except OSError:
        return False
