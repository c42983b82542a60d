"""Assigns cases to shards. The outcome depends only on the ids, the count and the durations."""

import heapq
from collections import defaultdict
from collections.abc import Iterable

from crossproof.plan.shards.durations import Durations, build_of

BUILD_MILLISECONDS = 100
"""Stands for compiling and linking, which are not timed. It also spreads cases of no length."""


def assign(case_ids: Iterable[str], count: int, durations: Durations) -> dict[str, int]:
    """Each case's shard, counting from 1: the longest build first, to the shard with least to do.

    A model's input sets share a build, so they stay together.
    """
    cases = set(case_ids)
    costs: dict[str, int] = defaultdict(lambda: BUILD_MILLISECONDS)
    for case_id in cases:
        costs[build_of(case_id)] += durations.of(case_id)
    loads = [(0, shard) for shard in range(1, min(count, len(costs)) + 1)]
    shards = {}
    for build in sorted(costs, key=lambda each: (-costs[each], each)):
        load, shards[build] = loads[0]
        heapq.heapreplace(loads, (load + costs[build], shards[build]))
    return {case_id: shards[build_of(case_id)] for case_id in cases}
