import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.github.projects import DEFINE, config
from tests.support import REPOSITORY, write_project

FILE = Path(".github/workflows/crossproof.yml")
AWKWARD = 'it\'s: "a" #b\n  - c\n\nd é'
EVERYTHING = {
    "triggers": {
        "push": {"branches": ["main", "release/**"], "tags": "v*"},
        "pull_request": None,
        "schedule": "17 3 * * 1",
    },
    "runs_on": "ubuntu-22.04",
    "private_runs_on": ["self-hosted", "linux"],
    "container": f"registry.example/build@sha256:{'0' * 64}",
    "submodules": "recursive",
    "lfs": True,
    "env": {"NOTE": AWKWARD, "NUMBER": "1e3", "CORE": "${{ vars.CORE }}"},
    "setup": "git --version",
    "prepare": [
        {"name": "Export: all", "run": "make models\nmake more\n", "working-directory": "ml"},
        {"uses": f"acme/export@{'a' * 40}", "with": {"fast": "true"}, "if": "runner.os == 'Linux'"},
    ],
    "environment": "licensed tools",
    "shards": 4,
    "max_growth": "5%",
    "actions": {"actions/cache": "b" * 40},
}
OWN_BUILD = {"cmake": {"folder": ".", "target": "engine"}}
VARIANTS = {
    "open": config(["plain", "hifi4"]),
    "both": config(),
    "everything": config(toolchain="licensed", **EVERYTHING),
    "reusable": config(reusable=True),
    "own build": config() | {"define": DEFINE | {"runners": {"own": OWN_BUILD}}},
    "shared": config(shared_cache=True, shards=2, env={"AWS_REGION": "eu-west-1"}),
}


@pytest.fixture
def generated(cli):
    def generate(settings):
        write_project(".", settings)
        run = cli("workflow")
        assert run.status == 0, run.text
        return yaml.load(FILE.read_text(), yaml.BaseLoader)

    return generate


def test_a_limit_on_growth_fails_without_a_baseline(generated, tmp_path):
    def checks(settings):
        steps = [each for job in generated(settings)["jobs"].values() for each in job["steps"]]
        return [each["run"] for each in steps if "had a baseline" in each.get("name", "")]

    def status(script):
        return subprocess.run(["sh", "-ec", script], env={"CI_OUT": f"{tmp_path}/out"}).returncode

    assert checks(config()) == checks(config(max_growth="off")) == []
    (script,) = checks(config(max_growth="5%"))
    assert status(script) == 1
    (tmp_path / "out-baseline").mkdir()
    (tmp_path / "out-baseline/results.json").touch()
    assert status(script) == 0


def lint(tools, folder):
    files = sorted(Path(folder, ".github/workflows").iterdir())
    for command in (
        [tools["actionlint"], f"-shellcheck={tools['shellcheck']}", "-pyflakes="],
        [Path(sys.executable).with_name("zizmor"), "--offline", "--strict-collection"],
    ):
        done = subprocess.run([*command, *files], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS)
def test_actionlint_and_zizmor_find_nothing(generated, tools, variant):
    generated(VARIANTS[variant])
    lint(tools, ".")


def test_this_repositorys_own_workflow_is_current(cli, tools):
    run = cli("workflow", "--check", "--config", REPOSITORY / "examples/crossproof.yaml")
    assert run.status == 0, run.text
    lint(tools, REPOSITORY)


@pytest.mark.parametrize("variant", VARIANTS)
def test_least_privilege(generated, variant):
    workflow = generated(VARIANTS[variant])
    assert workflow["permissions"] == {}
    assert set(workflow["jobs"]["gate"]["needs"]) == set(workflow["jobs"]) - {"gate"}
    assert ("build-private" in workflow["jobs"]) == (variant != "open")
    for name, job in workflow["jobs"].items():
        private = name.endswith("-private")
        assert job["permissions"] == {"contents": "read"} | (
            {"id-token": "write"} if private or (variant == "shared" and "strategy" in job) else {}
        )
        assert ("CROSSPROOF_ROLE_ARN" in job.get("env", {})) == private
        assert ("environment" in job) == (private and variant == "everything")
        for step in job["steps"]:
            assert "${{" not in step.get("run", "")
            action, paths = step.get("uses"), step.get("with", {}).get("path", "")
            assert action is None or re.fullmatch(r".+@[0-9a-f]{40}", action)
            if "CROSSPROOF_HOME" in paths:
                assert "actions/cache/" in action and not private
                for path in paths.splitlines():
                    assert re.search(r"}}/(toolchains|c?cache|crates/\w+/(index|cache|db))$", path)


def test_what_comes_from_the_store_never_reaches_a_github_cache(generated):
    names = set()
    for job in generated(VARIANTS["shared"])["jobs"].values():
        steps, commands = job["steps"], [step.get("run", "") for step in job["steps"]]
        assert not any("}}/cache" in step.get("with", {}).get("path", "") for step in steps)
        sharing = [step for step in steps if "crossproof cache" in step.get("run", "")]
        assert len(sharing) == (2 if "strategy" in job else 0)
        if sharing:
            pull, push = sharing
            (work,) = (i for i, each in enumerate(commands) if '--out="$CI_OUT"' in each)
            assert steps.index(pull) < work < steps.index(push)
            assert pull["env"] == push["env"] and "AWS_REGION" not in pull["env"]
            assert {"CROSSPROOF_STORE", "CROSSPROOF_ROLE_ARN"} <= {*pull["env"], *job["env"]}
            assert pull["continue-on-error"] == push["continue-on-error"] == "true"
            names.add(pull["env"]["NAME"])
    assert len(names) == 4


PIN = {"from": "store:kit.tar.gz", "sha256": "0" * 64}
VENDORS_KERNELS = {
    "toolchains": {"kernels": {"sources": [PIN]}},
    "runners": {"own": OWN_BUILD | {"tools": ["kernels"]}},
}
FROZEN = {"toolchains": {"arm-gcc": {"extends": "arm-gcc", "frozen": {"x86_64": PIN}}}}


@pytest.mark.parametrize(
    ("settings", "is_uploaded"),
    [
        (VARIANTS["everything"], False),
        (config(["hifi4"], "licensed") | {"define": {}}, False),
        (config(["thumbv6m"]) | {"define": VENDORS_KERNELS}, False),
        (config(["thumbv6m"]) | {"define": FROZEN}, True),
    ],
)
def test_no_bundle_with_licensed_code_is_public(generated, settings, is_uploaded):
    jobs = generated(settings)["jobs"]
    build, test = (str(jobs[f"{stage}-private"]["steps"]) for stage in ("build", "test"))
    assert ("/bundles" in build) == is_uploaded
    uploads = [s for s in jobs["test-private"]["steps"] if s.get("name") == "Upload the bundle"]
    guarded = [each["if"].endswith("&& github.event.repository.private }}") for each in uploads]
    assert guarded == ([] if is_uploaded else [True])
    assert ("crossproof test" in test) != is_uploaded
    assert ("make models" in test) == ("make models" in build)
    assert ("build-only" in jobs["plan"]["outputs"]["build-private"]) != is_uploaded


def test_builds_restore_and_save_the_crates(generated):
    steps = generated(VARIANTS["open"])["jobs"]["build"]["steps"]
    restore, save = (step for step in steps if "/crates" in step.get("with", {}).get("path", ""))
    assert "cache/restore@" in restore["uses"] and "cache/save@" in save["uses"]
    # The action finds no entry that was saved with other paths.
    assert restore["with"]["path"] == save["with"]["path"]


def test_ccache_is_kept_for_open_toolchains_alone(generated):
    def keepers(settings):
        jobs = generated(settings)["jobs"].items()
        steps = ((name, step) for name, job in jobs for step in job["steps"])
        return [name for name, step in steps if "/ccache" in step.get("with", {}).get("path", "")]

    assert keepers(VARIANTS["both"]) == []
    assert keepers(VARIANTS["own build"]) == ["build", "build"]


def test_settings_arrive_unchanged(generated):
    workflow = generated(VARIANTS["everything"])
    jobs = workflow["jobs"]
    assert workflow["env"].items() >= EVERYTHING["env"].items()
    assert 'NUMBER: "1e3"' in FILE.read_text()
    assert workflow["on"] == {
        "push": {"branches": ["main", "release/**"], "tags": ["v*"]},
        "pull_request": "",
        "schedule": [{"cron": "17 3 * * 1"}],
    }
    assert jobs["build"]["runs-on"] == "ubuntu-22.04"
    assert jobs["test-private"]["runs-on"] == ["self-hosted", "linux"]
    assert jobs["build"]["steps"][1]["with"]["submodules"] == "recursive"
    for name, job in jobs.items():
        assert (job["steps"][0], job["container"]) == (
            {"run": "git --version"},
            EVERYTHING["container"],
        )
        prepared = [step for step in job["steps"] if step in EVERYTHING["prepare"]]
        builds = name in ("build", "build-private", "test-private")
        assert prepared == (EVERYTHING["prepare"] if builds else [])
    assert f"actions/cache/save@{'b' * 40}" in FILE.read_text()


def test_check_shows_drift_and_writes_nothing(cli):
    write_project(".", config())
    assert (cli("workflow", "--check").status, FILE.exists()) == (1, False)
    cli("workflow")
    FILE.write_bytes(FILE.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("workflow", "--check").status == 0
    write_project(".", config(timeout_minutes=5))
    drifted = cli("workflow", "--check")
    assert (drifted.status, "+    timeout-minutes: 5" in drifted.stdout) == (1, True)
    assert (cli("workflow").status, cli("workflow", "--check").status) == (0, 0)


@pytest.mark.parametrize(
    "edit", [lambda text: text.replace("contents: read", "{}"), "{}a: b".format]
)
def test_an_edited_workflow_is_not_replaced(cli, edit):
    write_project(".", config())
    cli("workflow")
    FILE.write_text(edited := edit(FILE.read_text()))
    assert ("has changed" in cli("workflow").stderr, FILE.read_text()) == (True, edited)


def test_a_checksum_that_a_merge_left_stale_is_put_right(cli):
    write_project(".", config())
    cli("workflow")
    current = FILE.read_text()
    FILE.write_text(current.rpartition(" ")[0] + " 0123abcd\n")
    assert (cli("workflow").status, FILE.read_text()) == (0, current)


def test_someone_elses_workflow_is_never_replaced(cli):
    write_project(".", config(), {str(FILE): "name: mine\n"})
    assert (cli("workflow").status, FILE.read_text()) == (2, "name: mine\n")
    FILE.unlink()
    cli("workflow")
    write_project("other", config())
    assert "another ci.name" in cli("workflow", "--config", "other").stderr


@pytest.mark.parametrize(
    ("written", "given_to_pip"),
    [
        ("https://git.example/a/b@v1", "git+https://git.example/a/b@v1"),
        ("ssh://git@git.example/a/b", "git+ssh://git@git.example/a/b"),
        ("https://git.example/a/b.whl", "https://git.example/a/b.whl"),
        ("../crossproof", "./crossproof"),
    ],
)
def test_install_sources_from_a_config_in_a_subfolder(cli, written, given_to_pip):
    write_project("ml", config(install=written), {"../crossproof/pyproject.toml": ""})
    assert cli("workflow", "--config", "ml").status == 0
    workflow = yaml.safe_load(FILE.read_text())
    assert workflow["env"]["CI_CONFIG"] == "ml/crossproof.yaml"
    (install,) = (s for s in workflow["jobs"]["gate"]["steps"] if s.get("id") == "install")
    assert install["env"]["SOURCE"] == given_to_pip


@pytest.mark.parametrize(
    ("ci", "words"),
    [
        ({"install": None}, "not on PyPI"),
        ({"install": "crossproof"}, "not on PyPI"),
        ({"install": str(REPOSITORY)}, "outside the repository"),
        ({"install": "https://token@git.example/a/b"}, "holds a credential"),
        ({"prepare": "echo ${{ github.head_ref }}"}, "through `env`"),
        ({"prepare": {"uses": "acme/export@v1"}}, "is not pinned"),
        ({"prepare": {"name": "Nothing"}}, "either `run` or `uses`"),
        ({"triggers": ["push", "pull_request_target"]}, "Use pull_request"),
        ({"triggers": "pul_request"}, "Did you mean 'pull_request'"),
        ({"triggers": "schedule"}, "schedule"),
        ({"triggers": "push", "reusable": True}, "its caller has them"),
        ({"env": {"CI_SAVES_CACHES": "true"}}, "sets CI_SAVES_CACHES itself"),
        ({"actions": {"actions/cach": "a" * 40}}, "Did you mean 'actions/cache'"),
        ({"runs-on": "big"}, "Did you mean 'runs_on'"),
    ],
)
def test_refusals_name_the_line(cli, ci, words):
    write_project(".", config(**ci))
    run = cli("workflow")
    assert (run.status, words in run.stderr, FILE.exists()) == (2, True, False), run.text
    assert re.search(r"crossproof\.yaml:\d+", run.stderr)


def test_every_shard_is_given_the_checked_out_durations(cli):
    write_project("ml", config(shards=2) | {"durations": "../ci/times.json"})
    refused = cli("workflow", "--config", "ml")
    assert (refused.status, "Cannot read the durations" in refused.stderr) == (2, True)
    Path("ci").mkdir()
    Path("ci/times.json").write_text('{"format": 1, "seconds": {}}')
    assert cli("workflow", "--config", "ml").status == 0
    steps = yaml.safe_load(FILE.read_text())["jobs"]["test"]["steps"]
    (replay,) = (step for step in steps if "crossproof replay" in step.get("run", ""))
    assert "actions/checkout@" in steps[0]["uses"]
    assert '--durations="$DURATIONS"' in replay["run"]
    assert Path(replay["working-directory"], replay["env"]["DURATIONS"]).is_file()
    write_project("ml", config(shards=2) | {"durations": "../../times.json"})
    assert "outside the repository" in cli("workflow", "--config", "ml").stderr
