"""The name of one model of a sweep, such as `fir@N=17,TAPS=4`.

It needs no quotes in a shell or a glob. It is also all that a report needs, so a case that a merge
knows only by its id is still shown with its sweep.
"""

import re
from collections.abc import Mapping

VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
VALUE = re.compile(r"[\w.+-]+", re.ASCII)

_PAIR = f"{VARIABLE.pattern}={VALUE.pattern}"
_VALUES = re.compile(f"{_PAIR}(,{_PAIR})*", re.ASCII)


def joined(name: str, values: Mapping[str, str]) -> str:
    pairs = ",".join(f"{variable}={value}" for variable, value in values.items())
    return f"{name}@{pairs}" if pairs else name


def split(name: str) -> tuple[str, dict[str, str]]:
    """The name that a sweep's models share, and this one's values."""
    shared, _, pairs = name.rpartition("@")
    if not (shared and _VALUES.fullmatch(pairs)):
        return name, {}
    return shared, dict(pair.split("=") for pair in pairs.split(","))


def spelled(values: Mapping[str, str]) -> str:
    return ", ".join(f"{variable} = {value}" for variable, value in values.items())
