"""Checks that a target's shards make one whole: each of them once, and all assigned alike."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from crossproof.formats.results import PlanRecord, Results, ShardRecord

MISSING_REMEDY = (
    "Look for a shard that was cancelled, ran out of time or did not upload its results."
)
REPEATED_REMEDY = "Give each shard once, and leave out the results of earlier attempts."
_MAX_NAMED = 12

_Held = tuple[str, ShardRecord]
"""A shard, and the file that holds it."""


@dataclass
class ShardAudit:
    """What is wrong with one target's shards, in sentences that name them."""

    shards: list[ShardRecord]
    """Empty if some cases were run by themselves, which may make up for a shard."""
    missing: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)

    def remedy(self, usual: str) -> str:
        return "The shards did not agree on which should take it." if self.disagreements else usual


def audit_shards(plans: Mapping[str, PlanRecord]) -> ShardAudit:
    """`plans` are one target's, by file name."""
    # Runs with different --case flags are separate wholes, which may yet add up to the plan.
    splits: dict[tuple[str, ...], list[_Held]] = defaultdict(list)
    for file, plan in plans.items():
        for shard in plan.shards:
            splits[shard.patterns].append((file, shard))
    shards = [shard for plan in plans.values() for shard in plan.shards]
    audit = ShardAudit(shards if all(plan.shards for plan in plans.values()) else [])
    for held in splits.values():
        audit.disagreements += _disagreements(held)[:1]
        audit.repeated += _repeated(held)
        if len({shard.count for _, shard in held}) == 1:
            audit.missing += _missing(held)
    return audit


def shard_problems(
    audits: Mapping[str, ShardAudit], lacking: Collection[str], doubled: Collection[str]
) -> list[str]:
    """What no case says. The targets in `lacking` and `doubled` have cases that name the shards."""
    targets = defaultdict(list)
    for name, audit in audits.items():
        findings = list(audit.disagreements)
        if audit.shards and name not in lacking:
            findings += [f"{each}\n{MISSING_REMEDY}" for each in audit.missing]
        if name not in doubled:
            findings += [f"{each}\n{REPEATED_REMEDY}" for each in audit.repeated]
        for finding in findings:
            targets[finding].append(name)
    return [f"{', '.join(names)}: {finding}" for finding, names in targets.items()]


def standing_problems(part: Results) -> list[str]:
    """A shard that an earlier merge missed may be in another file, and so is looked for afresh."""
    return [each for each in part.problems if not each.endswith(MISSING_REMEDY)]


def _missing(held: Sequence[_Held]) -> list[str]:
    count, present = held[0][1].count, {shard.index for _, shard in held}
    absent = (f"{index}/{count}" for index in range(1, count + 1) if index not in present)
    if (total := count - len(present)) <= 0:
        return []
    names = _listed(absent, total)
    return [f"Shard {names} is missing." if total == 1 else f"Shards {names} are missing."]


def _repeated(held: Sequence[_Held]) -> list[str]:
    files = defaultdict(list)
    for file, shard in held:
        files[shard.name].append(file)
    return [
        f"Shard {name} is there {len(found)} times, in {_listed(found, len(found))}."
        for name, found in files.items()
        if len(found) > 1
    ]


def _disagreements(held: Sequence[_Held]) -> list[str]:
    """The likeliest cause first."""
    aspects: list[tuple[str, Callable[[ShardRecord], str], str]] = [
        (
            "are out of different totals",
            lambda shard: f"out of {shard.count}",
            "Give every shard the same N, and leave out the results of earlier runs.",
        ),
        (
            "were balanced by different durations",
            lambda shard: f"durations {shard.durations[:12]}" if shard.durations else "no file",
            "Give every shard the same durations file, and run them all again.",
        ),
        (
            "were dealt from different lists of cases",
            lambda shard: f"list {shard.pool[:12]}",
            "Give every shard the same targets, or the same bundles.",
        ),
    ]
    found = []
    for complaint, side_of, remedy in aspects:
        sides = defaultdict(list)
        for file, shard in held:
            sides[side_of(shard)].append(f"{shard.name} ({file})")
        if len(sides) > 1:
            lines = [f"  {side}: {_listed(names, len(names))}" for side, names in sides.items()]
            found.append("\n".join([f"The shards {complaint}:", *lines, remedy]))
    return found


def _listed(names: Iterable[str], total: int) -> str:
    more = f" and {total - _MAX_NAMED:,} more" if total > _MAX_NAMED else ""
    return ", ".join(islice(names, _MAX_NAMED)) + more
