"""Arranges results by model and target."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from crossproof.base import sweep_names
from crossproof.base.wording import counted
from crossproof.formats.results import Result, Results
from crossproof.report import sweeps

_MAX_INPUTS_NAMED = 3
_MAX_VALUES_WIDTH = 48


@dataclass(frozen=True)
class ModelRow:
    label: str
    cells: list[list[Result]]
    """One for each target."""

    @property
    def all_pass(self) -> bool:
        results = (result for cell in self.cells for result in cell)
        return all(result.status == "pass" and not result.partial for result in results)

    @property
    def failed(self) -> bool:
        return any(result.failed for cell in self.cells for result in cell)


@dataclass(frozen=True)
class ResultGrid:
    headings: list[str]
    rows: list[ModelRow]


def of(results: Results, *, sweeps_apart: bool = False) -> ResultGrid:
    """A sweep's models share a row, unless they are wanted apart."""
    columns = list(dict.fromkeys(result.target for result in results.results))
    # A case that a merge found missing has a name, and no path.
    paths = {sweeps.shared_name(each): each.model for each in results.results if each.model}
    runners = Counter(key[:2] for key in {(r.name, r.target, r.runner) for r in results.results})
    # A model that one target runs in several ways has a row for each.
    split = {name for (name, _), number in runners.items() if number > 1}
    rows: dict[tuple[str, object], dict[str, list[Result]]] = {}
    for result in results.results:
        name, values = sweep_names.split(result.name)
        path = result.model or paths.get(name, "")
        runner = f" ({result.runner})" if result.name in split else ""
        label = name + PurePosixPath(path).suffix + runner
        label += f" ({sweep_names.spelled(values)})" if values and sweeps_apart else ""
        key = label, tuple(values) or path
        rows.setdefault(key, {}).setdefault(result.target, []).append(result)
    return ResultGrid(
        headings=[_heading(target, results) for target in columns],
        rows=[
            ModelRow(label, [cells.get(target, []) for target in columns])
            for (label, _), cells in rows.items()
        ],
    )


def _heading(target: str, results: Results) -> str:
    record = results.targets.get(target)
    return f"{target} (stand-in)" if record and record.stand_in_for else target


def inputs_by_status(cell: Sequence[Result]) -> dict[str, str]:
    """For a sweep, the values in place of the input sets."""
    is_sweep = bool(cell and cell[0].sweep)
    groups: dict[str, list[Result]] = {}
    for result in sweeps.deciding(cell) if is_sweep else cell:
        groups.setdefault(result.status, []).append(result)
    return {status: (_values if is_sweep else _inputs)(group) for status, group in groups.items()}


def _values(group: Sequence[Result]) -> str:
    text = sweeps.values_of(group)
    text = text if len(text) <= _MAX_VALUES_WIDTH else counted(len(group), "model")
    return text + " (partial)" * any(each.partial for each in group)


def _inputs(group: Sequence[Result]) -> str:
    if len(group) <= _MAX_INPUTS_NAMED:
        return ", ".join(each.inputs + " (partial)" * bool(each.partial) for each in group)
    partial = sum(bool(each.partial) for each in group)
    return counted(len(group), "input set") + f" ({partial:,} partial)" * bool(partial)


def runner_stand_ins(cell: Sequence[Result], results: Results) -> str:
    """A remark on the stand-ins that the target's heading does not cover."""

    def covered(result: Result) -> set[str]:
        record = results.targets.get(result.target)
        return set(record.stand_in_for if record else ())

    runners = dict.fromkeys(each.runner for each in cell if set(each.stand_in_for) - covered(each))
    return f" ({', '.join(runners)}: stand-in)" if runners else ""
