"""The two ends of a job's share of the cache: a folder here, and packs in the store."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crossproof.workspace.cache.entries import Entries
from crossproof.workspace.cache.shared.packs import SUFFIX
from crossproof.workspace.cache.shared.scopes import Scopes

_BLOCK_BYTES = 4096


@dataclass(frozen=True)
class SharedCache:
    folder: Path
    max_bytes: int
    origin: Scopes
    name: str
    """Jobs with one name read each other's packs."""
    part: str
    """Each of them writes one pack, which no other job of the run writes."""

    @cached_property
    def entries(self) -> Entries:
        return Entries(self.folder, self.max_bytes)

    @property
    def layout(self) -> str:
        return self.folder.name

    @property
    def notes(self) -> Path:
        return self.folder / "shared"

    @property
    def own_pack(self) -> str | None:
        scope = self.origin.writable
        return scope and f"{scope}/{self.name}/{self.part}{SUFFIX}"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        self.notes.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.notes) as name:
            yield Path(name)


def room_for(size: int) -> int:
    """A tiny entry still takes a block, so the limit on size is one on their number too."""
    return max(size, _BLOCK_BYTES)
