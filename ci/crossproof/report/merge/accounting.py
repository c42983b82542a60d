"""Checks results against their plans: every planned case once, and nothing else."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crossproof.formats.profile import joined_branches
from crossproof.formats.results import PlanRecord, Result, Results, TargetRecord
from crossproof.report.merge.shards import (
    MISSING_REMEDY,
    REPEATED_REMEDY,
    ShardAudit,
    audit_shards,
    shard_problems,
    standing_problems,
)

NO_PART = "-"
"""Stands for a part of a case's id that is not known."""


class _Sighting(NamedTuple):
    file: str
    result: Result
    record: TargetRecord | None


def merge(parts: Mapping[str, Results], required_targets: Sequence[str] = ()) -> Results:
    """`parts` are by file name. A case that is missing, repeated or foreign becomes an error."""
    sightings: dict[str, list[_Sighting]] = {}
    for file, part in parts.items():
        for result in part.results:
            # A case that an earlier merge missed may be in another of these files.
            if not result.missing:
                sighting = _Sighting(file, result, part.targets.get(result.target))
                sightings.setdefault(result.id, []).append(sighting)
    targets = _agreed_records(parts)
    owners = {case: name for name, record in targets.items() for case in record.plan.cases}
    audits = {name: audit_shards(_followers(parts, name, each)) for name, each in targets.items()}
    merged = [
        _judged(sightings[case], owners.get(case), targets, audits)
        if case in sightings
        else _missing_case(case, owners[case], targets[owners[case]], audits[owners[case]])
        for case in {**owners, **sightings}
    ]
    still_required = [r.target for part in parts.values() for r in part.results if r.missing]
    present = {result.target.lower() for result in merged}
    wanted = dict.fromkeys([*required_targets, *still_required])
    merged += [_missing_target(name) for name in wanted if name.lower() not in present]
    problems = [problem for part in parts.values() for problem in standing_problems(part)]
    problems += shard_problems(
        audits,
        lacking={result.target for result in merged if result.missing},
        doubled={seen[0].result.target for seen in sightings.values() if len(seen) > 1},
    )
    return Results(
        results=tuple(merged),
        targets={name: record.holding(audits[name].shards) for name, record in targets.items()},
        baseline=next((part.baseline for part in parts.values() if part.baseline), None),
        problems=tuple(dict.fromkeys([*problems, *_unseen_plans(parts, targets)])),
        merged=True,
    )


def _agreed_records(parts: Mapping[str, Results]) -> dict[str, TargetRecord]:
    """For each target, the plan that most results follow."""
    votes = Counter(
        part.targets[result.target].plan.digest
        for part in parts.values()
        for result in part.results
        if result.target in part.targets
    )
    candidates: dict[str, list[TargetRecord]] = {}
    for part in parts.values():
        for name, record in part.targets.items():
            candidates.setdefault(name, []).append(record)
    agreed = {}
    for name, records in candidates.items():
        chosen = max(records, key=lambda record: votes[record.plan.digest])
        # A shard knows only of the runners and the sources that it used.
        alike = [record for record in records if record.plan.is_same_plan(chosen.plan)]
        update = {
            "stand_in_notes": {key: note for r in alike for key, note in r.stand_in_notes.items()},
            "built_with": {name: text for r in alike for name, text in r.built_with.items()},
            "branches": joined_branches(each for record in alike for each in record.branches),
        }
        agreed[name] = chosen.model_copy(update=update | {"replay": None})
    return agreed


def _followers(
    parts: Mapping[str, Results], target: str, agreed: TargetRecord
) -> dict[str, PlanRecord]:
    """By file, for those that follow a target's agreed plan."""
    plans = {
        file: part.targets[target].plan for file, part in parts.items() if target in part.targets
    }
    return {file: plan for file, plan in plans.items() if plan.is_same_plan(agreed.plan)}


def _unseen_plans(parts: Mapping[str, Results], targets: Mapping[str, TargetRecord]) -> list[str]:
    """A foreign shard with no cases for a target has no result to carry its error."""
    return [
        f"{file} was made from another plan for {name} than the other results."
        for file, part in parts.items()
        for name, record in part.targets.items()
        if not record.plan.is_same_plan(targets[name].plan)
        and all(r.target != name for r in part.results)
    ]


def _judged(
    sightings: list[_Sighting],
    owner: str | None,
    targets: Mapping[str, TargetRecord],
    audits: Mapping[str, ShardAudit],
) -> Result:
    result = next((each.result for each in sightings if each.result.failed), sightings[0].result)
    complaints = [why for each in sightings if (why := _why_foreign(each, owner, targets))]
    if not complaints and len(sightings) > 1:
        files = ", ".join(f"{each.file} ({each.result.status})" for each in sightings)
        complaints = [
            f"Repeated: this case has {len(sightings)} results, in {files}.",
            *audits[result.target].repeated,
            audits[result.target].remedy(REPEATED_REMEDY),
        ]
    if not complaints:
        return result
    own = [f"Its own status was {result.status}: {result.message}"] if result.failed else []
    message = "\n".join([*dict.fromkeys(complaints), *own])
    return result.model_copy(update={"status": "error", "message": message, "annotated": False})


def _why_foreign(
    sighting: _Sighting, owner: str | None, targets: Mapping[str, TargetRecord]
) -> str:
    file, result, record = sighting
    if record is None:
        return f"Foreign: {file} has no plan for {result.target}, so it cannot be checked."
    agreed = targets[result.target]
    if record.toolchain != agreed.toolchain:
        return (
            f"Foreign: {file} used the {record.toolchain} toolchain for {result.target}, and "
            f"other results used the {agreed.toolchain} one.\nReport on each kind by itself."
        )
    if not record.plan.is_same_plan(agreed.plan):
        return (
            f"Foreign: {file} was made from another plan for {result.target} "
            f"({record.plan.digest[:12]}, not {agreed.plan.digest[:12]}).\n"
            "Every shard must have the same models, config and --inputs."
        )
    if owner != result.target:
        return f"Foreign: {file} has this case, and the plan for {result.target} does not."
    return ""


def _missing_case(case_id: str, target: str, record: TargetRecord, audit: ShardAudit) -> Result:
    finding = "Missing: this case was planned, and none of the results has it."
    parts = case_id.split("/")
    runner, *name, inputs = parts[2:] if len(parts) >= 5 else (NO_PART, case_id, NO_PART)
    return Result(
        id=case_id,
        target=target,
        toolchain=record.toolchain,
        stand_in=bool(record.stand_in_for),
        stand_in_for=record.stand_in_for,
        runner=runner,
        model="",
        name="/".join(name),
        inputs=inputs,
        status="error",
        message="\n".join([finding, *audit.missing, audit.remedy(MISSING_REMEDY)]),
        missing=True,
    )


def _missing_target(target: str) -> Result:
    return Result(
        id="/".join((target, *[NO_PART] * 4)),
        target=target,
        toolchain=NO_PART,
        stand_in=False,
        stand_in_for=(),
        runner=NO_PART,
        model="",
        name="(no results)",
        inputs=NO_PART,
        status="error",
        message=f"Missing: there are no results for {target}.\n"
        "Look for a job that was skipped, was cancelled or failed before it ran its cases.",
        missing=True,
    )
