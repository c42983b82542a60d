"""Finds an engine's largest stack frame, where only paint measures the stack."""

from pathlib import Path

from crossproof.formats.elf import Elf, Footprint
from crossproof.judge.diagnose.symbols import Symbols, consult
from crossproof.judge.diagnose.unwind import unwinder

_PAINT_ALONE = "crossproof_run_on_paint"
# A smaller one may well belong to a function that did not run.
_LARGE_FRAME = 4096


def with_largest_frame(footprint: Footprint, image: Path) -> Footprint:
    elf = Elf.read(image)
    if not elf.symbols(_PAINT_ALONE):
        return footprint

    def frames(symbols: Symbols) -> list[tuple[str, int]]:
        own = (each for each in elf.definitions if each.is_function and each.name != _PAINT_ALONE)
        return [(each.name, unwinder(symbols).largest_frame(each.address)) for each in own]

    large = (
        each for each in consult(image, frames, list[tuple[str, int]]()) if each[1] > _LARGE_FRAME
    )
    largest = max(large, key=lambda each: each[1], default=None)
    return footprint.model_copy(update={"largest_frame": largest})
