"""The requests that `runners/harness/calls/main.c` obeys.

They are records of kinds that only it reads, so a bundle holds them as a case's inputs.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

from crossproof.tensors.spec import DTYPE_CODES, MAX_RANK

_IN_SYMBOLS, _ABSOLUTE = 254, 255
_NAME_BYTES = 64
_LOCATION = struct.Struct("<I4xQ")
_HEAD = struct.Struct("<IIIIIIQ")
_TENSOR_TYPE = struct.Struct(f"<{2 + MAX_RANK}I")


class _Kind(IntEnum):
    RESERVE, GUARD, RELEASE, WRITE, POINT, CALL, CHECK, READ, METRICS, ANSWER = range(64, 74)


class Location(NamedTuple):
    """An address, told in a way that holds in any run of the image."""

    base: int
    """Which reservation, in the order that they were made."""
    offset: int

    @classmethod
    def absolute(cls, address: int) -> "Location":
        return cls(_ABSOLUTE, address)

    @classmethod
    def of_symbol(cls, index: int) -> "Location":
        return cls(_IN_SYMBOLS, index)

    def plus(self, offset: int) -> "Location":
        return Location(self.base, self.offset + offset)


_NOWHERE = Location.absolute(0)


def _request(
    kind: _Kind,
    at: Location = _NOWHERE,
    size: int = 0,
    index: int = 0,
    more: bytes = b"",
    band: int = 0,
) -> bytes:
    return (
        _HEAD.pack(kind, _HEAD.size - 8 + len(more), size, index, at.base, band, at.offset) + more
    )


def reserve(size: int) -> bytes:
    """The answer has its address, as the metric `reserved`."""
    return _request(_Kind.RESERVE, size=size)


def guard(at: Location, size: int, index: int, band: int) -> bytes:
    return _request(_Kind.GUARD, at, size, index, band=band)


def release(at: Location, size: int) -> bytes:
    return _request(_Kind.RELEASE, at, size)


def write(at: Location, data: bytes) -> bytes:
    return _request(_Kind.WRITE, at, len(data), more=data)


def point(slot: Location, target: Location) -> bytes:
    return _request(_Kind.POINT, slot, more=_LOCATION.pack(*target))


def call(symbol: int, frame: Location) -> bytes:
    return _request(_Kind.CALL, frame, index=symbol)


def check(at: Location, size: int, index: int, band: int, name: str) -> bytes:
    """A damaged guard is a fault, which gives the name."""
    text = name.replace(" ", "").encode()[:_NAME_BYTES].ljust(_NAME_BYTES, b"\0")
    return _request(_Kind.CHECK, at, size, index, text, band)


def read(at: Location, shape: tuple[int, ...], dtype: str = "uint8") -> bytes:
    """The answer has it as its next tensor."""
    padded = (*shape, *[0] * (MAX_RANK - len(shape)))
    return _request(_Kind.READ, at, more=_TENSOR_TYPE.pack(DTYPE_CODES[dtype], len(shape), *padded))


METRICS = _request(_Kind.METRICS)
"""Asks for those of the last call."""
ANSWER = _request(_Kind.ANSWER)
"""Ends the stream of answers so far."""
