"""Says which layers and symbols are behind a metric that has grown since the baseline."""

from collections import Counter
from collections.abc import Mapping

from crossproof.config.metrics import METRICS
from crossproof.formats.profile import Growth, Profile
from crossproof.formats.results import Result, Results

HEADINGS = ("model", "target", "metric", "part", "before", "now", "change")
_NAMED = 5


def grown_parts(earlier: Result, result: Result) -> tuple[Growth, ...]:
    if not (earlier.profile and result.profile):
        return ()
    found: list[Growth] = []
    for metric, now in result.metrics.measured.items():
        if now <= earlier.metrics.measured.get(metric, now):
            continue
        before, after = _parts(metric, earlier.profile), _parts(metric, result.profile)
        # A symbol that is not in the baseline's list may only have been too small for it.
        unknown = earlier.profile.unlisted if METRICS[metric].in_bytes else 0
        gains = Counter({name: size - before.get(name, unknown) for name, size in after.items()})
        found += (
            Growth(metric=metric, name=name, before=after[name] - gain, after=after[name])
            for name, gain in (+gains).most_common(_NAMED if before else 0)
        )
    return tuple(found)


def _parts(metric: str, profile: Profile) -> Mapping[str, int]:
    if metric == "flash":
        return profile.flash_symbols
    if metric == "ram" and profile.ram:
        parts = {
            f"the {name}": size for name, size in vars(profile.ram).items() if name != "static"
        }
        return profile.static_symbols | parts
    if metric not in ("instructions", "cycles"):
        return {}
    costs = Counter[str]()
    for layer in profile.layers:
        costs[layer.title] += layer.cost
    return costs or {each.name: each.instructions or 0 for each in profile.functions}


def describe(growth: Growth) -> str:
    was = f"from {growth.before:,} to {growth.after:,}" if growth.before else "new"
    return f"+{growth.after - growth.before:,}  {growth.name} ({was})"


def table(results: Results, limit: int) -> tuple[list[list[str]], int]:
    """The rows, and how many are left out. Of a model's input sets, the most growth is shown."""
    others = results.baseline.other_toolchains if results.baseline else {}
    parts = [
        (each, part)
        for each in results.results
        if each.target not in others
        for part in each.growth
    ]
    parts.sort(key=lambda pair: _share(*pair))
    most = {(each.name, each.target, part.metric, part.name): (each, part) for each, part in parts}
    ordered = sorted(most.items(), key=lambda item: -_share(*item[1]))
    rows = [
        [*key, f"{part.before:,}", f"{part.after:,}", f"+{part.after - part.before:,}"]
        for key, (_, part) in ordered[:limit]
    ]
    return rows, len(most) - len(rows)


def _share(result: Result, part: Growth) -> float:
    return (part.after - part.before) / (result.metrics.measured.get(part.metric) or 1)
