"""Writes large weights as C strings, which are exact, and compile far faster than numbers."""

from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from crossproof.frontends import c_values
from crossproof.tensors.spec import Array

_BYTES_A_LINE, _LINES_AT_ONCE = 64, 4096
# Each byte's spelling, padded with zeroes.
_SPELLINGS = np.array([c_values.string(bytes([byte]))[1:-1] for byte in range(256)], "S4")


@dataclass(frozen=True)
class StoredWeight:
    name: str
    declaration: str
    """Of a member `values`, with its type and shape."""
    array: Array

    @property
    def symbol(self) -> str:
        return f"{self.name}_stored"

    def write(self, file: BinaryIO) -> None:
        """A piece at a time, since its text is three times its size."""
        little_endian = self.array.astype(self.array.dtype.newbyteorder("<"), copy=False)
        data, step = little_endian.ravel().view(np.uint8), _BYTES_A_LINE * _LINES_AT_ONCE
        members = f"    char bytes[{data.size + 1}];\n    {self.declaration};\n"
        file.write(f"static const union {{\n{members}}} {self.symbol} = {{\n".encode())
        for start in range(0, data.size, step):
            text, width = _SPELLINGS[data[start : start + step]].tobytes(), 4 * _BYTES_A_LINE
            lines = (b'    "%s"\n' % text[at : at + width] for at in range(0, len(text), width))
            file.write(b"".join(lines).replace(b"\0", b""))
        file.write(f"}};\n#define {self.name} {self.symbol}.values\n".encode())
