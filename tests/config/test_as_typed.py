"""Files as people save and type them: the same result as a clean one, or the line and the cause."""

import io
import json
import re
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pytest

from crossproof.base.errors import UsageError
from crossproof.plan.planner import Request, make_plan
from crossproof.report.baseline import read_baseline
from crossproof.tensors.spec import InputSpec
from crossproof.tensors.tensor_files import read_tensors
from tests.report.making import case, document
from tests.support import write_project

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
MODEL = "targets: hifi4\nmodels:\n- path: a.onnx\n  "
BOARD = "models: a.onnx\ntargets: board\ndefine:\n  targets:\n    board: "
OPEN = BOARD + "\n      extends: hifi4\n      toolchains:\n        open:\n          "


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(config, files=None, **request):
        given = {"a.onnx": "", "k.c": "", "crossproof.yaml": config.encode(), **(files or {})}
        write_project(tmp_path, "", given)
        return make_plan(Request(**request))

    return make


def meaning(plan):
    return [
        (each.id, each.target.toolchain, each.budget, each.timeout, each.program.model.settings)
        for each in plan.cases
    ]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_kind_of_yaml_file_may_have_any_encoding(plan, encoding, newline):
    files = {
        "crossproof.yaml": "models: {path: a.onnx, name: café}\ntargets: board\ndefine:\n"
        "  targets: {board: t.yaml}\n  runners: {mine: r.yaml}\n  toolchains: {sim: s.yaml}\n",
        "t.yaml": "extends: hifi4\ntoolchains:\n  open:\n    emulator: {recipe: sim}\n",
        "r.yaml": "extends: onnx\nnote: café\n",
        "s.yaml": "extends: qemu-xtensa\ndescription: café\n",
    }
    made = plan("", {n: text.replace("\n", newline).encode(encoding) for n, text in files.items()})
    assert made.cases[0].id == "board/open/mine/café/ones"
    assert made.cases[0].program.runner.note == "café"
    assert made.project.catalog.recipes["sim"].description == "café"


@pytest.mark.parametrize(
    ("start", "typed", "clean"),
    [
        (MODEL + "budget: {ram: ", "264K}", "270336}"),
        (MODEL + "budget: {ram: ", "264 KiB}", "270336}"),
        (MODEL + "budget: {ram: ", "264kb}", "270336}"),
        (MODEL + "budget: {ram: ", "0x42000}", "270336}"),
        (MODEL + "budget: {ram: ", "4096 bytes}", "4096}"),
        (MODEL + "budget: {instructions: ", "1.5e6}", "1500000}"),
        (MODEL + "tolerance: {rtol: ", "1e-4}", "0.0001}"),
        (MODEL + "timeout: ", "30s", "30"),
        (MODEL + "flags: ", "-DA -DB -Iinc/x", "[-DA, -DB, -Iinc/x]"),
        (MODEL + "defines: ", "[A=1, B]", "{A: 1, B: null}"),
        ("models: a.onnx\ntargets: ", "HiFi4, thumbv6m-none-eabi", "[hifi4, thumbv6m]"),
        ("models: a.onnx\ninputs: ", "Ones, random", "[ones, random]"),
        (
            "models: {path: k.c, signature: {outputs: ",
            "{dtype: float, shape: 4}}}",
            "[{dtype: float32, shape: [4]}]}}",
        ),
        (
            "models: {path: k.c, signature: {outputs:",
            "{dtype: int8, shape:[4]}}}",
            " {dtype: int8, shape: [4]}}}",
        ),
        ("x-none: &none null\n" + MODEL + "timeout: ", "*none", "null"),
        (BOARD, "{extends: HiFi4}", "{extends: hifi4}"),
        (BOARD, "boards\\one", "{extends: hifi4}"),
        (BOARD, "{extends: boards\\BASE.YAML}", "{extends: hifi4}"),
        (OPEN, "sources+: src\\clock.c", "sources+: [src/clock.c]"),
        (OPEN, "cflags+: -DA -DB", "cflags+: [-DA, -DB]"),
    ],
)
def test_two_ways_to_type_it_mean_the_same(plan, start, typed, clean):
    files = {"boards/one/target.yml": "extends: hifi4", "boards/BASE.YAML": "extends: hifi4"}
    assert meaning(plan(start + typed, files)) == meaning(plan(start + clean, files))


@pytest.mark.parametrize("flag", ["-I/my files/inc", "-I/old -copy/inc", '-DTEXT="a -b"'])
def test_one_flag_with_a_space_stays_whole(plan, flag):
    made = plan(f"{MODEL}flags: '{flag}'")
    assert made.cases[0].program.model.settings.flags == (flag,)


@pytest.mark.parametrize("suffix", ["onnx", ".ONNX", "'*.onnx'"])
def test_a_projects_runner_is_not_passed_over_for_how_its_suffix_is_typed(plan, suffix):
    made = plan(
        f"models: B.ONNX\ndefine: {{runners: {{mine: {{extends: onnx, suffixes: {suffix}}}}}}}",
        {"B.ONNX": ""},
    )
    assert {each.program.runner_name for each in made.cases} == {"mine"}


@pytest.mark.parametrize("name", ["crossproof.yml", "Crossproof.YAML"])
def test_a_config_is_found_however_its_name_is_typed(plan, name):
    plan(MODEL + "budget: {ram: 1}")
    Path("crossproof.yaml").rename(name)
    assert {each.budget.ram for each in make_plan(Request(models=("a.onnx",))).cases} == {1}


@pytest.mark.parametrize(("saved", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_accent_may_be_one_character_or_two(plan, saved, typed):
    file, written = (unicodedata.normalize(form, "café.onnx") for form in (saved, typed))
    made = plan(f"models: {written}", {file: ""})
    assert made.cases[0].id == "thumbv6m/open/onnx/caf\xe9/ones"


def test_an_xfail_may_name_a_safetensors_file(plan):
    xfail = "xfail: {target: hifi4, status: fault, reason: r, inputs: in\\x.safetensors}"
    made = plan(f"{MODEL}inputs: [ones, in/x.safetensors]\n  {xfail}", {"in/x.safetensors": ""})
    assert [each.input_set.name for each in made.cases if each.xfail] == ["x"]


@pytest.mark.parametrize("written", ["AB" * 32, "sha256:" + "ab" * 32])
def test_a_checksum_may_be_pasted_from_any_tool(plan, written):
    recipe = {"sources": {"from": "sdk.tgz", "sha256": written}}
    made = plan(json.dumps({"models": "a.onnx", "define": {"toolchains": {"sdk": recipe}}}))
    assert made.project.catalog.recipes["sdk"].archives[0].sha256 == "ab" * 32


@pytest.mark.parametrize(
    ("config", "line", "cause"),
    [
        (MODEL + "budget: {flash: 2 Mb}", 4, "may mean bits"),
        (MODEL + "budget: {rom: 2 MB}", 4, "Did you mean 'flash'"),
        (MODEL + "atol: 1e-3", 4, "Did you mean 'tolerance'"),
        (MODEL + "tolerance: 1e-3", 4, "Its keys are: atol, rtol, steps"),
        (MODEL + "waive: memory", 4, "Its keys are: check, reason"),
        (MODEL + "budget: {ram: 264.000}", 4, "is not a size"),
        (MODEL + "budget: {ram: 264,000}", 4, "A comma ends a value"),
        (MODEL + "budget: {ram:264K}", 4, "Put a space after the colon"),
        (MODEL + "budget: {instructions: 100.000}", 4, "is not a count"),
        (MODEL + "tolerance: {rtol: 0,001}", 4, "A comma ends a value"),
        (MODEL + "defines: A=1 B=2", 4, "looks like several"),
        (MODEL + "defines: {A:1}", 4, "cannot name a macro"),
        (MODEL + "defines: [A=1, A=2]", 4, "A is given two values"),
        (MODEL + "flags: [-Wl,--gc-sections]", 4, "Put quotes round the flag"),
        (MODEL + "<<: {timeout: 1}\n  <<: {timeout: 2}", 5, "both give 'timeout'"),
        (MODEL + "xfail: {target: hifi4, status: fault, reason: r, inputs: one}", 3, "mean 'ones'"),
        ("models: a.onnx\ntargets:", 2, "'targets' has no value"),
        ("x-none: &none\n" + MODEL + "timeout: *none", 5, "'timeout' has no value"),
        ("models: @a.onnx", 1, "found character '@'"),
        pytest.param(f"models: a{'[' * 200_000}: b", 1, "indentation", id="long-line"),
        ("models: [a.onnx", 1, "expected ',' or ']'"),
        ("# caf\xe9 caf\xe9\nmodels: \x01\n\n", 2, "control character"),
        ("seed:\xa01\nmodels: a.onnx", 1, "no-break"),
        ("models:\n\xa0\xa0- a.onnx", 2, "no-break"),
        ("models:\n-a.onnx", 2, "no space after its dash"),
        ("models: a.onnx\nseed:1\ntimeout: 2", 2, "no space after its colon"),
        ("models: a.onnx\nseed = 1\ntimeout: 2", 2, "= in place of a colon"),
        ("models:\n- a.onnx\n  timeout: 4", 3, "starts with `- path:`"),
        ("```yaml\nmodels: a.onnx\n```", 1, "code fence"),
        ("models: a.onnx\n---\ntargets: hifi4", 2, "second YAML document"),
        ("seed: 1\n<<<<<<< HEAD\nmodels: a\n=======\nmodels: b\n>>>>>>> x", 2, "merge conflict"),
        ('models: "models\\a.onnx"', 1, "a backslash starts an escape"),
        ("models: \u201ca.onnx\u201d", 1, "curly quotes"),
        (BOARD + "gone", 5, "the target gone does not exist"),
        (OPEN + "memory: {stak: 4K}", 9, "Did you mean 'stack'"),
        (OPEN + "tools+: arm-gc", 9, "Did you mean 'arm-gcc'"),
        (OPEN + "emulator: {recipe: qemu-arm, launcher: Microbit}", 9, "Did you mean 'microbit'"),
        ("models: a.onnx\ndefine:\n  targets: {HiFi4: {extends: hifi4}}", 3, "only in case"),
    ],
)
def test_a_typo_is_told_with_its_line_and_cause(plan, config, line, cause):
    with pytest.raises(UsageError, match=rf"(?s)^crossproof.yaml:{line}: .*{re.escape(cause)}"):
        plan(config)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "t.yaml is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "t.yaml is a Git LFS pointer"),
        (b"extends: hifi4\n# caf\xe9", "t.yaml:2: is not UTF-8"),
        (b"extends: hifi4\nbugdet: {ram: 1}", "t.yaml:2: unknown key 'bugdet'"),
    ],
)
def test_a_wrong_definition_is_told_by_its_own_file(plan, content, message):
    with pytest.raises(UsageError, match=message):
        plan(BOARD + "t.yaml", {"t.yaml": content})


def test_a_target_may_name_any_memory_that_it_uses(plan):
    made = plan(OPEN + "{memory: {tcm: 4K}, ldflags+: '-Wl,--defsym=tcm=${memory.tcm}'}")
    assert made.targets[0].toolchain.memory["tcm"] == 4096


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_baseline_may_have_any_encoding(tmp_path, encoding):
    text = json.dumps(document([case("café")]), indent=1, ensure_ascii=False)
    (tmp_path / "results.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_baseline(tmp_path).results["thumbv6m/open/onnx/café/ones"].metrics.flash == 10_000


VALUES = np.arange(6, dtype=np.float32).reshape(2, 3)
SPEC = InputSpec(dtype="float32", shape=(2, 3), name="x")


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def npz(*members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize("name", ["x.npy", "X.NPZ"])
@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("packed", [False, True])
def test_a_big_endian_fortran_array_is_read_by_value(tmp_path, name, version, packed):
    content = npy(np.asfortranarray(VALUES.astype(">f8")), version)
    (tmp_path / name).write_bytes(npz(("x.npy", content)) if packed else content)
    assert read_tensors([tmp_path / name], [SPEC], "input")[0].tobytes() == VALUES.tobytes()


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: npy(VALUES) * 2, "bytes follow its first array"),
        (lambda: npy(VALUES)[:-1], "Cannot read"),
        (lambda: npy(VALUES.view(np.uint8) * 0 + 10).replace(b"\n", b"\r\n"), "bytes follow"),
        (lambda: npz(("x.npy", npy(VALUES)), ("x.npy", npy(-VALUES))), "holds 'x' twice"),
        (lambda: npz(("x.txt", "0 1 2")), "Cannot read"),
        (lambda: npy(VALUES.astype(np.complex64)), "Converting would change it"),
    ],
    ids=["two-arrays", "cut", "git-autocrlf", "repeated", "zipped-text", "complex"],
)
def test_an_array_that_would_be_misread_is_refused(tmp_path, content, message):
    (tmp_path / "x.npz").write_bytes(content())
    with pytest.raises(UsageError, match=f"(?s)(?=.*x.npz).*{message}"):
        read_tensors([tmp_path / "x.npz"], [SPEC], "input")
