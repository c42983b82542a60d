"""How a sweep is told, from results made by hand and from a real run."""

import shutil
from itertools import product

import pytest

from crossproof.report import matrix, sentences, step_summary, sweeps
from tests.report.making import case, results, save
from tests.support import REPOSITORY, UNCHECKED, crossproof, in_process, tensor, write_project


def swept(values, status="pass", **more):
    return case(f"fir@{values}", status, model="fir.c", **more)


def told(cases):
    return sweeps.sentences(results(cases))


def test_a_model_fails_if_any_input_set_does():
    cases = [swept(f"N={n}") for n in (1, 3, 16, 17)]
    cases += [swept(f"N={n}", "mismatch", inputs="random") for n in (17, 1, 3)]
    assert told(cases) == ["fir.c fails for N = 1, 3, 17; passes for 16."]
    (row,) = matrix.of(results(cases)).rows
    assert matrix.inputs_by_status(row.cells[0]) == {"mismatch": "N = 1, 3, 17", "pass": "N = 16"}


def test_only_a_pass_is_called_one():
    statuses = ("fault", "xfail", "skip", "xpass", "pass")
    assert told([swept(f"N={n}", status) for n, status in enumerate(statuses)]) == [
        "fir.c fails for N = 0, 3; is known to fail for 1; passes for 4; is skipped for 2."
    ]


def test_targets_that_differ_are_told_apart_and_runs_are_short():
    cases = [
        swept(f"N={n}", "fault" if n > 62 and target != "hifi4" else "pass", target=target)
        for target in ("thumbv6m", "hifi4", "vision")
        for n in range(65)
    ]
    assert told(cases) == [
        "On thumbv6m, vision, fir.c fails for N = 63, 64; passes for 0 to 62.",
        "On hifi4, fir.c passes for N = 0 to 64.",
    ]


def test_several_variables():
    cases = [
        swept(f"N={n},K={k}", "fault" if n < k else "pass")
        for n, k in product((1, 2, 8), (1, 3, 5))
    ]
    assert told(cases) == [
        "fir.c fails for N = 1, 2 with K = 3, 5; "
        "passes for N = 1, 2, 8 with K = 1, and for N = 8 with K = 3, 5."
    ]


def test_a_scattered_pattern_counts_what_it_leaves_out():
    cases = [swept(f"N={n},K={n}", "fault") for n in range(10)]
    assert told(cases)[0].endswith("and for N = 3 with K = 3, and for 6 more combinations.")


def test_one_diagnosis_is_told_once_and_another_is_not_hidden(tmp_path):
    cases = [
        swept(f"N={n}", "mismatch", message=f"Output 0: {n % 4} of {n} elements differ by 1.{n}e-3")
        for n in range(1, 61)
    ]
    cases.append(swept("N=0", "mismatch", message="Output 0 was never written."))
    first, second = sentences.grouped(results(cases).results)
    assert sentences.likewise(first) == "60 cases fail like this, on thumbv6m, for N = 1 to 60."
    assert [each.name for each in second] == ["fir@N=0"]
    assert step_summary.render(results(cases), tmp_path).count(b"elements differ") == 1


def test_a_warning_is_told_once():
    cases = [swept(f"N={n}", warnings=[f"overflow in sum<{n}>."]) for n in (2, 3)]
    assert sentences.warnings(results(cases).results) == [
        "fir for N = 2, 3 (ones): As for N = 2: overflow in sum<2>."
    ]


def test_a_merge_says_which_values_have_no_result(tmp_path):
    planned = [swept("N=1"), swept("N=3")]
    run = in_process(tmp_path, "report", save(tmp_path / "shard", planned[:1], planned))
    assert "fir.c has no result for N = 3; passes for 1." in run.text
    assert run.one(missing=True)["name"] == "fir@N=3"


TAIL = """
    #include <stddef.h>
    #include <stdint.h>
    int scale(const int16_t *x, int32_t *y, size_t n, int gain) {
        size_t done = sizeof(void *) == 4 ? n & ~3u : n;
        for (size_t i = 0; i < n; i++) y[i] = i < done ? x[i] * gain : 0;
        return 0;
    }
    int largest(const int16_t *x, int n) { return n > 1 && x[1] > x[0]; }
    int never(const int16_t *x, int n) { return 0; }
"""
X = tensor("int16", "${n}") | {"name": "x"}
SCALE = {
    "path": "scale.c",
    "sweep": {"n": [1, 3, 16, 17]},
    "signature": {
        "inputs": [X],
        "outputs": [tensor("int32", "${n}") | {"name": "y"}],
        "arguments": ["x", "y", "${n}", -3],
        "success": 0,
    },
    "waive": UNCHECKED,
}
SENTENCE = "scale.c fails for n = 1, 3, 17; passes for 16."


def project(folder, *models):
    config = {"targets": ["thumbv6m"], "inputs": ["random"], "models": list(models)}
    return write_project(folder, config, {"scale.c": TAIL})


def test_a_dropped_tail_is_told_by_its_sizes_and_replays(tmp_path):
    run = crossproof(project(tmp_path, SCALE), "test")
    assert (run.status, SENTENCE in run.stdout) == (1, True), run.text
    assert SENTENCE in (run.out / "report.html").read_text()
    (command,) = [line.split() for line in run.stdout.splitlines() if "$ crossproof" in line]
    again = in_process(tmp_path, *command[2:], "--out", "again")
    assert again.one(status="mismatch")["name"] == "scale@n=1"


@pytest.mark.slow
def test_shards_merge_into_the_same_sentence(tmp_path):
    for shard in (1, 2):
        part = crossproof(
            project(tmp_path, SCALE), "test", "--shard", f"{shard}/2", "--out", f"s/{shard}"
        )
        assert len(part.results) == 2
    assert SENTENCE in crossproof(tmp_path, "report", "s").stdout


@pytest.mark.slow
def test_a_small_size_may_give_only_zeros_but_a_whole_sweep_may_not(tmp_path):
    index = tensor("int32") | {"returned": True}
    signature = {"inputs": [X], "outputs": [index], "arguments": ["x", "n"]}
    shared = SCALE | {"sweep": {"n": [0, 1, 2]}, "signature": signature, "calls": 16}
    models = [shared | {"name": each, "function": each} for each in ("largest", "never")]
    run = crossproof(project(tmp_path, *models), "test")
    assert [each["name"] for each in run.results if each["status"] != "pass"] == ["never@n=2"]


@pytest.mark.slow
def test_a_variable_is_a_define_for_the_model_and_its_reference(tmp_path):
    loop = "void copy(const int *x, int *y) {{ for (int i = 0; i < N; i++) y[i] = x[{}]; }}"
    default = "#ifndef N\n#define N 4\n#endif\n"
    files = {"copy.c": default + loop.format("i % 8"), "plain.c": loop.format("i")}
    row = [tensor("int32", "${N}")]
    model = {"path": "copy.c", "sweep": {"N": [1, 8, 12]}, "reference": {"source": "plain.c"}}
    model |= {"function": "copy", "signature": {"inputs": row, "outputs": row}}
    config = {"targets": ["thumbv6m"], "inputs": ["random"], "models": [model]}
    run = crossproof(write_project(tmp_path, config, files), "test")
    assert "copy.c fails for N = 12; passes for 1, 8." in run.stdout


@pytest.mark.slow
def test_the_example_passes(tmp_path):
    run = crossproof(shutil.copytree(REPOSITORY / "examples" / "sweep", tmp_path / "sweep"), "test")
    assert (run.status, run.statuses(), len(run.results)) == (0, {"pass"}, 63), run.text
    assert "memory" in run.one(name="scale@N=0", target="hifi4", inputs="edges")["checks"]
