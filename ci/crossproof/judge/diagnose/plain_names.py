"""A C++ function's name as a sentence can hold it: no parameters, no template arguments."""

import re
from contextlib import suppress
from functools import lru_cache

_START = re.compile(r"_Z(?:GV|T[A-Z])?Z?L?N?[rVK]*[RO]?(St)?")
_PART = re.compile(r"L?(\d+)")


@lru_cache(maxsize=1 << 14)
def demangled(symbol: str) -> str:
    import itanium_demangler

    with suppress(Exception):  # It raises for the forms that it does not know.
        return str(itanium_demangler.parse(re.sub(r"^_ZL", "_Z", symbol)) or symbol)
    return symbol


def without_arguments(function: str) -> str:
    while (shorter := re.sub(r"(?<!operator)(?:<[^<>]*>|\([^()]*\))", "", function)) != function:
        function = shorter
    return function.removesuffix(" const")


def plain_name(symbol: str) -> str:
    if not (start := _START.match(symbol)):
        return symbol
    if (name := demangled(whole := symbol.partition(".")[0])) != whole:
        return without_arguments(name)
    # Its scopes, as far as the first that is a template.
    parts, at = ["std"] if start[1] else [], start.end()
    while part := _PART.match(symbol, at):
        at = part.end() + int(part[1])
        parts.append(symbol[part.end() : at])
    return "::".join(parts) or symbol
