"""Says for which values a sweep fails, and for which it passes."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import PurePosixPath

from crossproof.base import sweep_names
from crossproof.base.wording import at_most, counted
from crossproof.formats.results import Result, Results

_SHORTEST_RUN = 5
_MAX_VALUES = 24
_MAX_BOXES = 4
_VERBS = {
    "fail": "fails",
    "missing": "has no result",
    "xfail": "is known to fail",
    "pass": "passes",
    "skip": "is skipped",
}

_Point = tuple[tuple[str, str], ...]
"""Each variable, with its value."""
_Box = tuple[tuple[str, ...], ...]
"""Some values of each variable, in all their combinations."""


def shared_name(result: Result) -> str:
    """The name of its sweep, or else its own."""
    return sweep_names.split(result.name)[0]


def family(result: Result) -> tuple[str, tuple[str, ...]]:
    """What the cases of one sweep share. Two sweeps of one function may differ in variables."""
    name, values = sweep_names.split(result.name)
    return name, tuple(values)


def values_of(results: Iterable[Result], *, named: bool = True) -> str:
    """Such as `N = 1, 3, 17`, for cases of one sweep. One variable need not be `named`."""
    points = list(dict.fromkeys(tuple(each.sweep.items()) for each in results))
    names = [name for name, _ in points[0]]
    boxes = _boxes(points)
    if len(names) == 1:
        return f"{names[0]} = " * named + _listed(boxes[0][0])
    texts = [
        " with ".join(f"{name} = {_listed(each)}" for name, each in zip(names, box, strict=True))
        for box in boxes[:_MAX_BOXES]
    ]
    if len(boxes) > _MAX_BOXES:
        left_out = len(points) - sum(map(_size, boxes[:_MAX_BOXES]))
        texts.append(counted(left_out, "more combination"))
    return ", and for ".join(texts)


def _size(box: _Box) -> int:
    return len(box[0]) * _size(box[1:]) if box else 1


def _boxes(points: Sequence[_Point]) -> list[_Box]:
    """Joins those that differ in one variable only, starting from whichever gives the fewest."""
    count = len(points[0])
    attempts = []
    for first in range(count):
        boxes: list[_Box] = [tuple((value,) for _, value in point) for point in points]
        for axis in (*range(first, count), *range(first)):
            joined: dict[_Box, list[str]] = {}
            for box in boxes:
                joined.setdefault((*box[:axis], *box[axis + 1 :]), []).extend(box[axis])
            boxes = [(*k[:axis], _in_order(each), *k[axis:]) for k, each in joined.items()]
        attempts.append(boxes)
    return min(attempts, key=len)


def _whole(value: str) -> int | None:
    return int(value) if re.fullmatch(r"-?\d{1,20}", value) else None


def _in_order(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(values, key=lambda each: (_whole(each) is None, _whole(each) or 0, each)))


def _listed(values: Sequence[str]) -> str:
    def run_of(item: tuple[int, str]) -> object:
        return item[1] if (number := _whole(item[1])) is None else number - item[0]

    parts: list[str] = []
    for _, items in groupby(enumerate(values), run_of):
        run = [value for _, value in items]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) >= _SHORTEST_RUN else run
    return ", ".join(at_most(_MAX_VALUES, parts))


def _outcome(result: Result) -> str:
    return "missing" if result.missing else "fail" if result.failed else result.status


def deciding(results: Iterable[Result]) -> list[Result]:
    """One case of each model: a failure before a pass, and a pass before a skip."""
    order = list(_VERBS)
    by_name: dict[str, list[Result]] = {}
    for result in results:
        by_name.setdefault(result.name, []).append(result)
    return [min(cases, key=lambda each: order.index(_outcome(each))) for cases in by_name.values()]


def _verdict(results: Iterable[Result]) -> str:
    decided = deciding(results)
    clauses: list[str] = []
    for outcome, verb in _VERBS.items():
        if cases := [each for each in decided if _outcome(each) == outcome]:
            clauses.append(f"{verb} for {values_of(cases, named=not clauses)}")
    return "; ".join(clauses)


def sentences(results: Results) -> list[str]:
    """One for each sweep that has a failure, or several where its targets differ."""
    sweeps: dict[tuple[object, str], dict[str, list[Result]]] = {}
    for result in results.results:
        if result.sweep:
            by_target = sweeps.setdefault((family(result), result.runner), {})
            by_target.setdefault(result.target, []).append(result)
    lines = []
    for by_target in sweeps.values():
        cases = [each for on_target in by_target.values() for each in on_target]
        if not any(each.failed for each in cases):
            continue
        path = next((each.model for each in cases if each.model), "")
        title = shared_name(cases[0]) + PurePosixPath(path).suffix
        if sum(key[0] == family(cases[0]) for key in sweeps) > 1:
            title += f" ({cases[0].runner})"
        targets: dict[str, list[str]] = {}
        for target, on_target in by_target.items():
            targets.setdefault(_verdict(on_target), []).append(target)
        for verdict, names in targets.items():
            where = f"On {', '.join(names)}, " if len(targets) > 1 else ""
            lines.append(f"{where}{title} {verdict}.")
    return lines
