"""How long each case takes: as recorded, or else as estimated from its nearest relatives."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from statistics import median_low

_UNKNOWN_MILLISECONDS = 100

_Family = tuple[str, ...]


def build_of(case_id: str) -> str:
    """A case's id without its input set."""
    return case_id.rpartition("/")[0]


class Durations:
    """Each case's time, in whole milliseconds so that every machine adds them up alike."""

    def __init__(self, milliseconds: Mapping[str, int]) -> None:
        self.recorded = dict(sorted(milliseconds.items()))

    @cached_property
    def digest(self) -> str:
        """Of the figures alone, whatever the file's name, order and line ends."""
        return hashlib.sha256(json.dumps(self.recorded).encode()).hexdigest()

    def of(self, case_id: str) -> int:
        if case_id in self.recorded:
            return self.recorded[case_id]
        known = (self._medians[each] for each in _families(case_id) if each in self._medians)
        return next(known, _UNKNOWN_MILLISECONDS)

    @cached_property
    def _medians(self) -> dict[_Family, int]:
        members = defaultdict(list)
        for case_id, milliseconds in self.recorded.items():
            # A case that was skipped says nothing of its relatives.
            for family in _families(case_id) if milliseconds else ():
                members[family].append(milliseconds)
        return {family: median_low(times) for family, times in members.items()}


def _families(case_id: str) -> list[_Family]:
    """The closest first."""
    build = build_of(case_id)
    target, _, rest = build.partition("/")
    toolchain, _, program = rest.partition("/")
    return [("build", build), ("program", program), ("target", target, toolchain), ("any",)]
