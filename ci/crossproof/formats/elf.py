"""What crossproof reads from the headers of an ELF file.

Every image comes through here, and pyelftools takes longer to open one than the linker takes to
make it. What is rare, or needs DWARF, uses pyelftools.
"""

import struct
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from crossproof.base.schema import Schema

LOAD, DYNAMIC = 1, 2
"""Kinds of segment."""

_NO_BITS = 8
WRITABLE, ALLOCATED, EXECUTABLE, _THREAD_LOCAL = 1, 2, 4, 0x400
_COPIED_TO_RAM = (".data", ".ram_code")
"""Even if they hold only code and constants. See `image.ld`."""


MAX_SYMBOLS = 256
_ARM, _OBJECT, _FUNCTION, THREAD_VARIABLE = 40, 1, 2, 6


class NotElf(ValueError):
    pass


class Segment(NamedTuple):
    """A program header, with its fields in the 32-bit order."""

    kind: int
    offset: int
    address: int
    physical_address: int
    file_size: int
    memory_size: int
    flags: int
    alignment: int


class _Section(NamedTuple):
    name_offset: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int

    @property
    def takes_room(self) -> bool:
        """`.tbss` is only a pattern. A linker script makes room for it in another section."""
        is_tbss = self.kind == _NO_BITS and self.flags & _THREAD_LOCAL
        return bool(self.flags & ALLOCATED and not is_tbss)


class Symbol(NamedTuple):
    value: int
    size: int
    info: int


class Footprint(Schema):
    flash: int
    """Code, constants and the initial values of variables."""
    static_ram: int
    flash_symbols: dict[str, int] = {}  # noqa: RUF012 - pydantic copies defaults
    static_symbols: dict[str, int] = {}  # noqa: RUF012
    """The sizes of what is in each, by name."""
    largest_frame: tuple[str, int] | None = None
    """A function and its bytes. Only for an image whose stack is measured by paint alone."""

    def less(self, other: "Footprint") -> "Footprint":
        """Only the largest symbols are kept."""
        # Alignment can leave a tiny engine a few bytes under the empty one.
        return Footprint(
            flash=max(self.flash - other.flash, 0),
            static_ram=max(self.static_ram - other.static_ram, 0),
            flash_symbols=_largest(self.flash_symbols, other.flash_symbols),
            static_symbols=_largest(self.static_symbols, other.static_symbols),
        )


def _largest(sizes: Mapping[str, int], less: Mapping[str, int]) -> dict[str, int]:
    return dict((Counter(sizes) - Counter(less)).most_common(MAX_SYMBOLS))


class Definition(NamedTuple):
    """A function or a variable."""

    name: str
    address: int
    size: int
    kind: int
    section: int

    @property
    def is_function(self) -> bool:
        return self.kind == _FUNCTION


class Elf:
    def __init__(self, content: bytes) -> None:
        """Raises NotElf."""
        if not content.startswith(b"\x7fELF") or len(content) < 64:
            raise NotElf
        self.content = content
        self.is_32_bit, self.is_little_endian = content[4] == 1, content[5] == 1
        header = self._layout("16x2xH4xWWW6xHHHHH").unpack_from(content)
        self.machine: int = header[0]
        self.entry: int = header[1]
        segments_at, sections_at, segment_size, segments, section_size, sections, names = header[2:]
        try:
            self.segments = [self._segment(segments_at + i * segment_size) for i in range(segments)]
            section = self._layout("IIWWWW")
            self._sections = [
                _Section(*section.unpack_from(content, sections_at + index * section_size))
                for index in range(sections)
            ]
            self._section_names = self._data(self._sections[names]) if sections else b""
        except (struct.error, IndexError, OverflowError) as error:
            raise NotElf from error

    @classmethod
    def read(cls, path: Path) -> "Elf":
        return cls(path.read_bytes())

    def _layout(self, fields: str) -> struct.Struct:
        """`W` stands for a word as wide as an address."""
        order = "<" if self.is_little_endian else ">"
        return struct.Struct(order + fields.replace("W", "I" if self.is_32_bit else "Q"))

    def _segment(self, at: int) -> Segment:
        if self.is_32_bit:
            return Segment(*self._layout("8I").unpack_from(self.content, at))
        kind, flags, *rest, alignment = self._layout("II6Q").unpack_from(self.content, at)
        return Segment._make([kind, *rest, flags, alignment])

    def _data(self, section: _Section) -> bytes:
        return self.content[section.offset : section.offset + section.size]

    def section(self, name: str) -> bytes:
        """Empty if there is none."""
        return next(map(self._data, self._sections_named(name)), b"")

    def _sections_named(self, name: str) -> Iterator[_Section]:
        wanted, names = f"{name}\0".encode(), self._section_names
        return (each for each in self._sections if names.startswith(wanted, each.name_offset))

    @property
    def awaits_link_time_optimisation(self) -> bool:
        """Then its symbols and its code are not yet what the link will make of them."""
        return b".gnu.lto_" in self._section_names

    @cached_property
    def footprint(self) -> Footprint:
        loaded = {at: each for at, each in enumerate(self._sections) if each.takes_room}
        copied = {each for name in _COPIED_TO_RAM for each in self._sections_named(name)}
        flash = {at for at, each in loaded.items() if each.kind != _NO_BITS}
        ram = {at for at, each in loaded.items() if each.flags & WRITABLE or each in copied}
        return Footprint(
            flash=sum(loaded[at].size for at in flash),
            static_ram=sum(loaded[at].size for at in ram),
            flash_symbols=self._sizes_in(flash),
            static_symbols=self._sizes_in(ram),
        )

    def _sizes_in(self, sections: Set[int]) -> dict[str, int]:
        sizes = Counter[str]()
        for each in self.definitions:
            if each.section in sections:
                sizes[each.name] += each.size
        return sizes

    @cached_property
    def declared(self) -> list[Definition]:
        """As the symbol table has them."""
        names, found = self.section(".strtab"), []
        entry = self._layout("IIIBxH" if self.is_32_bit else "IBxHQQ")
        for at, *rest in entry.iter_unpack(self.section(".symtab")):
            value, size, info, section = rest if self.is_32_bit else (*rest[2:], *rest[:2])
            if section and info & 15 in (_OBJECT, _FUNCTION, THREAD_VARIABLE):
                name = names[at : names.index(0, at)].decode(errors="replace")
                address = value & ~1 if info & 15 == _FUNCTION and self.machine == _ARM else value
                found.append(Definition(name, address, size, info & 15, section))
        return found

    @cached_property
    def definitions(self) -> list[Definition]:
        """In order of address. Of several names for one, the shortest stands."""
        found = sorted(self.declared, key=lambda e: (e.address, e.size, -len(e.name), e.name))
        distinct = list({each.address: each for each in found}.values())
        sized = map(self._sized, distinct, [*distinct[1:], None])
        return [each for each in sized if each.size]

    def _sized(self, definition: Definition, following: Definition | None) -> Definition:
        """In assembly a function may have no size, or run on into the next."""
        if not definition.is_function or definition.section >= len(self._sections):
            return definition
        section = self._sections[definition.section]
        end = min(section.address + section.size, following.address if following else 1 << 64)
        room = max(end - definition.address, 0)
        return definition._replace(size=min(definition.size or room, room))

    @cached_property
    def defined_names(self) -> frozenset[bytes]:
        """Of the symbols that it gives to other files, weak ones too."""
        names = self.section(".strtab")
        entry = self._layout("I8xBxH" if self.is_32_bit else "IBxH16x")
        return frozenset(
            names[at : names.index(0, at)]
            for at, info, section in entry.iter_unpack(self.section(".symtab"))
            if info >> 4 and section
        )

    def symbols(self, name: str) -> list[Symbol]:
        """All that have this very name, local ones too."""
        names, table = self.section(".strtab"), self.section(".symtab")
        entry = self._layout("4xIIB3x" if self.is_32_bit else "4xB3xQQ")
        found = []
        # A name may be stored as the end of a longer one, so each place where it occurs counts.
        for name_offset in _occurrences(names, f"{name}\0".encode()):
            for at in _occurrences(table, self._layout("I").pack(name_offset)):
                if at % entry.size == 0 and at + entry.size <= len(table):
                    fields = entry.unpack_from(table, at)
                    found.append(Symbol(*(fields if self.is_32_bit else (*fields[1:], fields[0]))))
        return found


def _occurrences(data: bytes, wanted: bytes) -> list[int]:
    found, at = [], data.find(wanted)
    while at >= 0:
        found.append(at)
        at = data.find(wanted, at + 1)
    return found
