import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from crossproof import main
from tests.support import COMMAND, REPOSITORY, c_model, crossproof, in_process, write_project

RIGHT = "void kernel(const int *x, int *y) { *y = *x; }"
SPINS = "void kernel(const int *x, int *y) { while (sizeof(long) == 4) {} *y = *x; }"


@pytest.fixture
def project(tmp_path):
    config = {"targets": "thumbv6m", "inputs": "ones", "models": [c_model("k.c")]}
    return write_project(tmp_path, config, {"k.c": RIGHT})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give a command"),
        (["test", "gone.onnx"], "the model gone.onnx does not exist"),
        (["test", "*.onnx"], "no model matches"),
        (["test", "--target", "hifi5"], "Did you mean 'hifi4'?"),
        (["test", "--runner", "onxx"], "Did you mean 'onnx'?"),
        (["test", "--config", "gone.yaml"], "Cannot read gone.yaml"),
        (["test", "--shard", "0/2"], "from 1/N to N/N"),
        (["test", "--timeout", "nan"], "not a number of seconds"),
        (["test", "--out", "k.c/out"], "Choose another folder with --out"),
        (["fetch", "--target", "nothing"], "Unknown target"),
        (["replay", "k.c"], "not a whole bundle"),
        (["replay", "gone.tar.gz"], "there is no such file"),
    ],
)
def test_bad_usage_gets_one_message_and_status_2(project, arguments, words):
    run = in_process(project, *arguments)
    assert (run.status, run.stderr.count(words), run.stdout) == (2, 1, ""), run.text


def test_a_corrupt_model_is_told_once_and_hides_no_other_result(project):
    (project / "cut.onnx").write_bytes(b"\x08\x07\x12\xff")
    run = crossproof(project, "test", "cut.onnx", "--inputs", "ones,random", "k.c")
    assert (run.status, run.stdout.count("cut.onnx: ")) == (2, 1), run.text
    assert (run.statuses(name="cut"), run.statuses(name="k")) == ({"error"}, {"pass"})


def test_a_missing_compiler_is_status_3_and_no_xfail_covers_it(project):
    xfail = {"target": "broken", "status": "error", "reason": "anything"}
    broken = {"extends": "thumbv6m", "toolchains": {"open": {"cc": "no-such-cc"}}}
    config = {
        "targets": ["broken", "thumbv6m"],
        "models": [c_model("k.c", xfail=xfail)],
        "define": {"targets": {"broken": broken}},
    }
    run = crossproof(write_project(project, config), "test")
    assert run.status == 3
    assert (run.statuses(target="broken"), run.statuses(target="thumbv6m")) == ({"error"}, {"pass"})
    assert "Cannot start no-such-cc" in run.stdout


def test_packaging_only_skipped_cases_fails_and_says_why(project):
    write_project(project, {"models": [c_model("k.c", reference={"source": "k.c"})]})
    run = crossproof(project, "package", "--target", "host")
    assert (run.status, "nothing to compare it with" in run.stdout) == (1, True), run.text
    assert (run.out / "bundles/host.tar.gz").exists()
    assert crossproof(project, "package", "--target", "host", "--allow-empty").status == 0


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_running_and_no_old_pass(project, number):
    results = crossproof(project, "test").out / "results.json"
    assert results.exists()
    (project / "k.c").write_text(SPINS)
    with subprocess.Popen(
        [*COMMAND, "test", "--timeout", "600"],
        cwd=project,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("Running (1 case)"))
        # The reaper, and the emulator.
        while len(children := psutil.Process(process.pid).children(recursive=True)) < 2:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.stderr.read() == "Interrupted.\n"
    assert process.returncode == 128 + number
    assert not any(child.is_running() for child in children)
    assert not results.exists()


def nox(folder, *arguments):
    command = [sys.executable, "-m", "nox", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("session", [["build-target", "--", "hifi4"], ["build-target(hifi4)"]])
def test_a_users_noxfile_gets_the_sessions(project, session):
    (project / "noxfile.py").write_text("import crossproof\ncrossproof.add_sessions()\n")
    done = nox(project, "-s", *session)
    assert done.returncode == 0, done.stderr
    images = project / "build/crossproof/images"
    assert [str(path.relative_to(images)) for path in images.rglob("*.elf")] == ["hifi4/c/k.elf"]


def test_the_default_session_runs_the_tests_and_fails_with_them(project):
    (project / "noxfile.py").write_text("import crossproof\ncrossproof.add_sessions()\n")
    (project / "k.c").write_text("void kernel(const int *x, int *y) { *y = sizeof(long); }")
    done = nox(project)
    assert (done.returncode, "mismatch ones" in done.stdout) == (1, True), done.stderr
    assert "$ cd " not in done.stderr and "not cached" not in done.stderr


def test_a_verbose_session_shows_each_line_once(project):
    (project / "noxfile.py").write_text("import crossproof\ncrossproof.add_sessions()\n")
    done = nox(project, "-s", "build-target", "--", "hifi4", "--verbose")
    assert done.stderr.count("rm -rf") == 1, done.stderr


def test_a_session_keeps_the_exit_status():
    assert nox(REPOSITORY, "-s", "test-target", "--", "hifi5").returncode == 2


def test_help_lists_test_first(tmp_path):
    assert in_process(tmp_path, "--help").stdout.split("COMMAND\n")[1].split()[0] == "test"


def test_verbose_shows_each_command_and_why_it_was_not_cached(tmp_path):
    config = {"targets": "thumbv6m", "inputs": "ones", "models": [c_model("k.c")]}
    source = '#include "k.h"\nvoid kernel(const int *x, int *y) { *y = K; }'
    for value, flags in (os.getpid(), ()), (time.time_ns() % 2**31, ["--verbose"]):
        write_project(tmp_path, config, {"k.c": source, "k.h": f"#define K {value}"})
        run = crossproof(tmp_path, "test", *flags)
        assert (run.status, "$ cd " in run.stderr) == (0, bool(flags)), run.text
    assert "engine.c for thumbv6m: k.h has changed\n" in run.stderr
    assert "not cached: thumbv6m/open/c/k/ones: it is new" in run.stderr
    assert "qemu-system-arm -machine microbit" in run.stderr
    assert "not cached" not in crossproof(tmp_path, "test", "-v").stderr
    assert ": --no-cache was given" in crossproof(tmp_path, "build", "-v", "--no-cache").stderr


def test_main_returns_the_status_of_a_bad_flag(capsys):
    assert main(["test", "--no-such-flag"]) == 2
    assert "--no-such-flag" in capsys.readouterr().err


@pytest.mark.parametrize(("source", "status"), [(RIGHT, 0), ("not C", 1)], ids=["pass", "failure"])
def test_a_reader_that_has_gone_changes_nothing(project, source, status):
    (project / "k.c").write_text(source)
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "test"]
    done = subprocess.run(command, cwd=project, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == status
    assert (project / "build/crossproof/results.json").exists()


def test_every_page_that_a_message_names_is_printed_by_docs(capsys):
    sources = "".join(path.read_text() for path in (REPOSITORY / "ci").rglob("*.py"))
    cited = set(re.findall(r"`crossproof docs ([\w-]+)`", sources))
    assert main(["docs"]) == 0
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert {"keys", "licensed"} <= cited <= set(listed)
    assert len(listed) == len(list((REPOSITORY / "docs").rglob("*.md")))
    assert main(["docs", "../reference/keys.md#ci"]) == 0
    assert capsys.readouterr().out == (REPOSITORY / "docs/reference/keys.md").read_text()
    assert main(["docs", "licenced"]) == 2
    assert "Did you mean 'licensed'?" in capsys.readouterr().err
