"""Settles, before any timing, which node tests are used and that each contestant can fail one."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.cases import can_spoil, copy_case, copy_cases, spoil
from benchmarks.contestants import CROSSPROOF, TUNED, Contestants
from benchmarks.errors import Invalid


@dataclass
class Sample:
    tests: list[Path] = field(default_factory=list)
    """In the order drawn."""
    left_out: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each contestant's status on a test that was drawn, and that one of them did not pass."""


def draw(contestants: Contestants, suite: Sequence[Path], count: int, seed: int) -> Sample:
    """The first `count` tests of a seeded shuffle that all pass. Their speed plays no part."""
    waiting = random.Random(seed).sample(sorted(suite), len(suite))
    sample = Sample()
    while missing := count - len(sample.tests):
        if missing > len(waiting):
            raise Invalid(f"Fewer than {count} node tests pass everywhere. Lower --cases.")
        size = missing + missing // 2 + 2
        batch, waiting = waiting[:size], waiting[size:]
        project = contestants.new_project("candidates")
        copy_cases(batch, project)
        attempts = {who: contestants.attempt(who, project) for who in (CROSSPROOF, TUNED)}
        for test in batch:
            statuses = {who: each.statuses[test.name] for who, each in attempts.items()}
            if len(sample.tests) == count:
                break
            if set(statuses.values()) == {"pass"}:
                sample.tests.append(test)
            else:
                sample.left_out[test.name] = statuses
        if not sample.tests and len(sample.left_out) >= 20:
            raise contestants.invalid(f"No test passes everywhere: {sample.left_out}")
    return sample


def check_can_fail(contestants: Contestants, names: Iterable[str], sample: Sample) -> None:
    """Each must find one wrong element. This also compiles its bytecode and reads its tools in."""
    test = next(filter(can_spoil, sample.tests), None)
    if test is None:
        raise Invalid("No output in the sample has any elements. Raise --cases.")
    project = contestants.new_project("spoilt")
    copy_case(test, project, "right")
    spoil(copy_case(test, project, "wrong"))
    for who in names:
        attempt = contestants.attempt(who, project)
        if (attempt.run.status, attempt.statuses) != (1, {"right": "pass", "wrong": "mismatch"}):
            raise contestants.invalid(
                f"Given {test.name} with right and with wrong outputs, {who} said "
                f"{attempt.statuses} and exited with status {attempt.run.status}"
            )
