"""Brings recorded durations up to date with some runs' results, changing as little as it can."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from crossproof.formats.results import ACCEPTED_STATUSES, Results
from crossproof.plan.shards.durations import Durations
from crossproof.plan.shards.durations_file import MAX_SECONDS

# Any other case was cut short, waited for its timeout, or was run again for a diagnosis.
_TYPICAL_STATUSES = ACCEPTED_STATUSES | {"over-budget", "xpass"}
# A time within either of these of the recorded one is noise, and would only make a diff.
_NOISE_RATIO = 1.5
_NOISE_MILLISECONDS = 50


@dataclass(frozen=True)
class Refreshed:
    durations: Durations
    measured: int
    added: int
    changed: int
    unplanned: int
    """Recorded for a target and toolchain of these runs, and in none of their plans."""
    unknown: int
    """Planned, and still without a figure."""


def refresh(old: Durations, runs: Sequence[Results], *, prune: bool = False) -> Refreshed:
    measured = _measured(runs)
    planned = {case for run in runs for each in run.targets.values() for case in each.plan.cases}
    covered = tuple(
        {f"{name}/{each.toolchain}/" for run in runs for name, each in run.targets.items()}
    )
    unplanned = {case for case in old.recorded if case.startswith(covered)} - planned
    added = measured.keys() - old.recorded.keys()
    changed = {c for c in measured.keys() - added if _differ(old.recorded[c], measured[c])}
    kept = {case: time for case, time in old.recorded.items() if not (prune and case in unplanned)}
    new = kept | {case: _to_two_digits(measured[case]) for case in added | changed}
    return Refreshed(
        durations=Durations(new),
        measured=len(measured),
        added=len(added),
        changed=len(changed),
        unplanned=len(unplanned),
        unknown=len(planned - new.keys()),
    )


def _measured(runs: Sequence[Results]) -> dict[str, int]:
    times = defaultdict(list)
    for result in (result for run in runs for result in run.results):
        usable = result.status in _TYPICAL_STATUSES and result.id.count("/") >= 4
        if usable and result.seconds is not None and not result.cached:
            times[result.id].append(min(result.seconds, MAX_SECONDS))
    return {case: round(median(seconds) * 1000) for case, seconds in times.items()}


def _differ(one: int, other: int) -> bool:
    low, high = sorted((one, other))
    return high - low > _NOISE_MILLISECONDS and high > low * _NOISE_RATIO


def _to_two_digits(milliseconds: int) -> int:
    return round(milliseconds, 2 - len(str(milliseconds)))
