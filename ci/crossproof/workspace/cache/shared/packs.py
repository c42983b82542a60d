"""A pack: many entry files in one gzip stream. It holds no path, only keys as raw bytes."""

import gzip
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from crossproof.workspace.cache.entries import MAX_FILE_BYTES

SUFFIX = ".pack"
_RECORD = struct.Struct(">32sQQ")
"""The key, when the entry was last used, and the size of the file that follows."""


class Packed(NamedTuple):
    """One entry's file, as a pack holds it."""

    key: str
    used: int
    """In seconds since 1970."""
    data: bytes


class UnreadablePack(Exception):
    """A damaged or foreign pack, whose earlier entries are good. Its text is a phrase about it."""


def write_pack(path: Path, layout: str, entries: Iterable[Packed]) -> int:
    """`layout` is the version of the entries' own format. Returns how many there were."""
    count = 0
    with gzip.open(path, "wb", compresslevel=1) as stream:
        stream.write(_opening(layout))
        for key, used, data in entries:
            stream.write(_RECORD.pack(bytes.fromhex(key), used, len(data)))
            stream.write(data)
            count += 1
    return count


def read_pack(path: Path, layout: str) -> Iterator[Packed]:
    opening = _opening(layout)
    try:
        with gzip.open(path) as stream:
            if stream.read(len(opening)) != opening:
                raise UnreadablePack("is not a pack of this version of crossproof")
            while record := stream.read(_RECORD.size):
                key, used, size = _RECORD.unpack(record)
                if size > MAX_FILE_BYTES or len(data := stream.read(size)) != size:
                    raise UnreadablePack("is damaged")
                yield Packed(key.hex(), used, data)
    except (OSError, EOFError, zlib.error, struct.error):
        raise UnreadablePack("is damaged") from None


def _opening(layout: str) -> bytes:
    return f"crossproof pack 1 of entries {layout}\n".encode()
