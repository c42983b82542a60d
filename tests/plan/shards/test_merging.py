"""A merge names the shard that is missing, repeated or assigned differently."""

from hypothesis import given
from hypothesis import strategies as st

from crossproof.plan.selection import Selection
from crossproof.plan.shards.durations import Durations
from crossproof.report.merge.accounting import merge
from tests.report.making import case, results

PLAN = [case(name, target=target) for target in ("thumbv6m", "hifi4") for name in "abc"]
recordings = st.dictionaries(st.sampled_from([each["id"] for each in PLAN]), st.integers(0, 5000))


def shard(index, count, recorded=None, patterns=(), plan=PLAN):
    durations = None if recorded is None else Durations(recorded)
    selection, ids = Selection(patterns, (index, count), durations), [each["id"] for each in plan]
    made = results([each for each in plan if each["id"] in selection.apply(ids)], plan)
    records = selection.shard_records(ids)
    targets = {name: record.holding(records) for name, record in made.targets.items()}
    return made.model_copy(update={"targets": targets})


def shards(count, recorded=None):
    return {f"file{index}": shard(index, count, recorded) for index in range(1, count + 1)}


def complaints(merged):
    assert merged.exit_status != 0
    return "\n".join([*merged.problems, *(each.message for each in merged.results)])


# There are six builds, so some of these shards are empty.
@given(st.integers(2, 9), recordings, st.data())
def test_a_whole_passes_and_one_shard_fewer_or_more_is_named(count, recorded, data):
    parts, index = shards(count, recorded), data.draw(st.integers(1, count))
    whole = merge(parts)
    assert (whole.exit_status, merge({"again": whole}).exit_status) == (0, 0)

    odd = parts[f"file{index}"]
    twice = f"Shard {index}/{count} is there 2 times, in file{index}, copy."
    assert twice in complaints(merge(parts | {"copy": odd}))

    early = merge({file: part for file, part in parts.items() if part is not odd})
    assert f"Shard {index}/{count} is missing." in complaints(early)
    assert f"Shard {index}/{count} is missing." in complaints(merge({"early": early}))
    assert merge({"early": early, "late": odd}).exit_status == 0


@given(st.integers(2, 9), st.lists(st.none() | recordings, min_size=2, max_size=2, unique_by=repr))
def test_different_durations_never_pass_even_if_they_assign_alike(count, files):
    merged = merge(shards(count, files[0]) | {"file1": shard(1, count, files[1])})
    if files[0] != files[1]:
        assert "balanced by different durations" in complaints(merged)
        assert ": 1/" in merged.problems[0] and "(file1)\n" in merged.problems[0]
        assert merge({"again": merged}).exit_status == 2


def test_a_lost_shard_is_a_failed_run_and_is_told_once():
    merged = merge({"one": shard(1, 4), "four": shard(4, 4)})
    assert (merged.exit_status, merged.problems) == (1, ())
    (message,) = {each.message for each in merged.results if each.failed}
    assert "Shards 2/4, 3/4 are missing." in message


def test_shards_of_other_totals_or_targets_are_told_apart():
    merged = merge({"a": shard(1, 2), "b": shard(2, 3)})
    assert "different totals:\n  out of 2: 1/2 (a)\n  out of 3: 2/3 (b)" in complaints(merged)
    merged = merge({"a": shard(1, 2), "b": shard(2, 2, plan=PLAN[:3])})
    assert "thumbv6m: The shards were dealt from different lists" in complaints(merged)


def test_each_target_may_be_split_in_its_own_way():
    parts = {f"m0-{i}": shard(i, 2, {}, plan=PLAN[:3]) for i in (1, 2)}
    parts |= {f"dsp-{i}": shard(i, 3, plan=PLAN[3:]) for i in (1, 2, 3)}
    assert merge(parts).exit_status == 0


def test_so_may_each_case_pattern():
    patterns = ("*/a/*", "*/[bc]/*")
    parts = {f"{each}{i}": shard(i, 2, patterns=(each,)) for each in patterns for i in (1, 2)}
    assert merge(parts).exit_status == 0


def test_a_lost_shards_cases_may_be_run_by_themselves():
    lost = tuple(each.id for each in shard(2, 2).results)
    merged = merge({"one": shard(1, 2), "rest": shard(1, 1, patterns=lost)})
    assert (merged.exit_status, merge({"again": merged}).exit_status) == (0, 0)


def test_a_huge_total_gives_a_short_message():
    assert "and 999,999,986 more are missing" in complaints(merge({"a": shard(1, 999_999_999)}))
