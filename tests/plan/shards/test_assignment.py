"""Which shard a case gets, and what is assumed of a case that was never timed."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossproof.plan.selection import Selection
from crossproof.plan.shards.assignment import BUILD_MILLISECONDS, assign
from crossproof.plan.shards.durations import Durations, build_of

IDS = [
    f"{target}/open/c/{model}/{inputs}"
    for target in ("m0", "dsp")
    for model in ("a", "b", "c", "d", "e", "sub/a", "é *")
    for inputs in ("ones", "random")
]
case_sets = st.sets(st.sampled_from(IDS))
recordings = st.dictionaries(st.sampled_from(IDS), st.integers(0, 100_000))
counts = st.integers(1, 16)


@given(case_sets, counts, recordings)
def test_every_case_is_in_one_shard_with_the_rest_of_its_build(ids, count, recorded):
    shards = [
        Selection(shard=(index + 1, count), durations=Durations(recorded)).apply(list(ids))
        for index in range(count)
    ]
    assert sorted(each for shard in shards for each in shard) == sorted(ids)
    builds = [build for shard in shards for build in set(map(build_of, shard))]
    assert len(builds) == len(set(builds))
    assert sum(map(bool, shards)) == min(count, len(builds))


@given(case_sets, counts, recordings, st.randoms())
def test_no_order_matters(ids, count, recorded, draw):
    shuffled = Durations(dict(draw.sample(list(recorded.items()), len(recorded))))
    assigned = assign(sorted(ids), count, Durations(recorded))
    assert assign(draw.sample(sorted(ids), len(ids)), count, shuffled) == assigned
    assert shuffled.digest == Durations(recorded).digest


@given(case_sets.filter(bool), counts, recordings)
def test_no_build_of_the_longest_shard_would_be_better_elsewhere(ids, count, recorded):
    durations = Durations(recorded)
    shards = [{} for _ in range(count)]
    for case_id, index in assign(ids, count, durations).items():
        costs, build = shards[index - 1], build_of(case_id)
        costs[build] = costs.get(build, BUILD_MILLISECONDS) + durations.of(case_id)
    shards.sort(key=lambda costs: sum(costs.values()))
    assert sum(shards[-1].values()) - sum(shards[0].values()) <= min(shards[-1].values())


def test_durations_balance_a_long_tail_that_counting_does_not():
    draw = random.Random(0)
    times = {f"m0/open/onnx/{n}/ones": round(draw.lognormvariate(6, 1.8)) for n in range(2000)}

    def longest(durations):
        loads = [0] * 8
        for case_id, index in assign(times, 8, durations).items():
            loads[index - 1] += times[case_id] + BUILD_MILLISECONDS
        return max(loads) / (sum(loads) / 8)

    assert longest(Durations(times)) < 1.001
    assert longest(Durations({})) > 1.1


def test_with_no_durations_builds_go_round_in_order():
    ids = [f"m0/open/c/{name}/ones" for name in "abcde"]
    assert [assign(ids, 2, Durations({}))[each] for each in ids] == [1, 2, 1, 2, 1]


@pytest.mark.parametrize(
    ("case_id", "milliseconds"),
    [
        ("m0/open/c/big/ones", 9000),
        ("m0/open/c/skipped/ones", 0),
        ("dsp/open/c/big/new-inputs", 7000),
        ("dsp/licensed/c/small/ones", 20),
        ("m0/open/c/new/ones", 300),
        ("dsp/open/c/skipped/ones", 7000),
        ("new/open/c/new/ones", 300),
    ],
)
def test_an_unknown_case_is_like_its_nearest_relatives(case_id, milliseconds):
    known = {"big": 9000, "middling": 300, "small": 20, "skipped": 0}
    recorded = {f"m0/open/c/{name}/ones": time for name, time in known.items()}
    assert Durations(recorded | {"dsp/open/c/big/ones": 7000}).of(case_id) == milliseconds
