"""What a linked image says about its own addresses. A replay has nothing else to ask."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from crossproof.formats.elf import ALLOCATED, EXECUTABLE, THREAD_VARIABLE, WRITABLE, Elf
from crossproof.judge.diagnose.dwarf import CompilationUnit
from crossproof.judge.diagnose.places import Place

T = TypeVar("T")

_ONE_READER = Lock()  # pyelftools seeks in a stream that all of its objects share.


class Symbols:
    def __init__(self, content: bytes) -> None:
        from elftools.elf.elffile import ELFFile  # Slow to import, and a pass never needs it.

        self.elf: Any = ELFFile(io.BytesIO(content))
        self._headers = Elf(content)
        self._units: dict[int, CompilationUnit] = {}
        self._places: dict[int, list[Place]] = {}

    def code_address(self, value: int) -> int:
        """Arm keeps its Thumb state in the lowest bit."""
        return value & ~1 if self.elf["e_machine"] == "EM_ARM" else value

    def is_code(self, address: int) -> bool:
        return bool(self._flags(address) & EXECUTABLE)

    def is_constant(self, address: int) -> bool:
        flags = self._flags(address)
        return bool(flags) and not flags & WRITABLE

    def value(self, name: str) -> int | None:
        return next((each.value for each in self._headers.symbols(name)), None)

    def name_at(self, address: int) -> str:
        """The function or variable that holds an address."""
        for each in self._headers.declared:
            if each.address <= address < each.address + each.size and each.kind != THREAD_VARIABLE:
                return re.sub(r"^_ZL\d+", "", each.name)  # How C++ spells a static variable.
        return ""

    def places(self, address: int) -> list[Place]:
        """Innermost first. Empty if the address is not in the code."""
        if address not in self._places:
            self._places[address] = self._look_up(address) if self.is_code(address) else []
        return self._places[address]

    def unit_of(self, function: str) -> CompilationUnit | None:
        address = self.value(function)
        return self._unit_at(self.code_address(address)) if address else None

    def source_of(self, address: int) -> str:
        """The file whose compile made the code at an address, if that is known."""
        unit = self._unit_at(address)
        return unit.source if unit else ""

    def units(self) -> Iterator[CompilationUnit]:
        return map(CompilationUnit, self.dwarf.iter_CUs())

    def callee(self, return_address: int) -> str:
        with suppress(Exception):
            if unit := self._unit_at(return_address - 1):
                return unit.callee(return_address)
        return ""

    @cached_property
    def dwarf(self) -> Any:
        return self.elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)

    def _look_up(self, address: int) -> list[Place]:
        places = [Place()]
        with suppress(Exception):  # Debug information that pyelftools cannot read: use the symbol.
            if unit := self._unit_at(address):
                places = unit.places(address)
        if not places[-1].function:
            places[-1] = replace(places[-1], function=self.name_at(address))
        return places

    def _unit_at(self, address: int) -> CompilationUnit | None:
        for offset in self._likely_units(address):
            if offset not in self._units:
                self._units[offset] = CompilationUnit(self.dwarf.get_CU_at(offset))
            # The linker moves what it discards to address zero.
            if any(0 < low <= address < high for low, high in self._units[offset].ranges):
                return self._units[offset]
        return None

    def _likely_units(self, address: int) -> Iterator[int]:
        """The index may be missing, or end early where a function was discarded."""
        indexed = (each for each in self._index if 0 <= address - each.begin_addr < each.length)
        yield from (each.info_offset for each in indexed)
        yield from (unit.cu_offset for unit in self.dwarf.iter_CUs())

    @cached_property
    def _index(self) -> list[Any]:
        table = self.dwarf.get_aranges()
        return list(table.entries) if table else []

    def _flags(self, address: int) -> int:
        holding = (s for s in self._loaded if 0 <= address - s["sh_addr"] < s["sh_size"])
        return next((int(each["sh_flags"]) for each in holding), 0)

    @cached_property
    def _loaded(self) -> list[Any]:
        headers = (section.header for section in self.elf.iter_sections())
        return [each for each in headers if each["sh_flags"] & ALLOCATED]


def consult(image: Path, question: Callable[[Symbols], T], otherwise: T) -> T:
    """An image may be damaged in any way, and a diagnosis must never cost the verdict."""
    with _ONE_READER, suppress(Exception):
        return question(_opened(image, image.stat().st_mtime_ns))
    return otherwise


def if_stripped(image: Path) -> list[str]:
    """A line to say so, if it is."""
    if consult(image, lambda symbols: symbols.elf.has_section(".symtab"), True):
        return []
    return [
        "The image is stripped, so no function or line can be named. "
        "Leave `strip` out of its build, or have `makes` name the file from before it."
    ]


@lru_cache(maxsize=4)
def _opened(image: Path, modified: int) -> Symbols:
    return Symbols(image.read_bytes())
