"""What a shared emulator needs to know of an image."""

from dataclasses import dataclass
from pathlib import Path

from crossproof.formats.elf import LOAD, Elf, NotElf

# As in targets/common/bare-metal/console.c.
CLEAN_EXIT = "00000000170eeac1"
"""The stack's lowest two words once the program has exited with status 0, in hex."""
_MARKS_ITS_EXIT = "crossproof_mark_clean_exit"
# Beyond this, loading it a packet at a time takes longer than starting QEMU.
_MAX_LOADED_BYTES = 512 << 10
_MAX_FILE_BYTES = 16 << 20
_EXECUTABLE = 1


@dataclass(frozen=True)
class Layout:
    """What images must agree on to share an emulator, since it resets as for the first."""

    entry: int
    stack_bottom: int
    ram_end: int
    boot: bytes


@dataclass(frozen=True)
class LoadableImage:
    layout: Layout
    contents: dict[int, bytes]
    """By address. All other memory starts as zero."""
    code: list[range]
    """The addresses that it runs from, which may be in RAM."""

    def unloaded_part(self, addresses: range) -> range:
        """`addresses`, less any at their start that loading this image overwrites."""
        for at, data in sorted(self.contents.items()):
            if at <= addresses.start < at + len(data):
                addresses = range(at + len(data), addresses.stop)
        return addresses


def read_image(path: Path) -> LoadableImage | None:
    """None if it cannot run in a shared emulator."""
    if path.stat().st_size > _MAX_FILE_BYTES:
        return None
    try:
        elf = Elf.read(path)
    except NotElf:
        return None
    names = ("crossproof_stack_bottom", "crossproof_ram_end", _MARKS_ITS_EXIT)
    bottom, end, marker = map(elf.symbols, names)
    loaded = [each for each in elf.segments if each.kind == LOAD and each.file_size]
    is_small = sum(each.file_size for each in loaded) <= _MAX_LOADED_BYTES
    if not (bottom and end and marker and is_small):
        return None
    return LoadableImage(
        Layout(elf.entry, bottom[0].value, end[0].value, elf.section(".boot")),
        {e.physical_address: elf.content[e.offset : e.offset + e.file_size] for e in loaded},
        [range(e.address, e.address + e.file_size) for e in loaded if e.flags & _EXECUTABLE],
    )
