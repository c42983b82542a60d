"""Explains a memory region that overflowed: by how much, and what fills it."""

import re

from crossproof.base.schema import format_size
from crossproof.base.wording import amount, indented
from crossproof.execute.step import Outcome
from crossproof.judge.diagnose.missing_symbols import linked_objects

_OVERFLOW = re.compile(r"region [`'\u2018](.+?)['\u2019] overflowed by (\d+) byte")
_SECTION = r"section [`'\u2018](\S+)['\u2019] will not fit in region .{}."
_WRITABLE = re.compile(r"(?<!ro)data|bss|noinit")
_LARGEST_SHOWN = 5
_WORTH_NAMING = 50
"""A symbol is named if it is at least one part in this many of the largest."""


def explain_overflows(outcome: Outcome) -> list[str]:
    lines = []
    for region, excess in dict(_OVERFLOW.findall(outcome.output)).items():
        lines.append(f"The image does not fit: {region} overflowed by {amount(int(excess))}.")
        section = re.search(_SECTION.format(re.escape(region)), outcome.output)
        writable = bool(section and _WRITABLE.search(section[1]))
        lines += indented([*_largest(outcome, writable), *_remedy(outcome, region.lower())])
    return lines


def _largest(outcome: Outcome, writable: bool) -> list[str]:
    sizes = [
        (size, name, file)
        for file in linked_objects(outcome.step)
        for size, name in file.sizes(writable=writable)
    ]
    sizes.sort(key=lambda item: -item[0])
    named = []
    for size, name, file in sizes[:_LARGEST_SHOWN]:
        if size * _WORTH_NAMING >= sizes[0][0]:
            place = file.definition(name)
            where = f" at {place.position}" if place and not place.is_generated else ""
            named.append(f"{place.function if place else name}{where} ({format_size(size)})")
    return [f"The largest: {', '.join(named)}."] if named else []


def _remedy(outcome: Outcome, key: str) -> list[str]:
    sizes = dict(re.findall(r"crossproof_(\w+)_size=(\d+)", " ".join(outcome.step.argv)))
    if key not in sizes:
        return []
    stack = ""
    if key == "ram" and "stack" in sizes:
        stack = f", of which `memory.stack` takes {format_size(int(sizes['stack']))}"
    return [f"The target's `memory.{key}` is {format_size(int(sizes[key]))}{stack}."]
