"""Runs generated workflows from plan to gate, in a network namespace that reaches nothing."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from crossproof.base import locations
from tests.github.projects import pull_request
from tests.support import REPOSITORY, c_model, crossproof, install, write_project

pytestmark = pytest.mark.slow

PINS = yaml.safe_load((REPOSITORY / "workflows/actions.yaml").read_text())
STAND_INS = {
    "actions/cache/restore": "restore",
    "actions/cache/save": "save",
    "actions/upload-artifact": "upload",
    "actions/download-artifact": "download",
}
GOOD = "void kernel(const int *x, int *y) { *y = *x + 1; }"
WRONG = "void kernel(const int *x, int *y) { *y = *x + (sizeof(void *) == 4); }"
LARGER = "const int table[1000] = {1, 2}; void kernel(const int *x, int *y) { *y = table[*x]; }"
BROKEN = "void kernel(const int *x, int *y) { *y = nothing; }"
# Brings loopback up, as `ip link set lo up` would on a machine that had it.
WITH_LOOPBACK = """
import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
os.execv(sys.argv[1], sys.argv[1:])
"""


@dataclass
class Outcome:
    status: int
    jobs: dict[str, str]
    log: str
    service: Path

    @property
    def results(self):
        path = self.service / "artifacts/crossproof-report/results.json"
        assert path.exists(), self.log
        return {each["id"]: each for each in json.loads(path.read_text())["results"]}

    @property
    def statuses(self):
        return {case_id: result["status"] for case_id, result in self.results.items()}

    @property
    def saved_caches(self):
        return sorted(path.read_text() for path in (self.service / "caches").iterdir())


@pytest.fixture(scope="module")
def no_network():
    for command in (["unshare", "-n"], ["unshare", "-rn"]):
        if subprocess.run([*command, "true"], capture_output=True).returncode == 0:
            return [*command, sys.executable, "-c", WITH_LOOPBACK]
    pytest.skip("this user may not make a network namespace")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # The jobs have no network, and a model in C needs the host's tools too.
    project = write_project(folder / "project", {"models": [c_model("good.c")]}, {"good.c": GOOD})
    assert crossproof(project, "fetch", "--target", "thumbv6m").status == 0
    (locations.home() / "cache").mkdir(exist_ok=True)
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, REPOSITORY]
    subprocess.run(build, check=True)
    return next(folder.glob("*.whl"))


def stand_in_actions(folder):
    script = Path(__file__).with_name("stand_in_action.py")
    for name, function in STAND_INS.items():
        step = {
            "id": "only",
            "shell": "bash",
            "env": {"INPUTS": "${{ toJSON(inputs) }}"},
            "run": f"'{sys.executable}' '{script}' {function}",
        }
        action = {
            "name": name,
            "inputs": {
                key: {"default": ""} for key in ("name", "pattern", "path", "key", "restore-keys")
            },
            "outputs": {"cache-primary-key": {"value": "${{ steps.only.outputs.key }}"}},
            "runs": {"using": "composite", "steps": [step]},
        }
        (folder / name).mkdir(parents=True)
        (folder / name / "action.yml").write_text(yaml.safe_dump(action))
    return [
        f"--local-repository={name}@{pin['commit']}={folder / name}"
        for name, pin in PINS.items()
        if (folder / name).exists()
    ]


def beside_a_store(bucket, subject, env):
    """Words to put before act. The jobs see neither this checkout nor the tests' home."""
    install("minio")
    program, path = shutil.which("env"), f"{REPOSITORY / 'ci'}{os.pathsep}{REPOSITORY}"
    return [
        *(program, f"PYTHONPATH={path}", f"CROSSPROOF_HOME={locations.home()}", sys.executable),
        *("-m", "tests.github.with_store", bucket, subject),
        *(program, "-u", "CROSSPROOF_HOME", f"PYTHONPATH={env['PYTHONPATH']}"),
    ]


@pytest.fixture
def act(no_network, tools, wheel, tmp_path):
    def run(config, files, event="push", payload=None, loses="", subject=None):
        """With the end of a token's `subject`, the jobs have a store, kept in `tmp_path/bucket`."""
        project, service = tmp_path / "project", tmp_path / "service"
        for earlier in (project, service, tmp_path / "actions"):
            shutil.rmtree(earlier, ignore_errors=True)
        ci = {"install": f"../{wheel.name}", "python": "system", **config.get("ci", {})}
        settings = {"targets": ["thumbv6m"], "inputs": ["ones"], **config, "ci": ci}
        write_project(project / "ml", settings, files)
        shutil.copy(wheel, project)
        (service / "caches").mkdir(parents=True)
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (
            "init --quiet",
            "remote add origin https://github.com/acme/chip",
            "commit --quiet --allow-empty --no-gpg-sign --message=Start",
        ):
            subprocess.run([*git, *command.split()], cwd=project, check=True)
        assert crossproof(project / "ml", "workflow").status == 0
        (tmp_path / "event.json").write_text(json.dumps(payload or {}))
        env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "HOME": str(tmp_path),
            "ACT_DISABLE_VERSION_CHECK": "1",
            # Each job installs the wheel, and borrows its dependencies.
            "PYTHONPATH": sysconfig.get_path("purelib"),
            **dict.fromkeys(("PIP_NO_DEPS", "PIP_NO_INDEX", "PIP_IGNORE_INSTALLED"), "1"),
            "AWS_EC2_METADATA_DISABLED": "true",
            "STAND_IN_SERVICE": str(service),
            "STAND_IN_HOME": str(locations.home()),
            "STAND_IN_LOSES": loses,
        }
        store = beside_a_store(tmp_path / "bucket", subject, env) if subject else ()
        command = [
            *(*no_network, *store, tools["act"], event),
            *("--json", f"--eventpath={tmp_path}/event.json"),
            *("--platform=ubuntu-24.04=-self-hosted", "--container-daemon-socket=-"),
            *("--no-cache-server", "--action-offline-mode"),
            *stand_in_actions(tmp_path / "actions"),
        ]
        done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
        lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        ends = (line for line in lines if line.get("jobResult") in ("success", "failure"))
        jobs = {line["job"].partition("/")[2].strip(): line["jobResult"] for line in ends}
        log = "\n".join(f"[{line.get('job')}] {line['msg'].rstrip()}" for line in lines)
        print(log, done.stderr)
        return Outcome(done.returncode, jobs, log, service)

    return run


def test_a_good_project_is_green(act, tmp_path):
    """With a generated model, a build-only target, and more shards than models."""
    ci = {"shards": 2, "build_only": "host", "prepare": "cp ml/good.txt ml/good.c"}
    run = act({"models": [c_model("good.c")], "ci": ci}, {"good.txt": GOOD})
    assert (run.status, len(run.jobs), set(run.jobs.values())) == (0, 6, {"success"})
    assert run.statuses == {"thumbv6m/open/c/good/ones": "pass"}
    assert run.saved_caches == ["cache"] * 2 + ["out-baseline"] + ["toolchains"] * 3
    assert "There is no baseline" in run.log
    bundle = run.service / "artifacts/crossproof-bundle-thumbv6m"
    assert crossproof(tmp_path, "replay", bundle).statuses() == {"pass"}


def test_a_forks_failing_cases_are_red_and_save_no_cache(act):
    files = {"good.c": GOOD, "wrong.c": WRONG, "broken.c": BROKEN}
    config = {"models": [c_model(name) for name in files]}
    run = act(config, files, "pull_request", pull_request("other/chip"))
    assert (run.status, run.jobs["crossproof"], run.saved_caches) == (1, "failure", [])
    assert sorted(run.statuses.values()) == ["build-error", "mismatch", "pass"]
    commands = [line for line in run.log.splitlines() if "/actions/runs/" in line]
    assert any(line.endswith("/runs/1 --case thumbv6m/open/c/wrong/ones") for line in commands)


def test_a_missing_shard_is_red_though_every_other_job_is_green(act):
    files = {"one.c": GOOD, "two.c": GOOD}
    config = {"models": [c_model(name) for name in files], "ci": {"shards": 2}}
    run = act(config, files, loses="crossproof-results-thumbv6m-2")
    assert [job for job, result in run.jobs.items() if result != "success"] == ["crossproof"]
    assert run.statuses == {"thumbv6m/open/c/one/ones": "pass", "thumbv6m/open/c/two/ones": "error"}


@pytest.mark.exhaustive
def test_a_pull_request_reuses_mains_results_and_writes_only_its_own_scope(act, tmp_path):
    files = {"one.c": GOOD, "two.c": GOOD.replace("1", "2"), "grows.c": GOOD}
    ci = {"shared_cache": True, "max_growth": ["off", "flash=5%"]}
    config = {"models": [c_model(name) for name in files], "ci": ci}
    repository = {"repository": {"default_branch": "main"}}
    top = tmp_path / "bucket/team/cache/acme/chip"

    def packs():
        return {str(each.relative_to(top)): each.read_bytes() for each in top.rglob("*.pack")}

    def names(scope):
        return {f"{scope}/crossproof-open-{stage}-thumbv6m/1.pack" for stage in ("build", "test")}

    push = repository | {"ref": "refs/heads/main"}
    first = act(config, files, "push", push, subject="ref:refs/heads/main")
    mains = packs()
    assert (first.status, set(mains)) == (0, names("branch/main"))
    assert "cache" not in first.saved_caches

    request = repository | pull_request("acme/chip") | {"number": 1}
    request["pull_request"]["base"]["ref"] = "main"
    second = act(
        config,
        files | {"two.c": WRONG, "grows.c": LARGER},
        "pull_request",
        request,
        subject="pull_request",
    )
    outcomes = [(each["status"], each["cached"]) for each in second.results.values()]
    assert outcomes == [("pass", True), ("mismatch", False), ("over-budget", False)]
    assert "+4,000  table (new)" in second.results["thumbv6m/open/c/grows/ones"]["message"]
    assert "out-baseline" not in second.saved_caches
    assert set(packs()) == {*mains, *names("pull/1")} and mains.items() <= packs().items()


def test_a_push_that_lacks_the_required_licensed_tools_is_red(act):
    config = {"targets": ["hifi4"], "toolchain": "licensed", "models": [c_model("good.c")]}
    run = act(config, {"good.c": GOOD})
    assert (run.jobs["test-private hifi4"], run.jobs["crossproof"]) == ("failure", "failure")
    assert (run.statuses, run.saved_caches) == (
        {"hifi4/licensed/c/good/ones": "error"},
        [],
    )
