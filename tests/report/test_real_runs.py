"""Reports of real builds on an emulator. GitHub is only its environment variables."""

import os
import re
import shlex
import signal
import subprocess

import pytest

from tests.report.making import in_actions
from tests.support import COMMAND, c_model, crossproof, write_project

pytestmark = pytest.mark.slow
KERNEL = "#include <stdint.h>\nvoid kernel(const int32_t *x, int32_t *y) {{ {} }}\n"
GOOD = KERNEL.format("*y = *x + 1;")
SLOWER = KERNEL.format("for (volatile int i = 0; i < 500; i++) *y = *x + 1;")
WRONG = KERNEL.format("*y = *x + (int32_t)sizeof(void *);")
REPORTS = ("results.json", "junit.xml", "report.html")


def project(folder, sources, **settings):
    models = [c_model(name, **settings) for name in sources]
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": models}
    return write_project(folder, config, sources)


def printed_command(run):
    (command,) = re.findall(r"^    \$ crossproof (.*)", run.stdout, re.MULTILINE)
    return shlex.split(command)


def test_the_command_in_a_merged_report_reproduces_the_failure(tmp_path):
    project(tmp_path, {"good.c": GOOD, "it's wrong.c": WRONG})
    for shard in (1, 2):
        crossproof(tmp_path, "test", "--shard", f"{shard}/2", "--out", f"my shards/{shard}")
    merged = crossproof(tmp_path, "report", "my shards", "--target", "thumbv6m")
    assert [each["status"] for each in merged.results] == ["pass", "mismatch"]
    assert all((merged.out / name).is_file() for name in REPORTS)
    again = crossproof(tmp_path, *printed_command(merged))
    assert (again.status, again.one()["message"]) == (1, merged.one(status="mismatch")["message"])
    assert printed_command(again) == printed_command(merged)


def test_a_native_case_s_command_allows_it(tmp_path):
    project(tmp_path, {"wrong.c": WRONG}, reference={"source": "good.c"})
    (tmp_path / "good.c").write_text(GOOD)
    command = printed_command(crossproof(tmp_path, "test", "--target", "host"))
    assert command[-1] == "--allow-native"
    assert crossproof(tmp_path, *command).statuses() == {"mismatch"}


@pytest.mark.parametrize("command", [["test"], ["replay", "next/bundles/thumbv6m.tar.gz"]])
def test_a_slower_kernel_fails_against_the_results_that_it_replaces(tmp_path, command):
    assert crossproof(project(tmp_path, {"k.c": GOOD}), "test").status == 0
    crossproof(project(tmp_path, {"k.c": SLOWER}), "package", "--out", "next")
    run = crossproof(tmp_path, *command, "--baseline", "build/crossproof/results.json")
    assert (run.status, run.statuses()) == (1, {"over-budget"}), run.text
    assert "Instructions grew from" in run.one()["message"]


def test_a_failure_is_annotated_by_one_job_with_the_run_s_url(tmp_path):
    project(tmp_path / "ml", {"wrong.c": WRONG})
    env, summary = in_actions(tmp_path), tmp_path / "summary.md"

    def annotations(*arguments):
        run = crossproof(tmp_path, *arguments, env=env)
        assert run.status == 1, run.text
        return [line for line in run.text.splitlines() if line.startswith("::")]

    crossproof(tmp_path, "package", "ml", "--out", "built", env=env)
    assert annotations("replay", "built/bundles", "--out", "quiet", "--github", "none") == []
    assert not summary.exists()
    (annotation,) = annotations("report", "quiet")
    command = "crossproof replay https://github.com/acme/kernels/actions/runs/77 --case thumbv6m/"
    assert annotation.startswith("::error file=ml/wrong.c,")
    assert command in annotation
    assert command in summary.read_text()
    assert annotations("test", "ml", "--out", "loud") == [annotation]
    assert annotations("report", "loud") == []


def test_a_run_that_is_cut_short_leaves_no_report(tmp_path):
    out = crossproof(project(tmp_path, {"k.c": GOOD}), "test").out
    assert all((out / name).is_file() for name in REPORTS)
    project(tmp_path, {"k.c": KERNEL.format("*y = *x; for (;;) {}")})
    with subprocess.Popen([*COMMAND, "test"], cwd=tmp_path, stderr=subprocess.PIPE) as child:
        assert any(b"Running" in line for line in iter(child.stderr.readline, b""))
        os.kill(child.pid, signal.SIGTERM)
        child.communicate()
    assert child.returncode == 128 + signal.SIGTERM
    assert not any((out / name).exists() for name in REPORTS)
