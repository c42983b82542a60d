"""Writes one gzip stream on several threads. The bytes do not depend on how many."""

import io
import struct
import zlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, BinaryIO

_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # Deflate, with no name, time or system.
_BLOCK_BYTES = 1 << 20
_LEVEL = 1  # On images, level 3 saves 2% and takes a quarter longer.


class _Blocks(io.RawIOBase):
    def __init__(self, file: BinaryIO, pool: ThreadPoolExecutor, most_waiting: int) -> None:
        self._file = file
        self._pool = pool
        self._most_waiting = most_waiting
        self._unsent = bytearray()
        self._waiting: deque[Future[bytes]] = deque()
        self._checksum = self._size = 0

    def tell(self) -> int:
        return self._size

    def write(self, data: Any) -> int:
        self._checksum, self._size = zlib.crc32(data, self._checksum), self._size + len(data)
        self._unsent += data
        while len(self._unsent) >= _BLOCK_BYTES:
            self._send(zlib.Z_SYNC_FLUSH)
            if len(self._waiting) > self._most_waiting:
                self._file.write(self._waiting.popleft().result())
        return len(data)

    def finish(self) -> None:
        self._send(zlib.Z_FINISH)
        self._file.writelines(each.result() for each in self._waiting)
        self._file.write(struct.pack("<II", self._checksum, self._size & 0xFFFFFFFF))

    def _send(self, ending: int) -> None:
        self._waiting.append(self._pool.submit(_deflate, self._unsent[:_BLOCK_BYTES], ending))
        del self._unsent[:_BLOCK_BYTES]


def _deflate(block: bytearray, ending: int) -> bytes:
    """A sync flush ends on a byte, so that the next block can simply follow."""
    compressor = zlib.compressobj(_LEVEL, wbits=-zlib.MAX_WBITS)
    return compressor.compress(block) + compressor.flush(ending)


@contextmanager
def compressing(file: BinaryIO, threads: int) -> Iterator[io.RawIOBase]:
    file.write(_HEADER)
    with ThreadPoolExecutor(threads) as pool:
        blocks = _Blocks(file, pool, 2 * threads)
        yield blocks
        blocks.finish()
