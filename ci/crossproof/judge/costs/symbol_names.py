"""Gives symbols the names that their authors know them by."""

import re
from collections import Counter
from collections.abc import Mapping

from crossproof.judge.diagnose.plain_names import demangled

_MAX_LENGTH = 160
# The compiler's copies of a function, and its numbers for static variables, come and go.
_SUFFIX = re.compile(r"([.$](\d+|cold|constprop|isra|llvm|localalias|lto_priv|part))+$")


def readable(symbol: str, names: Mapping[str, str]) -> str:
    """`names` has a model's own, for generated symbols."""
    plain = _SUFFIX.sub("", symbol)
    return names.get(plain) or (demangled(plain) if plain.startswith("_Z") else plain)[:_MAX_LENGTH]


def by_readable_name(sizes: Mapping[str, int], names: Mapping[str, str]) -> dict[str, int]:
    """The largest first."""
    totals = Counter[str]()
    for symbol, size in sizes.items():
        totals[readable(symbol, names)] += size
    return dict(totals.most_common())
