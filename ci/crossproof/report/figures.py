"""The headline metrics for each model and target, as rows of text."""

from collections.abc import Sequence
from typing import NamedTuple

from crossproof.base.schema import format_size
from crossproof.config.metrics import HEADLINES, METRICS
from crossproof.formats.results import Result, Results
from crossproof.report import matrix, sentences


class _Row(NamedTuple):
    cells: list[str]
    over_budget: bool
    changed: bool


def shown(results: Results) -> list[str]:
    """Few runs count cycles, and the others have no column for them."""
    has_cycles = any("cycles" in each.metrics.measured for each in results.results)
    return [name for name in HEADLINES if name != "cycles" or has_cycles]


def headings(results: Results) -> list[str]:
    titles = (METRICS[name].title for name in shown(results))
    return ["model", "target", *(each if each.isupper() else each.lower() for each in titles)]


def table(results: Results, limit: int) -> tuple[list[list[str]], int]:
    """The rows, and how many are left out. Past `limit`, only what changed or is over budget."""
    metrics = shown(results)
    rows = [
        _row(row.label, measured, metrics)
        for row in matrix.of(results, sweeps_apart=True).rows
        for cell in row.cells
        if (measured := [each for each in cell if each.metrics.measured.keys() & HEADLINES])
    ]
    kept = rows
    if len(rows) > limit:
        notable = (row for row in rows if row.over_budget or row.changed)
        kept = sorted(notable, key=lambda row: not row.over_budget)[:limit]
    return [row.cells for row in kept], len(rows) - len(kept)


def _row(label: str, cell: Sequence[Result], metrics: Sequence[str]) -> _Row:
    target = cell[0].target + sentences.stand_in_label(cell[0])
    figures = [_largest(metric, cell) for metric in metrics]
    return _Row(
        cells=[label, target, *(amount + change for amount, change in figures)],
        over_budget=any(each.status == "over-budget" for each in cell),
        changed=any(change for _, change in figures),
    )


def _largest(metric: str, cell: Sequence[Result]) -> tuple[str, str]:
    """The most that any input set took, and how that input set's figure has changed."""
    result = max(cell, key=lambda each: each.metrics.measured.get(metric, -1))
    now = result.metrics.measured.get(metric)
    if now is None:
        return "-", ""
    amount = format_size(now) if METRICS[metric].in_bytes else f"{now:,}"
    before = result.baseline.measured.get(metric) if result.baseline else None
    if before is None or before == now:
        return amount, ""
    percent = 100 * (now - before) / before if before else 0
    return amount, f" ({percent:+.1f}%)" if abs(percent) >= 0.1 else f" ({now - before:+,})"
