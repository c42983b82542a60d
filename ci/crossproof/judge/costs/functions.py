"""From how often each instruction of an image ran, to its functions and its lines."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from pathlib import Path
from typing import NamedTuple

from crossproof.formats.elf import Elf
from crossproof.formats.profile import FunctionCost
from crossproof.judge.costs.symbol_names import readable
from crossproof.judge.diagnose.places import Place
from crossproof.judge.diagnose.symbols import Symbols, consult

# What takes a probe or the alarm, or runs the harness. The rest of a target's code is library.
_MEASURING = re.compile(r"crossproof/(targets/(?!.*(soft-math/|/heap\.c|/cxx_))|runners/harness/)")


class Counts(NamedTuple):
    """By the instruction's address."""

    in_all: Counter[int]
    measured: Counter[int]
    """In the call that `instructions` is of."""


def function_costs(
    image: Path, counts: Counts | None, own: Set[str], names: Mapping[str, str]
) -> tuple[FunctionCost, ...]:
    """Those that ran, and the engine's `own` that did not. The costliest come first."""
    functions = [each for each in Elf.read(image).definitions if each.is_function]
    starts, ran = [each.address for each in functions], Counter[int]()
    for address, count in counts.measured.items() if counts else ():
        at = bisect_right(starts, address) - 1
        if at >= 0 and count and address < starts[at] + functions[at].size:
            ran[at] += count

    wanted = [at for at, each in enumerate(functions) if at in ran or each.name in own]

    def not_measuring(symbols: Symbols) -> list[int]:
        return [at for at in wanted if not _MEASURING.match(symbols.source_of(starts[at]))]

    instructions, flash = Counter[str](), Counter[str]()
    for at in consult(image, not_measuring, wanted):
        name = readable(functions[at].name, names)
        instructions[name] += ran[at]
        flash[name] += functions[at].size
    return tuple(
        FunctionCost(
            name=name, instructions=instructions[name] if counts else None, flash=flash[name]
        )
        for name in sorted(flash, key=lambda name: (-instructions[name], -flash[name]))
    )


def line_counts(image: Path, counts: Counts) -> dict[str, dict[int, int]]:
    """For the project's own files. A line of a function that the linker dropped never ran."""

    def count(symbols: Symbols) -> dict[str, dict[int, int]]:
        found: dict[str, dict[int, int]] = defaultdict(dict)
        for unit in symbols.units():
            if not _is_projects(Place(file=unit.source, line=1), may_be_generated=True):
                continue
            for address, file, line in unit.statements():
                if _is_projects(Place(file=file, line=line)):
                    runs = counts.in_all[address] if address else 0
                    found[file][line] = max(found[file].get(line, 0), runs)
        return {file: dict(sorted(found[file].items())) for file in sorted(found)}

    return consult(image, count, {})


def _is_projects(place: Place, *, may_be_generated: bool = False) -> bool:
    """A generated file may include the project's own."""
    is_shipped = place.file.startswith(("crossproof/", "/usr/"))
    return place.is_program and not is_shipped and (may_be_generated or not place.is_generated)
