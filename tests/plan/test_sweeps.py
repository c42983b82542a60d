"""From a `sweep` to models: names, values, defines and refusals."""

import json
import re

import pytest

from crossproof.base.errors import UsageError
from crossproof.config.arithmetic import NotArithmetic, evaluate
from crossproof.plan.planner import Request, make_plan
from crossproof.plan.selection import Selection
from tests.support import write_project

CODE = "void fir(const int *x, int *y) { for (int i = 0; i < N; i++) y[i] = x[i]; }"
CONFIG = """\
targets: [thumbv6m]
inputs: [ones]
models:
  - path: {path}
    sweep: {sweep}
    signature:
      inputs: [{{name: x, dtype: int32, shape: {shape}}}]
      outputs: [{{name: y, dtype: int32, shape: [1]}}]
    {more}
"""


@pytest.fixture
def plan(tmp_path):
    def make(sweep="{N: [1, 3]}", shape='["${N}"]', more="", code=CODE, files=None, **request):
        text = CONFIG.format(path=request.pop("path", "fir.c"), sweep=sweep, shape=shape, more=more)
        write_project(tmp_path, text, {"fir.c": code, **(files or {})})
        return make_plan(Request(config=tmp_path / "crossproof.yaml", **request))

    return make


def models(made):
    return {case.program.model.name: case.program.model for case in made.cases}


def test_each_combination_is_a_model_with_its_values_filled_in(plan):
    more = 'budget: {instructions: "20 * ${N} + 50", ram: "${N} KiB"}\n    defines: {W: "${K}-1"}'
    made = models(plan("{N: [4, 16], K: [0, 3]}", '["${N} - ${K}", "${N * 2}", N]', more))
    assert list(made) == ["fir@N=4,K=0", "fir@N=4,K=3", "fir@N=16,K=0", "fir@N=16,K=3"]
    settings = made["fir@N=16,K=3"].settings
    assert settings.signature.inputs[0].shape == (13, 32, 16)
    assert (settings.budget.instructions, settings.budget.ram) == (370, 16384)
    assert settings.defines == {"N": "16", "K": "3", "W": "3-1"}


def test_a_range_has_both_ends(plan):
    made = models(plan("{N: [0, {from: 4, to: 12, step: 4}]}"))
    assert list(made) == ["fir@N=0", "fir@N=4", "fir@N=8", "fir@N=12"]


def test_a_case_is_chosen_by_its_id_or_a_glob_and_has_a_folder_of_its_own(plan):
    sweep = "{N: [1, 17]}"
    for pattern in ("thumbv6m/open/c/fir@N=1/ones", "*@N=1/*"):
        assert list(models(plan(sweep, selection=Selection((pattern,))))) == ["fir@N=1"]
    keys = {case.program.key for case in plan(sweep).cases}
    assert len(keys) == 2
    assert all(re.fullmatch(r"c/[\w-]+", each) for each in keys)


def test_values_in_a_path_an_input_file_and_a_function_leave_one_name(plan):
    files = dict.fromkeys(["fir_1.c", "fir_3.c", "in_1.npy", "in_3.npy"], CODE)
    more = "inputs: in_${N}.npy\n    function: fir_${N}"
    made = models(plan(more=more, files=files, path="fir_${N}.c"))
    last = made["fir_N@N=3"]
    assert list(made) == ["fir_N@N=1", "fir_N@N=3"]
    assert (last.path.name, last.input_sets[0].name) == ("fir_3.c", "in_3")
    assert last.settings.function == "fir_3"


def test_two_sweeps_of_one_file_are_told_apart_even_where_their_values_differ(plan):
    other = "function: a\n  - {path: fir.c, function: b, sweep: {N: [3, 5]}, signature: %s}"
    made = models(plan(more=other % "{outputs: {dtype: int8, shape: [N]}}"))
    assert list(made) == ["fir.a@N=1", "fir.a@N=3", "fir.b@N=3", "fir.b@N=5"]


def test_an_xfail_may_be_for_some_values(plan):
    made = plan(more="xfail: {target: thumbv6m, status: fault, reason: the tail, sweep: {N: 3}}")
    assert [bool(case.xfail) for case in made.cases] == [False, True]


def test_a_reference_in_another_language_gets_the_values(plan):
    files = {"fir.cl": "kernel void fir(global int *x, global int *y) { *y = x[N - 1]; }"}
    more = "reference: {source: fir.c}\n    defines: [FOR_OPENCL]"
    made = plan(more=more, files=files, path="fir.cl")
    defines = [case.program.reference.model.settings.defines for case in made.cases]
    assert defines == [{"N": "1"}, {"N": "3"}]


def test_a_make_command_keeps_its_own_placeholders(plan):
    made = models(plan(more='make: ["${python}", gen.py, "--rows=${N + 1}", "$$"]'))
    assert made["fir@N=3"].settings.make.run == ("${python}", "gen.py", "--rows=4", "$$")


def test_a_signature_with_no_call_keys_is_given_to_commands_with_none(plan):
    job = json.loads(models(plan())["fir@N=1"].settings.model_dump_json())["signature"]
    assert (job.keys(), "by_value" in job["inputs"][0]) == ({"inputs", "outputs"}, False)


@pytest.mark.parametrize(
    ("name", "code", "is_defined"),
    [
        ("N", CODE, True),
        ("N", "int f(void) { return N; } /* int N; */", True),
        ("N", "int a[2 * N], b = 3 * N, c = a[0] == N;", True),
        ("N", "#ifndef N\n#define N 16\n#endif\n", True),
        ("N", "#ifndef N\nextern int N;\n#endif\n", True),
        ("N", "#define ROWS N\nint a[ROWS];", True),
        ("n", "int a[n];", True),
        ("n", "void fir(const int *x, int *y, int n);", False),
        ("N", "void gemm(int M, const size_t N, int K);", False),
        ("N", "template <int N> void fir();", False),
        ("N", '#include "include/declares.h"', False),
        ("n", "void fir(const size_t *n);", False),
        ("fir", "void fir(void);", False),
        ("size", "#include <vector>", False),
    ],
)
def test_a_variable_is_a_define_unless_the_code_has_that_name(plan, name, code, is_defined):
    files = {"include/declares.h": "void fir(int N);"}
    made = models(plan(f"{{{name}: [3]}}", f"[{name}]", code=code, files=files))
    assert made[f"fir@{name}=3"].settings.defines == ({name: "3"} if is_defined else {})


def test_only_the_fullest_model_must_respond_to_its_inputs(plan):
    made = models(plan("{N: [1, 8], G: [0, 2]}", code=f"{CODE} int g = G;"))
    assert [name for name, each in made.items() if not each.is_corner] == ["fir@N=8,G=2"]


@pytest.mark.parametrize(
    ("given", "line", "words"),
    [
        ({"sweep": "{N: 1..17}"}, 5, "Write `N: {from: 1, to: 17}`"),
        ({"sweep": "{N: [1-17]}"}, 5, "Write `N: {from: 1, to: 17}`"),
        ({"sweep": "{N: range(17)}"}, 5, "not one number or one short name"),
        ({"sweep": "{N: [1 3 16]}"}, 5, "Write a list like `N: [1, 3, 16]`"),
        ({"sweep": "{N: 1, 3, 16}"}, 5, "its values are in brackets"),
        ({"sweep": "[1, 3]"}, 5, "should give each variable its values"),
        ({"sweep": "{}"}, 5, "should give each variable its values"),
        ({"sweep": "{N: []}"}, 5, "N has no values"),
        ({"sweep": "{N: [1, null]}"}, 5, "an empty value"),
        ({"sweep": "{N: [16, 0x10]}"}, 5, "the value 0x10 twice"),
        ({"sweep": "{N: [010]}"}, 5, "octal"),
        ({"sweep": "{N: {from: 9, to: 1}}"}, 5, "is empty"),
        ({"sweep": "{N: {start: 1, to: 9}}"}, 5, "`from` and `to`"),
        ({"sweep": "{N: {from: 1, to: 999999999999}}"}, 5, "the limit is 10,000"),
        ({"sweep": "{N: &a {from: 1, to: 99}, M: *a, K: *a}"}, 5, "makes 970,299 models"),
        ({"sweep": "{N: [1], TAP: [2, 4]}"}, 5, "nothing uses TAP"),
        ({"sweep": "{N: [1], i: [2, 4]}"}, 5, "fir.c:1 declares i"),
        ({"code": f"\n#define N 16\n{CODE}"}, 5, "fir.c:2 defines N itself"),
        ({"code": "#define N 1\n#ifdef N\n#endif"}, 5, "fir.c:1 defines N itself"),
        ({"code": "enum { M, N = 8 };"}, 5, "fir.c:1 gives N a value itself"),
        ({"code": "static const int N = 8;"}, 5, "fir.c:1 gives N a value itself"),
        ({"more": "defines: {N: 4}"}, 5, "both `sweep` and `defines`"),
        ({"shape": '["${M}"]'}, 7, "no variable 'M', which ${M} names"),
        ({"shape": "[${N}]"}, 7, "put quotes round it"),
        ({"shape": "[$N]"}, 7, 'Write "${N}"'),
        ({"shape": '["${N} - 3"]'}, 7, "not '-2'.\nThat is for N = 1."),
        ({"shape": '["${8 / (N - 1)}"]'}, 7, "for N = 1: it divides by zero"),
        ({"shape": '["${N ** 2}"]'}, 7, "only whole numbers"),
        ({"more": "name: fir${N}"}, 9, "cannot have a placeholder"),
        ({"more": "budjet: {}"}, 9, "unknown key 'budjet' in models[0]. Did you mean 'budget'?"),
        ({"more": "xfail: {target: host, status: fault, reason: r, sweep: {N: 2}}"}, 9, "lacks"),
    ],
)
def test_a_mistake_gets_its_line_and_a_remedy(plan, given, line, words):
    with pytest.raises(UsageError) as refusal:
        plan(**given)
    assert f"crossproof.yaml:{line}: " in str(refusal.value)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "value"),
    [("(17 - 3) / 2 + 1", 8), ("-7 / 2", -3), ("-7 % 2", -1), ("max(1 - 3, 0)", 0), ("1 << 4", 16)],
)
def test_arithmetic_is_as_in_c(text, value):
    assert evaluate(text) == value


@pytest.mark.parametrize("text", ["", "2 ** 8", "0.5 * 4", "len([])", "True", "1 # 2", "(" * 300])
def test_nothing_else_is_worked_out(text):
    with pytest.raises(NotArithmetic):
        evaluate(text)
