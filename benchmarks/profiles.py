"""Sums a traced run's processes by program and by stage."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import Measurement
from benchmarks.tracer import Process

GENERATE, COMPILE, LINK, EMULATE = "generate", "compile", "link", "emulate"
TOOL_STAGES = (GENERATE, COMPILE, LINK, EMULATE)
# The first match decides. What matches none is overhead, so that a new program counts against us.
_STAGES = {
    GENERATE: r"emx-onnx-cgen|crossproof\.frontends\.onnx\.prepare",
    "reference": r"crossproof\.frontends\.\w+\.reference",
    LINK: r"collect2|(.*-)?ld|.* \(linking\)",
    COMPILE: r"cc1(plus)?|(.*-)?(as|gcc|g\+\+)",
    EMULATE: r"qemu-.*",
}


@dataclass(frozen=True)
class Share:
    """What one program or stage used of a run."""

    name: str
    processes: int
    cpu: float
    written: int
    first_start: float
    last_end: float
    """Both in seconds from the start of the run."""


def program_of(process: Process) -> str:
    """For Python, its module or script."""
    name, *arguments = process.argv
    name = Path(name).name
    if name.startswith("python") and "-c" not in arguments[:3]:
        return Path(next((each for each in arguments if not each.startswith("-")), name)).name
    only_links = not any(each.endswith((".c", ".cpp", ".S")) for each in arguments)
    return f"{name} (linking)" if name.endswith(("gcc", "g++")) and only_links else name


def stage_of(process: Process) -> str:
    program = program_of(process)
    matches = (stage for stage, names in _STAGES.items() if re.fullmatch(names, program))
    return next(matches, "the rest")


def shares(run: Measurement, group: Callable[[Process], str]) -> dict[str, Share]:
    """The largest first."""
    groups: dict[str, list[Process]] = {}
    for process in run.processes:
        groups.setdefault(group(process), []).append(process)
    found = (
        Share(
            name,
            len(members),
            sum(each.cpu for each in members),
            sum(each.written for each in members),
            min(each.started for each in members) - run.processes[0].started,
            max(each.ended for each in members) - run.processes[0].started,
        )
        for name, members in groups.items()
    )
    return {each.name: each for each in sorted(found, key=lambda each: -each.cpu)}
