"""Compares a run's metrics with an earlier run's, and fails the cases that grew too much."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.wording import at_most, indented
from crossproof.config.metrics import DEFAULT_MAX_GROWTH, HEADLINES, METRICS
from crossproof.formats.results import BaselineRecord, Result, Results, TargetRecord
from crossproof.formats.results_file import RESULTS_FILE, find_results, read_results
from crossproof.report.growth import describe, grown_parts

_VERSIONS_NAMED = 2


@dataclass(frozen=True)
class Baseline:
    record: BaselineRecord
    files: tuple[Path, ...]
    results: Mapping[str, Result]
    """By case id. An id names the kind of toolchain, so two kinds are never compared."""
    targets: Mapping[str, TargetRecord]
    is_optional: bool


def read_baseline(
    path: Path, limits: Iterable[tuple[str, float | None]] = (), *, is_optional: bool = False
) -> Baseline:
    """`limits` are as `--max-growth` gives them. A named metric wins over a bare percentage."""
    named = dict(limits)
    general = dict.fromkeys(HEADLINES, named.pop("", DEFAULT_MAX_GROWTH))
    chosen = general | named
    max_growth = {metric: limit for metric, limit in chosen.items() if limit is not None}
    record = BaselineRecord(source=str(path), max_growth=max_growth)
    try:
        return _read(path, record, is_optional)
    except UsageError:
        if is_optional:  # One that CI cannot read must not block the run that would replace it.
            return Baseline(record, (), {}, {}, is_optional)
        raise


def _read(path: Path, record: BaselineRecord, is_optional: bool) -> Baseline:
    files = find_results(path)
    if not files:
        raise UsageError(
            f"The baseline {path} holds no {RESULTS_FILE}.", "Give the results of an earlier run."
        )
    results: dict[str, Result] = {}
    targets: dict[str, TargetRecord] = {}
    for part in map(read_results, files):
        targets |= part.targets
        for result in part.results:
            measured = result.metrics
            if measured.measured and results.setdefault(result.id, result).metrics != measured:
                raise UsageError(
                    f"The baseline {path} has two different results for {result.id}.",
                    "Give the results of one run.",
                )
    return Baseline(record, tuple(files), results, targets, is_optional)


def apply_baseline(results: Results, baseline: Baseline) -> Results:
    others = {
        name: difference
        for name, record in results.targets.items()
        if (difference := _other_toolchain(baseline.targets.get(name), record))
    }
    limits = baseline.record.max_growth
    judged = [
        _judged(each, baseline.results.get(each.id), {} if each.target in others else limits)
        for each in results.results
    ]
    # By the whole plan: a shard that has only new models is no reason to fail.
    planned = {case for record in results.targets.values() for case in record.plan.cases}
    problems, is_missing = results.problems, bool(planned) and planned.isdisjoint(baseline.results)
    if is_missing and not baseline.is_optional:
        problems = tuple(dict.fromkeys([*problems, _no_match(baseline, planned)]))
    record = baseline.record.model_copy(
        update={"other_toolchains": others, "is_missing": is_missing and baseline.is_optional}
    )
    update = {"results": tuple(judged), "baseline": record, "problems": problems}
    return results.model_copy(update=update)


def _other_toolchain(then: TargetRecord | None, now: TargetRecord) -> str:
    """How they differ. Empty if they do not, or if either does not say."""
    if then is None or then.toolchain != now.toolchain:
        return ""
    changes = [
        f"{name} was {then.built_with[name]}, and is {version}"
        for name, version in now.built_with.items()
        if then.built_with.get(name, version) != version
    ]
    return "; ".join(at_most(_VERSIONS_NAMED, changes))


def _judged(result: Result, earlier: Result | None, limits: Mapping[str, float]) -> Result:
    before = earlier.metrics if earlier else None
    parts = grown_parts(earlier, result) if earlier else ()
    result = result.model_copy(update={"baseline": before, "growth": parts})
    if before is None or not result.metrics.measured:
        return result
    then, now = before.measured, result.metrics.measured
    gated = [metric for metric in limits if metric in then]
    lost = {
        metric: line
        for metric in gated
        if metric not in now and (line := _lost(metric)) not in result.message
    }
    growth = lost | {
        metric: line
        for metric in gated
        if metric in now
        and 100 * (now[metric] - then[metric]) > then[metric] * Fraction(str(limits[metric]))
        and (line := _growth(metric, then[metric], now[metric], limits[metric]))
        not in result.message
    }
    # Another failure says more than growth does, and an xfail stays one.
    fails = growth and result.status in ("pass", "over-budget")
    warnings = tuple(dict.fromkeys([*result.warnings, *([] if fails else growth.values())]))
    update: dict[str, object] = {"warnings": warnings}
    if fails:
        lines = [result.message]
        for metric, line in growth.items():
            lines += [line, *indented(describe(each) for each in parts if each.metric == metric)]
        message = "\n".join(filter(None, lines))
        update |= {"status": "over-budget", "message": message, "annotated": False}
    return result.model_copy(update=update)


def _lost(metric: str) -> str:
    return (
        f"The baseline has a figure for {metric} and this run has none, so it may have grown. "
        f"If that is meant, pass --max-growth {metric}=off."
    )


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
        f"It has figures for {kinds(baseline.results)}, and this run is of {kinds(planned)}. "
        "Give it results of the same models, targets and kinds of toolchain."
    )
