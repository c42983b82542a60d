"""Chooses the instructions of an image that get a probe."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from operator import attrgetter

from crossproof.build.probes.executable import Executable
from crossproof.build.probes.instruction_sets import (
    ARM,
    RISCV,
    SMALL_STEP,
    XTENSA,
    InstructionSet,
    Loop,
    ProbeSite,
    SiteKind,
)
from crossproof.build.probes.riscv import RV32
from crossproof.build.probes.thumb import THUMB
from crossproof.build.probes.xtensa import CALL0

BY_ELF_MACHINE = {ARM: THUMB, RISCV: RV32, XTENSA: CALL0}

_STOP = attrgetter("stop")
_CALIBRATION = "crossproof_make_frame"
_FIRST_THUNK = "crossproof_call_0"  # Only in a library, which has no engine.
# A trap inside an exception handler is fatal. Handlers run the start-up code and these functions,
# all of which are linked ahead of the engine.
_RUN_BY_HANDLERS = ("crossproof_report_fault", "crossproof_report_position", "crossproof_write_all")
# Only in a standalone program, where handlers leave through them.
_WRAPPED_EXITS = ("__wrap__exit", "__wrap__Exit")
# And these, which a program may bring itself, as Rust does, made of other functions.
_HELPERS = (
    *("__aeabi_uidiv", "__aeabi_uidivmod", "__aeabi_uldivmod", "__aeabi_ldivmod", "__aeabi_lmul"),
    *("__udivsi3", "__umodsi3", "__udivdi3", "__umoddi3", "__udivmoddi4", "__mulsi3", "__muldi3"),
    *("memcpy", "memset", "strlen"),
)


def can_be_probed(image: Executable) -> bool:
    engine = "main" if image.find("__wrap_main") else "crossproof_engine_run"
    engine = _FIRST_THUNK if image.find(_FIRST_THUNK) else engine
    if not all(map(image.find, (_CALIBRATION, engine, *_RUN_BY_HANDLERS))):
        return False
    return image.address(engine) >= end_of_handlers(image)


def end_of_handlers(image: Executable) -> int:
    found = filter(None, map(image.find, (*_RUN_BY_HANDLERS, *_WRAPPED_EXITS)))
    return max(each.address + each.size for each in found)


def sites_in(image: Executable, instruction_set: InstructionSet) -> list[ProbeSite]:
    first, calibration = end_of_handlers(image), image.address(_CALIBRATION)
    runs, starts = list(image.instruction_runs()), image.function_starts()
    findings = (
        found
        for run in runs
        if run.stop > first or calibration in run
        for found in instruction_set.scan(image.read(run.start, len(run)), run.start)
        if found.address >= first or found.address == calibration
    )
    spared = _reached_from_helpers(image, instruction_set, runs, starts)
    return sorted(set(needing_probes(findings, starts, spared)))


def _reached_from_helpers(
    image: Executable, instruction_set: InstructionSet, runs: Sequence[range], starts: Sequence[int]
) -> set[int]:
    """Where each helper starts, and each function that one calls."""
    first, ends = end_of_handlers(image), dict(pairwise([*starts, 1 << 32]))
    waiting = [address for name in _HELPERS for address in image.functions_named(name)]
    reached: set[int] = set()
    runs = sorted(runs, key=_STOP)
    while waiting:
        function = waiting.pop()
        if function in reached or function not in ends or function < first:
            continue
        reached.add(function)
        for run in islice(runs, bisect_right(runs, function, key=_STOP), None):
            if run.start >= ends[function]:
                break
            start, stop = max(run.start, function), min(run.stop, ends[function])
            if start < stop:
                waiting += instruction_set.jumps(image.read(start, stop - start), start)
    return reached


def needing_probes(
    findings: Iterable[ProbeSite | Loop], function_starts: Sequence[int], spared: set[int]
) -> Iterator[ProbeSite]:
    """One function may take one small step unseen, but not many, and none in a loop."""
    starts = [0, *function_starts]
    small_steps: dict[int, list[ProbeSite]] = defaultdict(list)
    loops: dict[int, list[Loop]] = defaultdict(list)
    for found in findings:
        function = starts[bisect_right(starts, found.address) - 1]
        if isinstance(found, Loop):
            if found.target >= function:
                loops[function].append(found)
        elif function in spared and found.kind is SiteKind.PLAIN:
            continue
        elif not found.lowers_by:
            yield found
        else:
            small_steps[function].append(found)
    for function, steps in small_steps.items():
        is_repeated = any(
            loop.target <= step.address < loop.address for step in steps for loop in loops[function]
        )
        if is_repeated or sum(step.lowers_by for step in steps) > SMALL_STEP:
            yield from steps
