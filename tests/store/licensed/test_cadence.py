"""The licensed toolchains, from a token to a diff, with imitations of Cadence's tools."""

import gzip
import io
import os
import shutil
import subprocess
import tarfile
from types import SimpleNamespace

import pytest
import yaml

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.progress import Progress
from crossproof.config.catalog import Catalog
from crossproof.config.recipe import Recipe
from crossproof.execute.local import LocalExecutor
from crossproof.store.store import Store
from crossproof.store.xtensa.registry import relocated
from tests.store.licensed.issuer import BEARER
from tests.store.licensed.vendor import LICENCE_KEY, RELEASE, new_home, tools_files
from tests.store.web import sha256, tarball
from tests.support import REPOSITORY, c_model, crossproof, write_project

pytestmark = pytest.mark.slow
CORES = {"hifi4": "our_audio_core", "vision": "our_camera_core"}
KERNEL = "void kernel(const int *in, int *out)"
KERNELS = {
    "right.cpp": f'extern "C" {KERNEL} {{ *out = *in * 3; }}',
    "wrong.c": f"{KERNEL} {{ *out = *in + sizeof(void *); }}",
    # Its outputs are whole and right, so only the exit status can fail it.
    "fails_late.c": f"""
        #include <stdlib.h>
        static void fail(void) {{ _Exit(9); }}
        {KERNEL} {{ *out = *in; if (sizeof(void *) == 4) atexit(fail); }}""",
}


@pytest.fixture(scope="module")
def job(bucket, issuer, vendor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    tools = bucket.publish("XtensaTools_RI_2022_9_linux.tgz", tarball(tools_files()))
    recipes = {}
    for target, core in CORES.items():
        archive = vendor.core_archive(core, release="RI-2021.8-linux", idma=target == "vision")
        recipes[f"cadence-{target}"] = {
            "extends": f"cadence-{target}",
            "xtensa": {"core": core},
            "sources": [tools, bucket.publish(f"{target}/{core}_linux.tgz", archive)],
        }
    config = {"targets": list(CORES), "inputs": ["random"], "define": {"toolchains": recipes}}
    write_project(folder, config | {"models": [c_model(name) for name in KERNELS]}, KERNELS)
    env = {**os.environ, **bucket.variables, **issuer.job_variables}
    env["CROSSPROOF_HOME"] = new_home(folder / "home")
    return SimpleNamespace(folder=folder, env=env, run=crossproof(folder, "test", env=env))


@pytest.mark.parametrize("target", CORES)
def test_a_job_with_an_identity_is_tested_on_the_licensed_tools(job, target):
    right = job.run.one(target=target, name="right")
    assert (right["status"], right["toolchain"]) == ("pass", "licensed"), job.run.text
    assert right["stand_in"] is False
    assert right["metrics"]["instructions"] is None
    assert job.run.one(target=target, name="wrong")["status"] == "mismatch"
    assert "exited with status 9" in job.run.one(target=target, name="fails_late")["message"]
    assert "GitHub Actions' token" in job.run.text


@pytest.mark.parametrize("example", ["cmake", "command"])
def test_a_projects_own_build_is_handed_the_licensed_tools(job, tmp_path, example):
    project = shutil.copytree(REPOSITORY / "examples/own_runner" / example, tmp_path / "project")
    config, ours = (
        yaml.safe_load((each / "crossproof.yaml").read_text()) for each in (project, job.folder)
    )
    config["define"] |= ours["define"]
    run = crossproof(write_project(project, config), "test", "--target", "hifi4", env=job.env)
    assert run.statuses(toolchain="licensed") == {"pass"}, run.text
    rules = (run.out / "builds").glob("hifi4/**/rules.ninja")
    assert not any("ranlib" in each.read_text() for each in rules)


def contents(*folders):
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    for file in files:
        data = file.read_bytes()
        yield file, gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data


def test_nothing_licensed_is_in_the_output_or_in_what_ci_caches(job):
    home = job.folder / "home"
    marks = [LICENCE_KEY.encode(), b"PRIVATE-PARAMS", b"Sourced by each imitation tool"]

    def found(*folders):
        return {mark for _, data in contents(*folders) for mark in marks if mark in data}

    assert found(home / "licensed") == set(marks)
    assert found(job.run.out, home / "cache") == set()
    assert not list(home.glob("toolchains/*/cadence*"))
    assert (home / "licensed").stat().st_mode & 0o077 == 0


def test_no_token_reaches_the_log_or_the_disk(job, issuer):
    secrets = [each.encode() for each in (BEARER, *issuer.issued)]
    written = [("the log", job.run.text.encode()), *contents(job.folder)]
    # Every JWT begins so, MinIO's session tokens included.
    assert [file for file, data in written if any(s in data for s in [*secrets, b"eyJhbGci"])] == []


def replay(job, *arguments, **variables):
    bundle = job.run.out / "bundles" / "hifi4.tar.gz"
    flags = ["--case", "*/right/*", "--out", "again", "--no-cache", "--allow-native"]
    return crossproof(job.folder, "replay", bundle, *flags, *arguments, env=job.env | variables)


def test_a_replay_needs_consent_to_run_beside_the_licence(job):
    flags = ["--config", "crossproof.yaml", "--out", "again"]
    refused = crossproof(job.folder, "replay", job.run.out, *flags, env=job.env)
    assert (refused.status, "could read the licence" in refused.stderr) == (2, True)
    assert "--case hifi4/licensed/c/wrong/random --allow-native" in job.run.stdout


def test_a_replay_uses_the_licensed_simulator_even_from_a_moved_store(job, tmp_path):
    subprocess.run(["cp", "-a", job.folder / "home", tmp_path / "moved"], check=True)
    moved = str(tmp_path / "moved")
    again = replay(job, "--config", "crossproof.yaml", "--offline", CROSSPROOF_HOME=moved)
    assert again.one(toolchain="licensed")["status"] == "pass", again.text
    assert "xt-run --xtensa-core=our_audio_core" in again.log(again.one())


def test_a_replay_never_falls_back_to_the_stand_in_or_another_core(job):
    unconfigured = replay(job)
    assert unconfigured.status == 3
    assert "--config" in unconfigured.one()["message"]
    text = (job.folder / "crossproof.yaml").read_text()
    swapped = text.replace("cadence-hifi4", "cadence-fusion_g3").replace("-vision", "-hifi4")
    (job.folder / "other.yaml").write_text(swapped)
    other = replay(job, "--config", "other.yaml")
    assert other.status != 0
    assert "no Xtensa core named our_audio_core" in other.one()["message"]


def test_a_refused_identity_is_an_error_and_no_fallback(job, tmp_path):
    env = job.env | {"CROSSPROOF_HOME": new_home(tmp_path / "home"), "CROSSPROOF_OIDC_AUDIENCE": ""}
    run = crossproof(
        job.folder, "test", "--case", "hifi4/*/right/*", "--out", tmp_path / "o", env=env
    )
    assert run.status == 3
    assert run.one(toolchain="licensed")["status"] == "error"
    assert "audience: sts.amazonaws.com" in run.text


def test_exported_variables_make_the_tools_work_in_a_shell(job):
    exports = crossproof(job.folder, "toolchain", "env", "--target", "hifi4", env=job.env).stdout
    script = f"{exports}\nxt-clang -mlongcalls -mtext-section-literals -c wrong.c -o by_hand.o"
    subprocess.run(["sh", "-ec", script], cwd=job.folder, env={"PATH": "/usr/bin:/bin"}, check=True)
    assert (job.folder / "by_hand.o").read_bytes().startswith(b"\x7fELF")
    both = crossproof(job.folder, "toolchain", "env", "--target", "hifi4,vision", env=job.env)
    assert (both.status, both.stdout) == (2, "")


def test_a_developers_own_tools_are_used_in_place_and_never_cached(vendor, tmp_path):
    core, own = "my_HiFi4", tmp_path / "xtensa"
    with tarfile.open(fileobj=io.BytesIO(tarball(tools_files() | vendor.core_files(core)))) as tar:
        tar.extractall(own)
    tools, core_folder = own / RELEASE / "XtensaTools", own / RELEASE / core
    (tools / "config").mkdir()
    (tools / "config" / f"{core}-params").write_text(
        f"install-prefix = {tools}\nxtensa-tools = {tools}/Tools\n"
        f"config-prefix = {core_folder}\nisa-base-dlls = {core_folder}/lib/isa\n"
        f"simulator = {vendor.simulator}\n"
    )
    (tools / "config" / "default-params").symlink_to(f"{core}-params")
    env = os.environ | {
        "CROSSPROOF_HOME": new_home(tmp_path / "home"),
        "PATH": f"{tools}/bin:/usr/bin:/bin",
        "XTENSA_CORE": core,
        "XTENSAD_LICENSE_FILE": str(core_folder / "misc/license.dat"),
    }
    config = {"targets": ["hifi4"], "inputs": ["ones"], "models": [c_model("right.cpp")]}
    write_project(tmp_path, config, KERNELS)
    first = crossproof(tmp_path, "test", env=env)
    assert first.one(toolchain="licensed")["status"] == "pass", first.text
    assert not (tmp_path / "home" / "licensed").exists()
    (core_folder / "misc/license.dat").write_text("expired")
    second = crossproof(tmp_path, "test", env=env)
    assert "License checkout failed" in second.one(status="build-error")["message"]


def without(files, ending):
    return {name: content for name, content in files.items() if not name.endswith(ending)}


@pytest.mark.parametrize(
    ("xtensa", "spoil", "message"),
    [
        (
            {"core": "typo"},
            dict,
            "needs one core called typo, and its sources hold RI-2022.9-linux/c",
        ),
        (
            {"release": "RJ-2025.5-linux"},
            dict,
            "tools of RJ-2025.5-linux, and its sources hold RI-",
        ),
        ({}, lambda files: files | tools_files("RI-2021.8-linux"), "the tools of one release"),
        ({}, lambda files: without(files, "license.dat"), "Set XTENSAD_LICENSE_FILE"),
        (
            {},
            lambda files: files | {f"{RELEASE}/c/misc/license.dat": ""},
            "License checkout failed",
        ),
        ({}, lambda files: files | {f"{RELEASE}/c/config/c-params": ""}, "has no install-prefix"),
        (
            {},
            lambda files: {
                n.replace(f"{RELEASE}/c", "RJ-2025.5-linux/c"): c for n, c in files.items()
            },
            "with clang 10, but the core was built for RJ-2025.5-linux, with clang 15",
        ),
    ],
)
def test_archives_that_do_not_fit_are_explained(vendor, tmp_path, xtensa, spoil, message):
    archive = tmp_path / "both.tgz"
    archive.write_bytes(tarball(spoil(tools_files() | vendor.core_files("c"))))
    fields = Catalog().recipes["cadence-hifi4"].model_dump()
    fields["sources"] = [{"from": str(archive), "sha256": sha256(archive.read_bytes())}]
    recipe = Recipe.model_validate(fields | {"xtensa": {"core": "c", **xtensa}})
    with pytest.raises(EnvironmentFailure, match=message):
        Store(tmp_path / "home", LocalExecutor(), Progress()).ensure("kit", recipe)
    assert not list(tmp_path.glob("home/*/*/kit*"))


def test_params_are_rewritten_once_and_only_at_whole_names(tmp_path):
    params = tmp_path / "params"
    params.write_bytes(b"# \xb5\r\na = /x/\r\nb=/x/y\r\nuses = [ /x/lib -L/x/y/z /xy /x/yy ]\r\n")
    assert relocated(params, {"a": "/x/y/new", "b": "/other"}) == (
        b"# \xb5\r\na = /x/y/new/\r\nb=/other\r\n"
        b"uses = [ /x/y/new/lib -L/other/z /xy /x/y/new/yy ]\r\n"
    )
