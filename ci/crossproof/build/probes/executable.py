"""A 32-bit little-endian ELF executable, read and changed by address."""

import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from crossproof.build.probes.instruction_sets import ARM
from crossproof.formats.elf import LOAD, Elf, Segment

_NAME_AND_VALUE = struct.Struct("<II8x")
_VALUE_AND_INFO = struct.Struct("<4xI4xB3x")
_SEGMENT = struct.Struct("<8I")
_XTENSA_PROPERTY = struct.Struct("<III")
_XTENSA_INSTRUCTIONS = 0x2
_MAPPING_SYMBOL = re.compile(rb"\$([dtx])")
_FUNCTION = 2
_READ_AND_EXECUTE = 5
_E_PHOFF, _E_PHNUM = 28, 44


class Global(NamedTuple):
    """A global symbol."""

    address: int
    size: int


class Executable:
    def __init__(self, elf: Elf) -> None:
        self.content = bytearray(elf.content)
        self._elf = elf
        self._segments = list(elf.segments)
        self._globals: dict[str, Global | None] = {}

    def find(self, name: str) -> Global | None:
        if name not in self._globals:
            self._globals[name] = None
            for value, size, info in self._elf.symbols(name):
                if info >> 4:
                    self._globals[name] = Global(self._address_of(value, info), size)
        return self._globals[name]

    def address(self, name: str) -> int:
        found = self.find(name)
        if found is None:
            raise KeyError(name)
        return found.address

    def _address_of(self, value: int, info: int) -> int:
        is_thumb = self._elf.machine == ARM and info & 15 == _FUNCTION
        return value & ~1 if is_thumb else value

    def functions_named(self, name: str) -> list[int]:
        return [self._address_of(value, info) for value, _, info in self._elf.symbols(name)]

    def function_starts(self) -> list[int]:
        """In order."""
        symbols = _VALUE_AND_INFO.iter_unpack(self._elf.section(".symtab"))
        return sorted(self._address_of(*each) for each in symbols if each[1] & 15 == _FUNCTION)

    def code_from(self, address: int) -> Iterator[bytes]:
        """With the constants among it. Each part starts at an even address."""
        for segment in self._segments:
            start = max(address & ~1, segment.address)
            end = min(self.address("crossproof_code_end"), segment.address + segment.file_size)
            if segment.kind == LOAD and start < end:
                yield self.read(start, end - start)

    def instruction_runs(self) -> Iterator[range]:
        """The addresses that the assembler marked as instructions, not as constants or padding."""
        for address, size, flags in _XTENSA_PROPERTY.iter_unpack(self._elf.section(".xt.prop")):
            if flags & _XTENSA_INSTRUCTIONS and self._holding(address):
                yield range(address, address + size)
        names, table = self._elf.section(".strtab"), self._elf.section(".symtab")
        kinds = {found.start(): found[1] for found in _MAPPING_SYMBOL.finditer(names)}
        # At one address, `$d` sorts first and so covers nothing.
        marks = sorted(
            (address, kinds[name])
            for name, address in _NAME_AND_VALUE.iter_unpack(table)
            if name in kinds
        )
        for (start, kind), (end, _) in pairwise([*marks, (1 << 32, b"d")]):
            if kind != b"d" and (segment := self._holding(start)):
                last = segment.address + segment.file_size
                code_end = self.address("crossproof_code_end")
                yield range(start, min(end, code_end if start <= code_end else last))

    def _holding(self, address: int) -> Segment | None:
        for segment in self._segments:
            if segment.kind == LOAD and 0 <= address - segment.address < segment.file_size:
                return segment
        return None

    def _span(self, address: int, size: int) -> slice:
        segment = self._holding(address)
        if segment is None:
            raise ValueError(f"nothing is loaded at {address:#x}")
        start = segment.offset + address - segment.address
        return slice(start, start + size)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.content[self._span(address, size)])

    def write(self, address: int, data: bytes) -> None:
        self.content[self._span(address, len(data))] = data

    def end_of_contents(self, below: int) -> int:
        return max(
            each.address + each.memory_size for each in self._segments if each.address < below
        )

    def add_code(self, address: int, physical_address: int, data: bytes) -> None:
        """Load `data` too. It gets no section, so it adds nothing to the image's sizes."""
        self.content += bytes(-len(self.content) % 4)
        place = (len(self.content), address, physical_address, len(data), len(data))
        self._segments.append(Segment(LOAD, *place, _READ_AND_EXECUTE, 4))
        self.content += data + bytes(-len(data) % 4)
        struct.pack_into("<I", self.content, _E_PHOFF, len(self.content))
        struct.pack_into("<H", self.content, _E_PHNUM, len(self._segments))
        for segment in sorted(self._segments, key=lambda each: each.address):
            self.content += _SEGMENT.pack(*segment)
