"""A .pte file's headers, and the data that it stores. runners/pte/schema.h names the fields."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from crossproof.base import git_lfs
from crossproof.base.errors import UsageError
from crossproof.tensors.flatbuffer import Corrupt, FlatTable, unpack

T = TypeVar("T")

_VERSION, _METHODS, _INLINE_CONSTANTS, _SEGMENTS, _CONSTANTS = 0, 1, 2, 4, 5
_SHORTEST_HEADER = 24


@dataclass(frozen=True)
class PteFile:
    root: FlatTable
    segments: tuple[memoryview, ...]

    @property
    def first_method(self) -> FlatTable:
        return item(self.root.children(_METHODS), 0)

    def constant(self, index: int, size: int) -> memoryview:
        if inline := self.root.children(_INLINE_CONSTANTS):
            return _part(memoryview(item(inline, index).blob(0)), 0, size)
        pieces = self.root.child(_CONSTANTS)
        if pieces is None:
            raise Corrupt("its constants are missing")
        segment = item(self.segments, pieces.integer(0, "I"))
        return _part(segment, item(pieces.integers(1, "Q"), index), size)


def open_container(data: bytes, name: str) -> PteFile:
    git_lfs.refuse_pointer(data, name)
    if not re.fullmatch(rb"ET\d\d", data[4:8]):
        raise UsageError(
            f"{name} is not a .pte file: it has no ET12 marker.",
            "Write the `buffer` of what ExecuTorch's to_executorch() returns.",
        )
    if data[4:8] != b"ET12":
        raise too_new(name, f"the marker {data[4:8].decode()}, not ET12")
    flatbuffer, stored = data, memoryview(b"")
    if re.fullmatch(rb"eh\d\d", data[8:12]):
        if data[8:12] != b"eh00":
            raise too_new(name, f"the header {data[8:12].decode()}, not eh00")
        flatbuffer, stored = _split(data)
    root = FlatTable.root(flatbuffer)
    if version := root.integer(_VERSION, "I"):
        raise too_new(name, f"schema version {version}, not 0")
    segments = root.children(_SEGMENTS)
    return PteFile(
        root, tuple(_part(stored, s.integer(0, "Q"), s.integer(1, "Q")) for s in segments)
    )


def too_new(name: str, found: str) -> UsageError:
    return UsageError(
        f"{name} is in a newer format, or corrupt: it has {found}.",
        "Export it with ExecuTorch 1.6 or earlier, or upgrade crossproof.",
    )


def item(items: Sequence[T], index: int) -> T:
    if not 0 <= index < len(items):
        raise Corrupt("an index is past the end of its list")
    return items[index]


def _split(data: bytes) -> tuple[bytes, memoryview]:
    """The flatbuffer, and the segments after it."""
    (length,), (size, start) = unpack(data, 12, "I"), unpack(data, 16, "Q", 2)
    flatbuffer = bytes(_part(memoryview(data), 0, size))
    if length < _SHORTEST_HEADER or 8 + length > size or 0 < start < size:
        raise Corrupt("its header contradicts itself")
    if not start:
        return flatbuffer, memoryview(b"")
    states_size = length >= _SHORTEST_HEADER + 8
    stored_size = unpack(data, 32, "Q")[0] if states_size else len(data) - start
    return flatbuffer, _part(memoryview(data), start, stored_size)


def _part(whole: memoryview, offset: int, size: int) -> memoryview:
    if size < 0 or offset + size > len(whole):
        raise Corrupt("stored data runs past its end")
    return whole[offset : offset + size]
