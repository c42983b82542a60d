"""Programs with their own `main`, built and run for real."""

import hashlib
import io
import json
import shutil
import tarfile

import numpy as np
import pytest

from tests.support import REPOSITORY, crossproof, in_process, tensor, write_project

INCLUDES = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"
RULES = {"test_pattern": "^ok", "min_tests": 2, "require": "^PASSED$", "forbid": "FAIL"}
PASSES = 'puts("ok 1\\nok 2\\nPASSED");'
ODD_ARGUMENTS = ["two words", "", "a,b", "-S", "x,chardev=nowhere", "é$"]
SUITES = {
    "good": f"{PASSES} return 0;",
    "exits": f"{PASSES} exit(0);",
    "quits": f"{PASSES} _exit(0);",
    "silent": "return 0;",
    "boasts": 'puts("PASSED"); return 0;',
    "short": 'puts("ok 1\\nPASSED"); return 0;',
    "unfinished": 'puts("ok 1\\nok 2"); return 0;',
    "forbidden": f'puts("\\033[31mFAIL\\033[0m: conv"); {PASSES} return 0;',
    "status": f"{PASSES} return 3;",
    "wraps": f"{PASSES} return 256;",
    "exit_wraps": f"{PASSES} exit(512);",
    "faults": f"{PASSES} return *(volatile int *)0x70000000;",
    "hangs": f"{PASSES} for (volatile int i = 0;;) i = i + 1;",
    "deep": f"volatile char big[20000]; big[argc] = 1; {PASSES} return big[argc] - 1;",
    "echoes": f'for (int i = 1; i < argc; i++) printf("<%s>", argv[i]); puts(""); {PASSES}',
}


def program(body):
    return f"{INCLUDES}int main(int argc, char **argv) {{\n{body}\n}}\n"


def example(name, tmp_path):
    return shutil.copytree(REPOSITORY / "examples" / "standalone" / name, tmp_path / name)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def suites(tmp_path_factory):
    settings = {
        "hangs": {"timeout": 1},
        "echoes": {"standalone": {"arguments": [a.replace("$", "$$") for a in ODD_ARGUMENTS]}},
    }
    config = {
        "targets": ["thumbv6m", "hifi4", "host"],
        "models": [{"path": f"{n}.c", "runner": "suite", **settings.get(n, {})} for n in SUITES],
        "define": {"runners": {"suite": {"standalone": RULES}}},
    }
    sources = {f"{name}.c": program(body) for name, body in SUITES.items()}
    return crossproof(write_project(tmp_path_factory.mktemp("suites"), config, sources), "test")


@pytest.mark.parametrize("name", ["good", "exits", "quits"])
def test_a_suite_passes_however_it_leaves(suites, name):
    assert [(each["status"], each["tests"]) for each in suites.select(name=name)] == [
        ("pass", 2)
    ] * 3, suites.text


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("silent", "error", "It printed nothing"),
        ("boasts", "error", "0 tests"),
        ("short", "error", "`min_tests` is 2"),
        ("unfinished", "error", "^PASSED$"),
        ("forbidden", "mismatch", "FAIL: conv"),
        ("status", "mismatch", "status 3"),
        ("wraps", "mismatch", "status 255"),
        ("exit_wraps", "mismatch", "status 255"),
        ("faults", "fault", "faults.c:6"),
        ("hangs", "timeout", "hangs.c:6"),
    ],
)
def test_a_suite_fails_and_says_why(suites, name, status, words):
    for result in suites.select(name=name):
        assert result["status"] == status and words in result["message"], result


def test_a_fault_ends_the_run_at_once(suites):
    for result in suites.select(name="faults"):
        assert suites.log(result).count("crossproof-fault:") == 1


def test_all_of_main_is_measured(suites):
    for target in ("thumbv6m", "hifi4"):
        metrics = suites.one(name="deep", target=target)["metrics"]
        assert 20_000 < metrics["stack"] < 21_000 and metrics["instructions"] > 0
        assert 100 < metrics["flash"] < 1000 and 0 <= metrics["ram"] - metrics["stack"] < 256


@pytest.mark.parametrize("name", ["exits", "quits"])
def test_a_program_that_exits_is_measured_too(suites, name):
    for target in ("thumbv6m", "hifi4"):
        returns, leaves = (suites.one(name=n, target=target)["metrics"] for n in ("good", name))
        assert all(0 <= leaves[key] - returns[key] < 200 for key in ("instructions", "heap"))
        assert all(abs(leaves[key] - returns[key]) < 200 for key in ("flash", "ram", "stack"))


@pytest.mark.slow
def test_a_chip_holds_a_program_to_its_sizes(tmp_path):
    """Whether crossproof links it, or its own build does."""
    sizes = {"fits": (100_000, 100_000), "much_flash": (2_200_000, 1), "much_ram": (1, 280_000)}
    body = f"static const char table[FLASH] = {{1, 2}}; static volatile char work[RAM]; {PASSES}"
    source = program(body + " work[argc] = table[argc]; exit(0);")
    link = ["${cc}", "${cflags}", "${ldflags}", "suite.c", "${ldlibs}", "-o", "${build}/suite"]
    command = {"folder": ".", "run": link, "makes": ["suite"]}
    runners = {}
    for name, (flash, ram) in sizes.items():
        common = {"standalone": RULES, "defines": {"FLASH": flash, "RAM": ram}}
        runners |= {name: common, f"{name}_linked": {**common, "command": command}}
    models = [{"path": "suite.c", "name": name, "runner": name} for name in runners]
    config = {"targets": ["rp2040"], "models": models, "define": {"runners": runners}}
    run = crossproof(write_project(tmp_path, config, {"suite.c": source}), "test")
    for suffix, excess in (("", 1000), ("_linked", 16_000)):
        fits, flash, ram = (run.one(name=name + suffix) for name in sizes)
        assert fits["status"] == "pass", run.text
        assert all(0 < fits["metrics"][key] - 100_000 < excess for key in ("flash", "ram"))
        assert (flash["status"], flash["message"][:6]) == ("over-budget", "Flash:")
        assert (ram["status"], ram["message"][:4]) == ("over-budget", "RAM:")


def test_arguments_reach_the_program_and_not_the_emulator(suites):
    for result in suites.select(name="echoes"):
        command, printed = suites.log(result).splitlines()[:2]
        assert printed == "".join(f"<{each}>" for each in ODD_ARGUMENTS)
        assert "chardev" not in command


def test_a_case_can_be_laid_out_to_run_by_hand(suites, tmp_path):
    bundle = suites.out / "bundles" / "thumbv6m.tar.gz"
    run = crossproof(tmp_path, "replay", bundle, "--case", "*/echoes/*", "--print-command")
    assert run.status == 0, run.text
    (staged,) = (run.out / "cases").glob("*/crossproof-arguments.bin")
    assert b"two words" in staged.read_bytes()


def with_work_changed(bundle, path, change):
    with tarfile.open(bundle) as archive:
        members = {each.name: archive.extractfile(each).read() for each in archive}
    manifest = json.loads(members["manifest.json"])
    change(manifest["cases"][0]["work"])
    text = members["manifest.json"] = json.dumps(manifest).encode()
    members["manifest.sha256"] = f"{hashlib.sha256(text).hexdigest()}  manifest.json\n".encode()
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def adding(*names):
    return lambda work: work["guest_files"].update(dict.fromkeys(names, work["image"]["file"]))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (adding("../outside"), "not a plain path"),
        (adding("runner.elf"), "is taken"),
        (adding("a", "a/b"), "is taken"),
        (lambda work: work["rules"].update(output_header="y"), "go together"),
        (lambda work: work["rules"].update(forbid=["(a)\\1"]), "RE2"),
    ],
)
def test_an_unsound_bundle_is_refused(suites, tmp_path, change, words):
    bundle = suites.out / "bundles" / "thumbv6m.tar.gz"
    run = in_process(tmp_path, "replay", with_work_changed(bundle, tmp_path / "b.tar.gz", change))
    assert run.status == 2 and words in run.text, run.text


def test_the_printing_example_is_marked_partial_everywhere_and_replays(tmp_path):
    folder = example("runner", tmp_path)
    run = crossproof(folder, "test", "--target", "vision")
    assert run.status == 0 and run.statuses() == {"pass"}, run.text
    assert run.one(name="smooth", inputs="random")["partial"] is None

    bundle = shutil.copy(run.out / "bundles" / "vision.tar.gz", tmp_path)
    shutil.rmtree(folder)
    run = crossproof(tmp_path, "replay", bundle, "--no-cache")
    partial = run.one(name="brief", inputs="random")["partial"]
    assert run.status == 0 and partial == {"elements": 30, "unprinted": 26, "coarse": 0}
    assert "6 pass (3 partial)" in run.text and "random (partial)" in run.text
    for report in ("junit.xml", "report.html"):
        assert "Partial check: 4 of 30 elements" in (run.out / report).read_text()


def test_a_printing_runner_that_goes_wrong_on_the_target(tmp_path):
    folder = example("runner", tmp_path)
    edit(folder / "main.c", "float sum = 0;", "float sum = sizeof(long) == 4 && i == 9 ? 1e-3 : 0;")
    run = crossproof(folder, "test", "--target", "thumbv6m", "--inputs", "random")
    result = run.one(name="smooth")
    assert result["status"] == "mismatch" and "[9] is" in result["message"]
    assert result["max_abs_error"] == pytest.approx(1e-3, abs=2e-6)
    assert run.one(name="brief")["partial"]


def test_the_cmake_example(tmp_path):
    folder = example("tests", tmp_path)
    run = crossproof(folder, "test", "--target", "thumbv6m,host")
    assert run.status == 0 and [each["tests"] for each in run.results] == [4, 4], run.text
    edit(folder / "vectors" / "add.txt", "100 100 127", "100 100 -56")
    result = crossproof(folder, "test", "--target", "thumbv6m").one()
    assert result["status"] == "mismatch" and "FAIL 100 + 100 = 127" in result["message"]


def test_a_command_built_runner_with_its_inputs_built_in(tmp_path):
    import onnx.parser

    text = '<ir_version: 8, opset_import: ["": 17]> g (float[3] x) => (float[3] y) { y = Exp(x) }'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "exp.onnx")
    np.save(tmp_path / "y.npy", np.float32([np.e, np.e, 3]))
    runner = {
        "suffixes": [".onnx"],
        "reference_runner": "onnx",
        "command": {
            "folder": ".",
            "run": ["sh", "-c", "$CC $CFLAGS $LDFLAGS main.c $LDLIBS -o $CROSSPROOF_BUILD/main"],
            "makes": "main",
        },
        "standalone": {"outputs": r"^Output (?P<output>\d+): (.*)", "float_format": "%g"},
    }
    stored = {
        "path": "exp.onnx",
        "name": "stored",
        "signature": {"outputs": [tensor("float32", 3)]},
        "reference": {"outputs": {"ones": "y.npy"}},
    }
    config = {
        "targets": ["thumbv6m", "host"],
        "models": [
            {"path": "exp.onnx", "standalone": {"partial": True}},
            {"path": "exp.onnx", "name": "unasked"},
            stored,
        ],
        "define": {"runners": {"old": runner}},
    }
    source = program('printf("Output 0: [%g, ..., %g]\\r\\n", 2.7182817, 2.7182817);')
    run = crossproof(write_project(tmp_path, config, {"main.c": source}), "test")
    for result in run.select(name="exp", inputs="ones"):
        assert result["status"] == "pass" and result["partial"]["unprinted"] == 1, run.text
    for result in run.select(name="unasked", inputs="ones"):
        assert result["status"] == "error" and "1 not printed" in result["message"], run.text
    assert run.statuses(name="stored", inputs="ones") == {"mismatch"}
    assert run.statuses(inputs="random") == {"skip"}


def test_a_program_that_goes_wrong_on_edges_alone_fails(tmp_path):
    source = program(
        'signed char x[256]; if (!fread(x, 256, 1, fopen(argv[1], "rb"))) return 1;'
        "\nint lowest = 0; for (int i = 0; i < 256; i++) lowest += x[i] == -128;"
        "\nif (lowest > 16) *(volatile int *)0x70000000 = 1;"
        '\nprintf("y: %d\\n", x[0] + x[1]); return 0;'
    )
    runner = {"standalone": {"arguments": ["${inputs}"], "outputs": "^y: (.*)"}}
    signature = {"inputs": [tensor("int8", 256)], "outputs": [tensor("int32", 1)]}
    config = {
        "targets": ["thumbv6m"],
        "models": [{"path": "counts.c", "runner": "own", "signature": signature}],
        "define": {"runners": {"own": runner}},
    }
    run = crossproof(write_project(tmp_path, config, {"counts.c": source}), "test")
    assert run.statuses(inputs="ones") == run.statuses(inputs="random") == {"pass"}, run.text
    message = run.one(inputs="edges", status="error")["message"]
    assert "bad address at counts.c:8" in message and "`ranges: {0: [1, 100]}`" in message


def test_a_child_process_does_not_end_the_run(tmp_path):
    source = "#include <sys/wait.h>\n" + program(f"if (!fork()) exit(0); wait(0); {PASSES}")
    config = {
        "targets": ["host"],
        "models": [{"path": "death.c", "runner": "suite"}],
        "define": {"runners": {"suite": {"standalone": RULES}}},
    }
    run = crossproof(write_project(tmp_path, config, {"death.c": source}), "test")
    assert run.status == 0, run.text


@pytest.mark.parametrize(
    ("standalone", "model", "words"),
    [
        ({"outputs": "y(.*)", "output_header": "y"}, {}, "only one of"),
        ({"test_pattern": "ok"}, {}, "`min_tests`"),
        (RULES, {"tolerance": {"atol": 1}}, "is a test executable"),
        ({"outputs": "y(.*)"}, {}, "needs a `signature`"),
        ({"outputs": "y(.*)", "inputs": ["ones", "random"]}, {}, "given no input file"),
        (RULES, {"runner": "c", "standalone": {}}, "does not use `standalone`"),
    ],
)
def test_a_config_that_could_not_judge_is_refused(tmp_path, standalone, model, words):
    config = {
        "models": [{"path": "main.c", "runner": "own", **model}],
        "define": {"runners": {"own": {"standalone": standalone}}},
    }
    run = in_process(write_project(tmp_path, config, {"main.c": program("")}), "test")
    assert run.status == 2 and words in run.text, run.text
