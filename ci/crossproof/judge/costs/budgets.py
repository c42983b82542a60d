"""Holds a case's metrics to its budget, and names the largest parts of what is over."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from crossproof.base.wording import amount, indented
from crossproof.config.metrics import METRICS
from crossproof.config.project import Budget
from crossproof.formats.profile import ArenaMap, Profile
from crossproof.judge.costs.measuring import Measured

_NAMED = 5


def check_budget(budget: Budget, measured: Measured) -> tuple[str, str]:
    """A status and its message."""
    unknown, excesses = [], []
    for name, allowed in budget.model_dump(exclude_none=True).items():
        used = getattr(measured.metrics, name)
        if used is None:
            why = measured.why_null.get(name)
            which = f"was not measured: {why}" if why else "this target cannot measure"
            unknown.append(f"There is a budget on {name}, which {which}.")
        elif used > allowed:
            title = METRICS[name].title
            excesses += [
                f"{title}: {_amount(name, used)} used, {_amount(name, allowed)} allowed.",
                *indented(_largest_parts(name, measured.profile or Profile())),
            ]
    status = "error" if unknown else "over-budget" if excesses else "pass"
    return status, "\n".join([*unknown, *excesses])


def _amount(metric: str, value: int) -> str:
    return amount(value) if METRICS[metric].in_bytes else f"{value:,}"


def _largest_parts(metric: str, profile: Profile) -> Iterator[str]:
    if metric == "flash":
        yield from _listed("Largest symbols", profile.flash_symbols.items())
    elif metric == "ram" and profile.ram:
        yield from _listed("Its parts", vars(profile.ram).items())
        if profile.arena and profile.arena.steps:
            yield from _peak(profile.arena)
        if 20 * profile.ram.static > sum(vars(profile.ram).values()):
            yield from _listed("Largest static variables", profile.static_symbols.items())
    elif metric in ("instructions", "cycles"):
        yield from _listed("Longest layers", ((each.title, each.cost) for each in profile.layers))
        if metric == "instructions" and not profile.layers:
            yield "With --profile, the report has the instructions of each function."


def _peak(arena: ArenaMap) -> Iterator[str]:
    changes = Counter[int]()
    for each in arena.tensors:
        changes[each.first] += each.size
        changes[each.last + 1] -= each.size
    totals = list(accumulate(changes[step] for step in range(len(arena.steps))))
    step = totals.index(max(totals))
    live = ((each.name, each.size) for each in arena.tensors if each.first <= step <= each.last)
    yield from _listed(f"The arena is fullest in {arena.steps[step]}", live)


def _listed(title: str, parts: Iterable[tuple[str, int]]) -> Iterator[str]:
    if largest := sorted((each for each in parts if each[1]), key=lambda each: -each[1])[:_NAMED]:
        width = len(f"{largest[0][1]:,}")
        yield f"{title}:"
        yield from (f"  {size:>{width},}  {name}" for name, size in largest)
