import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossproof.base.errors import UsageError
from crossproof.plan.planner import Request, make_plan
from crossproof.plan.selection import Selection
from tests.support import c_model, write_project

FILES = {"a.onnx": "a", "b.onnx": "b", "k.c": ""}


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(config, files=FILES, **request):
        write_project(tmp_path, config, files)
        return make_plan(Request(**request))

    return make


def ids(plan):
    return [case.id for case in plan.cases]


def test_the_defaults(plan):
    assert ids(plan({"models": ["a.onnx"]})) == [
        f"{target}/open/onnx/a/{inputs}"
        for target in ("thumbv6m", "hifi4", "vision")
        for inputs in ("ones", "random", "edges")
    ]


def test_a_files_own_entry_takes_the_place_of_a_globs_match(plan):
    config = "models: ['*.onnx', {path: b.onnx, inputs: ones}]\ntargets: hifi4"
    assert [each[16:] for each in ids(plan(config))] == ["a/ones", "a/random", "a/edges", "b/ones"]


def test_a_model_on_the_command_line_keeps_its_settings(plan):
    config = {"models": ["gone.onnx", "a.onnx", {"path": "b.onnx", "timeout": 5}]}
    made = plan(config, models=("./b.onnx",))
    assert {(case.program.model.name, case.timeout) for case in made.cases} == {("b", 5)}


def test_models_with_one_file_name_are_told_apart_by_folder(plan):
    made = plan({"models": ["nets"]}, {"nets/x/model.onnx": "", "nets/y/MODEL2.ONNX": ""})
    assert {case.program.model.name for case in made.cases} == {"model", "MODEL2"}
    made = plan({"models": ["nets"]}, {"nets/y/model.onnx": ""})
    assert {case.program.model.name for case in made.cases} == {"x.model", "y.model", "MODEL2"}


def test_a_build_compared_with_itself_is_skipped(plan):
    itself = c_model("k.c", name="itself", reference={"source": "./k.c"})
    other = c_model("k.c", name="other", reference={"function": "slow"})
    made = plan({"targets": "host", "models": ["a.onnx", c_model("k.c"), itself, other]})
    assert {case.program.model.name for case in made.cases if case.skip} == {"itself"}


def test_the_digest_follows_the_models_and_not_the_selection(plan):
    def digest(files=FILES, **request):
        made = plan({"models": ["*.onnx"], "targets": "hifi4"}, files, **request)
        return made.records[made.targets[0]].digest

    assert digest() == digest(selection=Selection(shard=(2, 2)))
    assert digest() != digest({"a.onnx": "retrained"})


def test_the_digest_follows_a_models_extra_sources(plan):
    config = {"models": [c_model("k.c", sources="extra.c")], "targets": "hifi4"}
    one, other = (plan(config, FILES | {"extra.c": text}).records for text in ("1", "2"))
    assert list(one.values()) != list(other.values())


def test_a_project_extends_a_shipped_target(plan):
    config = """
        targets: board
        models: a.onnx
        define:
          targets:
            board:
              extends: thumbv6m
              toolchains: {open: {cflags+: -DBOARD, sources+: [clock.c], memory: {stack: 8K}}}
    """
    made = plan(config)
    board, base = made.targets[0].toolchain, made.project.catalog.targets["thumbv6m"]
    assert board.cflags == (*base.toolchains["open"].cflags, "-DBOARD")
    assert board.sources == (*base.toolchains["open"].sources, f"{made.project.root}/clock.c")
    assert board.memory == base.toolchains["open"].memory | {"stack": 8192}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_as_people_type_it(plan, encoding):
    text = (
        "x-common: &common {tolerance: {rtol: 1e-4}, budget: {ram: 264K, flash: 0x42000}}\r\n"
        "targets: [HiFi4, thumbv6m-none-eabi]\r\n"
        "models: {<<: *common, path: nets\\a.onnx, name: no, inputs: ones}\r\n"
    )
    made = plan("", {"nets/a.onnx": "", "crossproof.yaml": text.encode(encoding)})
    assert ids(made) == ["hifi4/open/onnx/no/ones", "thumbv6m/open/onnx/no/ones"]
    case = made.cases[0]
    assert case.program.model.settings.tolerance.rtol == 1e-4
    assert (case.budget.ram, case.budget.flash) == (264 * 1024, 0x42000)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "crossproof.yaml lists no models"),
        ("- a.onnx", "crossproof.yaml:1: expected `key: value`"),
        ("modles: [a.onnx]", "crossproof.yaml:1: unknown key 'modles'. Did you mean 'models'?"),
        (
            "models:\n- path: a.onnx\n  budget: {rma: 1}",
            ":3: unknown key 'rma' in models[0].budget",
        ),
        (
            "models:\n- path: a.onnx\n  budget: {ram: lots}",
            ":3: models[0].budget.ram: 'lots' is not",
        ),
        ("models: {path: a.onnx, tolerance: {atol: .inf}}", "atol should be a number"),
        ("models: {path: a.onnx, tolerance: {atol: inf}}", "atol should be a finite number"),
        ("models: a.onnx\nmodels: b.onnx", ":2: 'models' is repeated from crossproof.yaml:1"),
        ("models:\n\t- a.onnx", ":2: YAML does not allow a tab"),
        ("models:\n- path: a.onnx\n  budget:\n    ram:", ":4: 'ram' has no value"),
        ("models: [*.onnx]", "Put quotes round a value that starts with *"),
        ("models: &a [*a]", "nested more than 32 deep"),
        ("models: c.onnx", ":1: the model c.onnx does not exist"),
        ("models:\n- a.onnx\n- nets/*.onnx", ":3: no model matches 'nets/*.onnx'"),
        ("models: [a.onnx, a.onnx]", "Two models are called"),
        ("models: a.onnx\ntargets:\n- hifi", ":3: unknown target 'hifi'.\nDid you mean 'hifi4'?"),
        ("models: a.onnx\ntargets: []", ":2: targets should not be empty"),
        ("models: a.onnx\ninputs: [one]", ":2: unknown input set 'one'.\nDid you mean 'ones'?"),
        ("models: crossproof.yaml", "no runner takes .yaml files"),
        ("models: k.c", "runner c needs a `signature`"),
        ("models: {path: a.onnx, function: f}", "runner onnx does not use `function`"),
        (
            "models: {path: a.onnx, xfail: {target: visoin, status: fault, reason: x}}",
            "unknown target 'visoin'",
        ),
        ("targets: a\ndefine: {targets: {a: {extends: b}, b: {extends: a}}}", "in a circle"),
    ],
)
def test_a_wrong_config_is_told_where_and_why(plan, config, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        plan(config)


def test_an_unknown_case_is_refused(plan):
    with pytest.raises(UsageError, match="The nearest: hifi4/open/onnx/a/ones"):
        plan({"models": "a.onnx"}, selection=Selection(("hifi4/open/onnx/a/one",)))


@given(st.sets(st.from_regex(r"[a-c]/[a-z]{1,2}/[xy]", fullmatch=True)), st.integers(1, 7))
def test_shards_take_every_case_exactly_once(case_ids, count):
    shards = [Selection(shard=(i + 1, count)).apply(list(case_ids)) for i in range(count)]
    assert sorted(each for shard in shards for each in shard) == sorted(case_ids)


def pte_plan(plan, runners=None, targets=("thumbv6m", "aarch64", "host"), **model):
    config = {
        "targets": list(targets),
        "inputs": ["ones"],
        "models": [{"path": "n.pte", **model}],
        "define": {"runners": runners or {}},
    }
    return plan(config, {"n.pte": ""}).cases


def test_a_pte_file_runs_on_the_official_runtime_wherever_that_can(plan):
    cases = pte_plan(plan)
    assert [case.program.runner_name for case in cases] == ["pte", "executorch", "executorch"]
    assert {case.program.host_reference.runner_name for case in cases} == {"executorch"}
    assert [bool(case.skip) for case in cases] == [False, False, True]


def test_the_stand_in_never_replaces_a_projects_runner(plan):
    mine = {"extends": "executorch", "targets": {"xtensa-hifi4": {"requires": "licensed"}}}
    arm, dsp = pte_plan(plan, {"mine": mine}, ["thumbv6m", "hifi4"])
    assert (arm.program.runner_name, dsp.program.runner_name) == ("mine", "mine")
    assert "needs an operating system" in arm.skip
    assert "only with a licensed toolchain" in dsp.skip


def test_a_model_may_list_several_runners(plan):
    cases = pte_plan(plan, targets=["aarch64"], runner=["pte", "ExecuTorch", "pte"])
    assert [case.program.runner_name for case in cases] == ["pte", "executorch"]


def test_what_a_runner_says_of_a_target_adds_to_the_rest(plan):
    mine = {
        "extends": "pte",
        "flags": ["-a"],
        "defines": {"A": "1", "B": "1"},
        "targets": {
            "hifi4/open": {"flags": ["-c"]},
            "hifi4/licensed": {"flags": ["-d"]},
            "hifi4": {"flags": ["-b"], "defines": {"B": "2"}},
        },
    }
    (case,) = pte_plan(plan, {"mine": mine}, ["hifi4"])
    runner = case.program.runner_on(case.target)
    assert (runner.flags, runner.defines) == (("-a", "-b", "-c"), {"A": "1", "B": "2"})


@pytest.mark.parametrize(
    ("runner", "words"),
    [
        ({"targets": {"hifi": {}}}, "Did you mean 'hifi4'"),
        ({"targets": {"hifi4/licenced": {}}}, "Did you mean 'licensed'"),
        ({"targets": {"arm64": {}}}, "two entries for aarch64"),
        ({"cargo": {"folder": "."}}, "only one of"),
        ({"cmake": None}, "`variables` needs"),
    ],
)
def test_a_mistake_in_a_runner_is_refused(plan, runner, words):
    with pytest.raises(UsageError, match=words):
        pte_plan(plan, {"mine": {"extends": "executorch", **runner}})


def test_a_made_model_need_not_exist_and_is_one_file(plan):
    assert pte_plan(plan, path="later.pte", make=["true"])
    with pytest.raises(UsageError, match="names one file"):
        pte_plan(plan, path="*.pte", make=["true"])


@pytest.mark.parametrize("found", [{}, {"in/a.onnx": ""}])
def test_a_folder_on_the_command_line_has_the_configs_models_in_it(plan, found):
    made = {"path": "in/made.onnx", "make": ["true"]}
    config = {"models": [c_model("in/k.c"), made, c_model("outside.c")]}
    cases = plan(config, {"in/k.c": "", "outside.c": "", **found}, models=("in",)).cases
    assert {case.program.model.shown_path for case in cases} == {"in/k.c", "in/made.onnx", *found}


def test_a_folder_that_cannot_be_searched_is_not_passed_over(plan, tmp_path):
    folder = os.open(tmp_path, os.O_RDONLY)
    for _ in range(20):  # Past the longest path, which stops root as permissions would not.
        os.mkdir("d" * 250, dir_fd=folder)
        parent, folder = folder, os.open("d" * 250, os.O_RDONLY, dir_fd=folder)
        os.close(parent)
    os.close(folder)
    with pytest.raises(UsageError, match="Cannot search"):
        plan({"models": ["."]})


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (r'models: "nets\0\\a.onnx"', "crossproof.yaml:1: .* is not text"),
        (r'models: {path: a.onnx, flags: "\ud800"}', "crossproof.yaml:1: .* names no character"),
        (r'models: "\UFFFFFFFF"', "names no character"),
        (r'models: "\U00110000"', "names no character"),
        (f"models: {'a' * 300}*.onnx", "no model matches"),
    ],
    ids=["nul", "surrogate", "overflow", "past-unicode", "overlong"],
)
def test_text_that_can_name_no_file_is_refused(plan, config, words):
    with pytest.raises(UsageError, match=words):
        plan(config)


def test_namesakes_with_different_input_sets_cannot_share_an_image(plan):
    models = [c_model("k.c") | {"inputs": "ones"}, c_model("k.c", defines="FAST")]
    with pytest.raises(UsageError, match="Two models are called 'k'"):
        plan({"inputs": ["random"], "models": models})


@pytest.mark.parametrize(("changes", "skipped"), [({}, True), ({"flags+": ["-O0"]}, False)])
def test_the_host_under_another_name_is_not_compared_with_itself(plan, changes, skipped):
    define = {"targets": {"pc": {"extends": "host", "toolchains": {"open": changes}}}}
    model = c_model("k.c", reference={"source": "k.c"})
    cases = plan({"targets": ["pc"], "define": define, "models": [model]}).cases
    assert {bool(case.skip) for case in cases} == {skipped}


@pytest.mark.parametrize(("changes", "skipped"), [({}, True), ({"defines": ["FAST"]}, False)])
def test_a_runner_under_another_name_is_not_compared_with_itself(plan, changes, skipped):
    define = {"runners": {"mine": {"extends": "c", "reference_runner": "c", **changes}}}
    cases = plan({"targets": ["host"], "define": define, "models": [c_model("k.c")]}).cases
    assert {bool(case.skip) for case in cases} == {skipped}


def test_a_references_function_must_mean_something_to_its_runner(plan):
    model = {"path": "a.pte", "runner": "executorch", "reference": {"function": "forward"}}
    with pytest.raises(UsageError, match="does not use `function`"):
        plan({"targets": ["host"], "models": [model]}, {"a.pte": ""})


@pytest.mark.parametrize("written", ["yes.v2", "yes.v2.npz"])
def test_an_xfail_covers_only_the_input_set_that_it_names(plan, written):
    xfail = {"target": "hifi4", "status": "mismatch", "reason": "r", "inputs": written}
    config = {"inputs": ["*.npz"], "models": [{"path": "a.onnx", "xfail": xfail}]}
    cases = plan(config, {"a.onnx": "", "yes.npz": "", "yes.v2.npz": ""}).cases
    assert [case.input_set.name for case in cases if case.xfail] == ["yes.v2"]


def test_a_named_config_is_not_passed_over_for_a_folders_own(plan, tmp_path):
    files = {**FILES, "strict.yaml": "models: [{path: a.onnx, timeout: 5}]"}
    plan({"models": ["a.onnx"]}, files)
    made = make_plan(Request(models=(".",), config=tmp_path / "strict.yaml"))
    assert {case.timeout for case in made.cases if case.program.model.name == "a"} == {5}
