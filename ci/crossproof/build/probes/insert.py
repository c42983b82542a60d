"""Moves each instruction that needs a probe to a stub, between two traps. Or moves them back."""

import struct
from pathlib import Path
from typing import NamedTuple

from crossproof.build.probes.executable import Executable
from crossproof.build.probes.instruction_sets import InstructionSet, ProbeSite, SiteKind
from crossproof.build.probes.sites import BY_ELF_MACHINE, can_be_probed, end_of_handlers, sites_in
from crossproof.formats.elf import Elf, NotElf

# As in `bare_metal.h`.
_TABLE = "crossproof_probes"
_HEADER = struct.Struct("<4I2H")
_DETOUR = struct.Struct("<IIHH4s")
_SLEEPING_STUB = 16
_FOLLOWS_DETOURS = "crossproof_attend_to_probe"


class _Header(NamedTuple):
    detours: int = 0
    rows: int = 0
    stubs_start: int = 0
    stubs_end: int = 0
    traps_are_taken: int = 0
    keeps_time: int = 0


class _Detour(NamedTuple):
    source: int
    to: int
    kind: int
    size: int = 0
    original: bytes = b""


def add_stack_probes(path: Path) -> None:
    """Rewrite the image. One whose start-up code does not follow probes is left as it is."""
    if opened := _opened(Elf.read(path)):
        image, instruction_set = opened
        if not _header(image).rows and _insert(image, instruction_set):
            with path.open("r+b") as file:
                file.write(image.content)


def without_probes(path: Path) -> bytes | None:
    """The image with no probes and no alarm, if its code may keep traps from our handler."""
    try:
        if not (opened := _opened(Elf.read(path))):
            return None
        image, instruction_set = opened
        header, code = _header(image), image.code_from(end_of_handlers(image))
        if not (header.rows and any(map(instruction_set.takes_traps.match, code))):
            return None
        table = image.read(header.detours, header.rows * _DETOUR.size)
        detours = list(map(_Detour._make, _DETOUR.iter_unpack(table)))
        for detour in detours:
            image.write(detour.source, detour.original[: detour.size])
        keeps_time = not any(
            each.kind in (SiteKind.SLEEPS, SiteKind.SETS_CLOCK) for each in detours
        )
        header = _Header(traps_are_taken=True, keeps_time=keeps_time)
        image.write(image.address(_TABLE), _HEADER.pack(*header))
    except (NotElf, KeyError, ValueError, struct.error):
        return None  # A bundle's image may be damaged in any way.
    return bytes(image.content)


def _opened(elf: Elf) -> tuple[Executable, InstructionSet] | None:
    if not (elf.is_32_bit and elf.is_little_endian and elf.machine in BY_ELF_MACHINE):
        return None
    image = Executable(elf)
    is_ready = image.find(_TABLE) and image.find(_FOLLOWS_DETOURS) and can_be_probed(image)
    return (image, BY_ELF_MACHINE[elf.machine]) if is_ready else None


def _header(image: Executable) -> _Header:
    return _Header(*_HEADER.unpack(image.read(image.address(_TABLE), _HEADER.size)))


class _Stubs:
    def __init__(self, start: int, instruction_set: InstructionSet) -> None:
        self.code = bytearray()
        self.detours: list[_Detour] = []
        self._start = start
        self._instruction_set = instruction_set

    @property
    def end(self) -> int:
        return self._start + len(self.code)

    def move(self, image: Executable, site: ProbeSite) -> None:
        original = image.read(site.address, site.length)
        trap = site.trap or self._instruction_set.undefined
        if site.literal is not None:
            self.code += image.read(site.literal, 4)
        self.detours.append(_Detour(site.address, self.end, site.kind, len(trap), original[:4]))
        if site.kind is SiteKind.SLEEPS:
            sleeping_stub = self.end + _SLEEPING_STUB
            self._add(self._instruction_set.no_op, site)
            self.code += bytes(sleeping_stub - self.end)
        self._add(site.moved or original, site)
        image.write(site.address, trap)

    def _add(self, instruction: bytes, site: ProbeSite) -> None:
        self.code += instruction
        kind = site.kind if site.kind is SiteKind.SETS_CLOCK else SiteKind.PLAIN
        for resume in (site.address + site.length, *site.later_resumes):
            self.detours.append(_Detour(self.end, resume, kind))
            self.code += self._instruction_set.undefined
        self.code += bytes(-len(self.code) % 4)


def _insert(image: Executable, instruction_set: InstructionSet) -> bool:
    """False if the flash has no room for the stubs."""
    flash_top = image.address("crossproof_flash_top")
    start = (image.end_of_contents(below=flash_top) + 15) & ~15
    stubs = _Stubs(start, instruction_set)
    for site in sites_in(image, instruction_set):
        stubs.move(image, site)
    if not stubs.detours:
        return False

    # A power of two, so that every search takes as long.
    rows = sorted(stubs.detours)
    rows += rows[-1:] * ((1 << (len(rows) - 1).bit_length()) - len(rows))
    table = b"".join(_DETOUR.pack(*row) for row in rows)
    header = _Header(stubs.end, len(rows), start, stubs.end)
    image.write(image.address(_TABLE), _HEADER.pack(*header))
    load_offset = image.address("crossproof_load_offset")
    image.add_code(start, start - load_offset, bytes(stubs.code) + table)
    return stubs.end + len(table) <= flash_top
