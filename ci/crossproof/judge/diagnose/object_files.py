"""Looks into the object files of a failed link, for what the linker leaves out or gets wrong."""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from crossproof.formats.elf import ALLOCATED, EXECUTABLE, WRITABLE
from crossproof.judge.diagnose.dwarf import CompilationUnit
from crossproof.judge.diagnose.places import Place
from crossproof.judge.diagnose.plain_names import plain_name

T = TypeVar("T")

_MEMBER = re.compile(r"(.+)\(([^()]+)\)")
_ARCHIVE_MAGIC, _MEMBER_HEADER_SIZE = b"!<arch>\n", 60
_XTENSA_32 = 1
_SECTION_SPACING = 1 << 20
_EARLY_DEBUG = re.compile(rb"\.gnu\.debuglto_(\.debug_\w+)")
_NEEDED_DWARF = (".debug_info", ".debug_line", ".debug_ranges", ".debug_rnglists")


class DwarfBudget:
    """How much debug information one diagnosis may read, at about 10 seconds a megabyte."""

    def __init__(self) -> None:
        self._bytes_left = 200_000

    def take(self, size: int) -> bool:
        fits = size <= self._bytes_left
        self._bytes_left -= size * fits
        return fits


class ElfObject:
    """An object file or an archive's member, read for its symbols and their sources."""

    def __init__(self, name: str, content: bytes, budget: DwarfBudget) -> None:
        self.name = name
        """A path, or `ARCHIVE(MEMBER)`."""
        self._content = content
        self._budget = budget

    @property
    def has_literal_pools(self) -> bool:
        """Whether the linker moves its code about, and so misplaces references in it."""
        return _attempt(lambda: bool(self._elf["e_machine"] == "EM_XTENSA"), False)

    @property
    def has_constructor(self) -> bool:
        return any(name in self._content for name in (b".init_array", b".ctors\0"))

    @property
    def functions(self) -> set[str]:
        """Those that it defines, static ones too."""

        def find() -> set[str]:
            defined = (each for each in self._symbols if isinstance(each["st_shndx"], int))
            return {
                each.name
                for each in defined
                if each["st_info"]["type"] == "STT_FUNC" and each["st_info"]["bind"] != "STB_WEAK"
            }

        return _attempt(find, set())

    def users(self, symbol: str) -> dict[str, Place]:
        """Where each function or variable first refers to a symbol, as nearly as can be told."""
        spelling = _spelling(symbol)
        if not re.search(spelling.removeprefix(r"_Z\w*").encode(), self._content):
            return {}
        return _attempt(lambda: self._users(spelling), {})

    def user_before_merging(self, symbol: str, function: str) -> Place | None:
        """If it was compiled with -flto and refers to the symbol: `function`, or else its file."""

        def find() -> Place | None:
            tables = (s for s in self._elf.iter_sections() if s.name.startswith(".gnu.lto_.symtab"))
            entry = re.compile(rf"(?<![\w.$]){_spelling(symbol)}\0\0".encode())
            if not any(entry.search(table.data()) for table in tables):
                return None
            # Under their usual names, its early debug sections can be read as any others.
            renamed = _EARLY_DEBUG.sub(lambda m: m[1].ljust(len(m[0]), b"\0"), self._content)
            if place := ElfObject(self.name, renamed, self._budget).definition(function):
                return replace(place, line=0)
            return Place("code", self._source_name)

        return _attempt(find, None)

    def definition(self, name: str) -> Place | None:
        # The compiler's copies of a function are named like `f.constprop.0`.
        plain = name.partition(".")[0]
        return _attempt(
            lambda: next(filter(None, (u.definition(plain) for u in self._units))), None
        )

    def file_of(self, name: str) -> Place:
        """With no line, which a reader would take for that of a use."""
        found = self.definition(name)
        return replace(found, line=0) if found else Place(plain_name(name), self._source_name)

    @cached_property
    def _source_name(self) -> str:
        def find() -> str:
            return str(next(e.name for e in self._symbols if e["st_info"]["type"] == "STT_FILE"))

        return _attempt(find, "")

    def sizes(self, *, writable: bool) -> list[tuple[int, str]]:
        """The size and name of what it puts in RAM, or else in flash."""
        return _attempt(lambda: list(self._sizes(writable)), [])

    def _sizes(self, writable: bool) -> Iterator[tuple[int, str]]:
        for each in self._symbols:
            if each["st_size"] and isinstance(each["st_shndx"], int):
                flags = self._elf.get_section(each["st_shndx"])["sh_flags"]
                if bool(flags & WRITABLE) == writable:
                    yield each["st_size"], each.name

    def _users(self, spelling: str) -> dict[str, Place]:
        numbers = [number for number, name in self._undefined if re.fullmatch(spelling, name)]
        found: dict[str, Place] = {}
        for section, offset in (each for number in numbers for each in self._uses[number]):
            owner = self._owner(section, offset)
            if owner and not found.get(name := plain_name(owner), Place()).line:
                place = self._line_at(section, offset) or self._line_of_load(section, offset)
                found[name] = place or self.file_of(owner)
        return found

    def _line_of_load(self, section: int, literal: int) -> Place | None:
        """A variable or a tail call is named only in a literal, so find the code that loads it."""
        for table, _ in self._relocations if self.has_literal_pools and self._units else ():
            for each in table.iter_relocations() if table["sh_info"] == section else ():
                to = self._symbols[each["r_info_sym"]]
                if to["st_shndx"] == section and to["st_value"] + each["r_addend"] == literal:
                    return self._line_at(section, each["r_offset"])
        return None

    def _owner(self, section: int, offset: int) -> str:
        """What holds an offset, or else comes next: Xtensa puts literals before their function."""
        candidates = [
            (each["st_value"], each.name)
            for each in self._sized_symbols[section]
            if offset < each["st_value"] + each["st_size"]
        ]
        return min(candidates, default=(0, ""))[1]

    def _line_at(self, section: int, offset: int) -> Place | None:
        if not self.has_literal_pools:
            return None
        units: list[CompilationUnit] = _attempt(lambda: self._units, [])
        places = [
            each for unit in units for each in unit.places(section * _SECTION_SPACING + offset)
        ]
        known = [place for place in places if place.line and place.function]
        return min(known, key=lambda place: place.is_support, default=None)

    @cached_property
    def _sections(self) -> list[Any]:
        return list(self._elf.iter_sections())

    @cached_property
    def _relocations(self) -> list[tuple[Any, Any]]:
        tables = (each for each in self._sections if each["sh_type"] in ("SHT_REL", "SHT_RELA"))
        return [(table, self._sections[table["sh_info"]]) for table in tables]

    @cached_property
    def _uses(self) -> dict[int, list[tuple[int, int]]]:
        """Each symbol's sections and offsets. pyelftools would take seconds to read them all."""
        uses = defaultdict(list)
        word, shift = ("I", 8) if self._elf.elfclass == 32 else ("Q", 32)
        for table, section in self._relocations:
            if section["sh_flags"] & ALLOCATED:
                entry = f"<{table['sh_entsize'] // struct.calcsize(word)}{word}"
                for offset, info, *_ in struct.iter_unpack(entry, table.data()):
                    uses[info >> shift].append((table["sh_info"], offset))
        return uses

    @cached_property
    def _undefined(self) -> list[tuple[int, str]]:
        return [(n, e.name) for n, e in enumerate(self._symbols) if e["st_shndx"] == "SHN_UNDEF"]

    @cached_property
    def _sized_symbols(self) -> dict[int, list[Any]]:
        by_section = defaultdict(list)
        for each in self._symbols:
            if each["st_size"]:
                by_section[each["st_shndx"]].append(each)
        return by_section

    @cached_property
    def _elf(self) -> Any:
        return _parsed(self._content)

    @cached_property
    def _symbols(self) -> list[Any]:
        return list(self._elf.get_section_by_name(".symtab").iter_symbols())

    @cached_property
    def _units(self) -> list[CompilationUnit]:
        sizes = (each["sh_size"] for each in self._sections if each.name == ".debug_info")
        if not self._budget.take(sum(sizes)):
            return []
        is_xtensa = self._elf["e_machine"] == "EM_XTENSA"
        elf = _parsed(self._relocated_for_xtensa()) if is_xtensa else self._elf
        # Arm's addends are in place already, and its section symbols are zero.
        in_place = is_xtensa or self._elf["e_machine"] == "EM_ARM"
        dwarf = elf.get_dwarf_info(relocate_dwarf_sections=not in_place, follow_links=False)
        return [CompilationUnit(unit) for unit in dwarf.iter_CUs()]

    def _relocated_for_xtensa(self) -> bytes:
        """pyelftools does not know this core's relocations. Each code section gets an address."""
        content = bytearray(self._content)
        code = {
            number
            for number, section in enumerate(self._sections)
            if section["sh_flags"] & EXECUTABLE
        }
        for table, section in self._relocations:
            for each in table.iter_relocations() if section.name in _NEEDED_DWARF else ():
                if each["r_info_type"] == _XTENSA_32:
                    at = section["sh_offset"] + each["r_offset"]
                    to = self._symbols[each["r_info_sym"]]
                    base = to["st_shndx"] * _SECTION_SPACING if to["st_shndx"] in code else 0
                    value = struct.unpack_from("<I", content, at)[0] + each["r_addend"]
                    struct.pack_into("<I", content, at, (base + to["st_value"] + value) % 2**32)
        return bytes(content)


def _spelling(symbol: str) -> str:
    """A pattern for a symbol's name in an object, from the demangled one that the linker shows."""
    if re.fullmatch(r"[\w.$]+", symbol):
        return re.escape(symbol)
    name = re.search(r"(\w+)(?:<.*>)?(?:\(|$)", symbol)
    return rf"_Z\w*{len(name[1])}{name[1]}\w*" if name else re.escape(symbol)


def objects_in(name: str, cwd: Path, budget: DwarfBudget | None = None) -> list[ElfObject]:
    """What an object file, an archive or `ARCHIVE(MEMBER)` names. Empty if it cannot be read."""
    member = _MEMBER.fullmatch(name)
    path, shared = member[1] if member else name, budget or DwarfBudget()

    def read() -> list[ElfObject]:
        content = (cwd / path).read_bytes()
        if not content.startswith(_ARCHIVE_MAGIC):
            return [ElfObject(path, content, shared)]
        found = (ElfObject(f"{path}({inner})", body, shared) for inner, body in _members(content))
        return [each for each in found if not member or each.name == name]

    return _attempt(read, [])


def _members(archive: bytes) -> Iterator[tuple[str, bytes]]:
    at, long_names = len(_ARCHIVE_MAGIC), b""
    while header := archive[at : at + _MEMBER_HEADER_SIZE].strip(b"\n"):
        name, size = header[:16].rstrip(), abs(int(header[48:58]))
        at += _MEMBER_HEADER_SIZE
        body, at = archive[at : at + size], at + size + size % 2
        if name == b"//":
            long_names = body
        elif name[1:].isdigit() and name.startswith(b"/"):
            yield long_names[int(name[1:]) :].partition(b"/\n")[0].decode(), body
        elif not name.startswith(b"/"):
            yield name.removesuffix(b"/").decode(), body


def _attempt(action: Callable[[], T], otherwise: T) -> T:
    """A file that the linker refused may be damaged in any way."""
    with suppress(Exception):
        return action()
    return otherwise


def _parsed(content: bytes) -> Any:
    from elftools.elf.elffile import ELFFile  # Slow to import, and a pass never needs it.

    return ELFFile(io.BytesIO(content))
