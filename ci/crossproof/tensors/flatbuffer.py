"""Reads a flatbuffer, checking every offset."""

import struct
from dataclasses import dataclass
from typing import Any


class Corrupt(ValueError):
    """A file breaks the format. Its text completes "the file is truncated or corrupt: ..."."""


def unpack(data: bytes, at: int, code: str, count: int = 1) -> tuple[Any, ...]:
    if not 0 <= at <= len(data) - count * struct.calcsize(f"<{code}"):
        raise Corrupt("an offset leads past its end")
    return struct.unpack_from(f"<{count}{code}", data, at)


def _follow(data: bytes, at: int) -> int:
    offset: int = unpack(data, at, "I")[0]
    if offset == 0 or offset % 4:
        raise Corrupt("an offset is zero or misaligned")
    return at + offset


@dataclass(frozen=True)
class FlatTable:
    """A table. Fields go by number and by `struct` code, and an absent one is zero or empty."""

    data: bytes
    at: int

    @classmethod
    def root(cls, data: bytes) -> "FlatTable":
        return cls(data, _follow(data, 0))

    def integer(self, field: int, code: str) -> int:
        at = self._find(field)
        return unpack(self.data, at, code)[0] if at else 0

    def real(self, field: int) -> float:
        at = self._find(field)
        return unpack(self.data, at, "d")[0] if at else 0.0

    def child(self, field: int) -> "FlatTable | None":
        at = self._find(field)
        return FlatTable(self.data, _follow(self.data, at)) if at else None

    def integers(self, field: int, code: str) -> tuple[int, ...]:
        start, count = self._vector(field, struct.calcsize(f"<{code}"))
        return unpack(self.data, start, code, count)

    def children(self, field: int) -> list["FlatTable"]:
        start, count = self._vector(field, 4)
        return [FlatTable(self.data, _follow(self.data, start + 4 * i)) for i in range(count)]

    def blob(self, field: int) -> bytes:
        start, count = self._vector(field, 1)
        return self.data[start : start + count]

    def text(self, field: int) -> str:
        start, count = self._vector(field, 1)
        if start and unpack(self.data, start + count, "B")[0]:
            raise Corrupt("a name has the wrong length")
        return self.blob(field).decode(errors="backslashreplace")

    def _vector(self, field: int, width: int) -> tuple[int, int]:
        vector = self.child(field)
        if vector is None:
            return 0, 0
        (count,) = unpack(self.data, vector.at, "I")
        if vector.at + 4 + count * width > len(self.data):
            raise Corrupt("a list runs past its end")
        return vector.at + 4, count

    def _find(self, field: int) -> int:
        layout = self.at - unpack(self.data, self.at, "i")[0]
        # The table's size follows, and means nothing: tables of other sizes may share the layout.
        (layout_size,) = unpack(self.data, layout, "H")
        if layout_size < 4 or layout_size % 2:
            raise Corrupt("a table's layout has an impossible size")
        if 4 + 2 * field >= layout_size:
            return 0
        offset: int = unpack(self.data, layout + 4 + 2 * field, "H")[0]
        if 0 < offset < 4:
            raise Corrupt("a field lies outside its table")
        return self.at + offset if offset else 0
