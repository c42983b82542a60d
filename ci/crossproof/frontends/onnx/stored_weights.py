"""Writes weights as their bytes, which are exact, and compile far faster than numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crossproof.frontends import c_values
from crossproof.tensors.spec import Array

HEADER = "model_weights.h"
_ASSEMBLY = "model_weights.s"
# A compiler takes 14 times an array's size in memory. The assembler only copies it.
_LEAST_ASSEMBLED_BYTES = 64 << 10
_LITTLE_ENDIAN = """\
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The weights are stored as little-endian bytes."
#endif
"""
_NO_EXECUTABLE_STACK = '    .section .note.GNU-stack,"",%progbits\n'


@dataclass(frozen=True)
class StoredWeight:
    name: str
    declaration: str
    """Of a member `values`, with its type and shape."""
    array: Array

    @property
    def symbol(self) -> str:
        return f"{self.name}_stored"


def write_weights(folder: Path, weights: Sequence[StoredWeight]) -> tuple[str, ...]:
    """Write HEADER, and give the names of any sources that must be linked with it."""
    assembly = []
    with (folder / HEADER).open("w", encoding="utf-8") as header:
        header.write(_LITTLE_ENDIAN)
        for each in weights:
            data = each.array.astype(each.array.dtype.newbyteorder("<"), copy=False).tobytes()
            if len(data) >= _LEAST_ASSEMBLED_BYTES:
                assembly.append(_included(folder, each, data))
                header.write(f"extern const struct {{ {each.declaration}; }} {each.symbol};\n")
            else:
                members = f"char bytes[{len(data) + 1}]; {each.declaration};"
                header.write(f"static const union {{ {members} }} {each.symbol} = {{\n")
                header.write(f"{c_values.long_string(data)}}};\n")
            header.write(f"#define {each.name} {each.symbol}.values\n")
    if not assembly:
        return ()
    (folder / _ASSEMBLY).write_text("".join([*assembly, _NO_EXECUTABLE_STACK]), encoding="utf-8")
    return (_ASSEMBLY,)


def _included(folder: Path, weight: StoredWeight, data: bytes) -> str:
    name, symbol = f"{weight.name}.bin", weight.symbol
    (folder / name).write_bytes(data)
    return f"""\
    .section .rodata.{symbol},"a",%progbits
    .balign {max(weight.array.itemsize, 4)}
    .globl {symbol}
    .type {symbol}, %object
    .size {symbol}, {len(data)}
{symbol}:
    .incbin "{name}"
"""
