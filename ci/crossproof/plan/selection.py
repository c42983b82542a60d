"""`--case` and `--shard`: which of the planned cases one run takes."""

import difflib
import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass, replace

from crossproof.base.errors import UsageError
from crossproof.base.hashing import short_hash
from crossproof.config.project_file import ProjectFile
from crossproof.formats.results import ShardRecord
from crossproof.plan.shards.assignment import assign
from crossproof.plan.shards.durations import Durations
from crossproof.plan.shards.durations_file import read_configured


@dataclass(frozen=True)
class Selection:
    patterns: tuple[str, ...] = ()
    """Case ids, or globs over them."""
    shard: tuple[int, int] = (1, 1)
    """Which shard, counting from 1, and out of how many."""
    durations: Durations | None = None

    @property
    def is_sharded(self) -> bool:
        return self.shard[1] > 1

    def in_project(self, project: ProjectFile) -> "Selection":
        """With the config's durations. Only shards read them, so a first run can record them."""
        if self.durations or not self.is_sharded:
            return self
        return replace(self, durations=read_configured(project))

    def apply(self, ids: Sequence[str]) -> set[str]:
        chosen = set(ids)
        if self.patterns:
            chosen = {found for pattern in self.patterns for found in _matching(pattern, ids)}
        if not self.is_sharded:
            return chosen
        index, count = self.shard
        assigned = assign(chosen, count, self.durations or Durations({}))
        return {case_id for case_id, shard in assigned.items() if shard == index}

    def shard_records(self, ids: Sequence[str]) -> tuple[ShardRecord, ...]:
        """What a merge needs to know of `apply(ids)`."""
        if not self.is_sharded:
            return ()
        record = ShardRecord(
            index=self.shard[0],
            count=self.shard[1],
            durations=self.durations.digest if self.durations else None,
            pool=short_hash(*sorted(ids)),
            patterns=tuple(sorted(set(self.patterns))),
        )
        return (record,)


EVERYTHING = Selection()


def _matching(pattern: str, ids: Sequence[str]) -> list[str]:
    if pattern in ids:
        return [pattern]
    if found := [each for each in ids if fnmatch.fnmatchcase(each, pattern)]:
        return found
    nearest = difflib.get_close_matches(pattern, ids, n=3, cutoff=0)
    raise UsageError(
        f"No case matches '{pattern}'.",
        f"An id is TARGET/TOOLCHAIN/RUNNER/MODEL/INPUTS, and * matches anything. The nearest: "
        f"{', '.join(nearest)}.",
    )
