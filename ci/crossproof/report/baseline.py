"""Compares a run's metrics with an earlier run's, and fails the cases that grew too much."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.config.metrics import DEFAULT_MAX_GROWTH, HEADLINES, METRICS
from crossproof.formats.results import BaselineRecord, Metrics, Result, Results
from crossproof.formats.results_file import RESULTS_FILE, find_results, read_results


@dataclass(frozen=True)
class Baseline:
    record: BaselineRecord
    files: tuple[Path, ...]
    metrics: Mapping[str, Metrics]
    """By case id. An id names the kind of toolchain, so two kinds are never compared."""


def read_baseline(path: Path, limits: Iterable[tuple[str, float | None]] = ()) -> Baseline:
    """`limits` are as `--max-growth` gives them. A named metric wins over a bare percentage."""
    files = find_results(path)
    if not files:
        raise UsageError(
            f"The baseline {path} holds no {RESULTS_FILE}.", "Give the results of an earlier run."
        )
    metrics: dict[str, Metrics] = {}
    for file in files:
        for result in read_results(file).results:
            measured = result.metrics
            if measured.measured and metrics.setdefault(result.id, measured) != measured:
                raise UsageError(
                    f"The baseline {path} has two different results for {result.id}.",
                    "Give the results of one run.",
                )
    named = dict(limits)
    general = dict.fromkeys(HEADLINES, named.pop("", DEFAULT_MAX_GROWTH))
    chosen = general | named
    max_growth = {metric: limit for metric, limit in chosen.items() if limit is not None}
    return Baseline(BaselineRecord(source=str(path), max_growth=max_growth), tuple(files), metrics)


def apply_baseline(results: Results, baseline: Baseline) -> Results:
    limits = baseline.record.max_growth
    judged = [_judged(each, baseline.metrics.get(each.id), limits) for each in results.results]
    # By the whole plan: a shard that has only new models is no reason to fail.
    planned = {case for record in results.targets.values() for case in record.plan.cases}
    problems = results.problems
    if planned and planned.isdisjoint(baseline.metrics):
        problems = tuple(dict.fromkeys([*problems, _no_match(baseline, planned)]))
    update = {"results": tuple(judged), "baseline": baseline.record, "problems": problems}
    return results.model_copy(update=update)


def _judged(result: Result, before: Metrics | None, limits: Mapping[str, float]) -> Result:
    result = result.model_copy(update={"baseline": before})
    if before is None or not result.metrics.measured:
        return result
    then, now = before.measured, result.metrics.measured
    gated = [metric for metric in limits if metric in then]
    lost = [
        f"The baseline has a figure for {metric} and this run has none, so it is not checked."
        for metric in gated
        if metric not in now
    ]
    growth = [
        _growth(metric, then[metric], now[metric], limits[metric])
        for metric in gated
        if metric in now
        and 100 * (now[metric] - then[metric]) > then[metric] * Fraction(str(limits[metric]))
    ]
    growth = [line for line in growth if line not in result.message]
    # Another failure says more than growth does, and an xfail stays one.
    fails = growth and result.status in ("pass", "over-budget")
    warnings = tuple(dict.fromkeys([*result.warnings, *lost, *([] if fails else growth)]))
    update: dict[str, object] = {"warnings": warnings}
    if fails:
        message = "\n".join(filter(None, [result.message, *growth]))
        update |= {"status": "over-budget", "message": message, "annotated": False}
    return result.model_copy(update=update)


def _growth(metric: str, then: int, now: int, limit: float) -> str:
    title, unit = METRICS[metric].title, " bytes" if METRICS[metric].in_bytes else ""
    percent = f" ({100 * (now - then) / then:+.2f}%)" if then else ""
    return (
        f"{title} grew from {then:,} in the baseline to {now:,}{unit}{percent}; "
        f"{limit:g}% is allowed."
    )


def _no_match(baseline: Baseline, planned: set[str]) -> str:
    def kinds(ids: Iterable[str]) -> str:
        return ", ".join(sorted({"/".join(each.split("/")[:2]) for each in ids})) or "nothing"

    return (
        f"The baseline {baseline.record.source} matches no case, so growth was not checked.\n"
        f"It has figures for {kinds(baseline.metrics)}, and this run is of {kinds(planned)}. "
        "Give it results of the same models, targets and kinds of toolchain."
    )
