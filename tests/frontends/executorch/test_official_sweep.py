"""The operator sweep against the official runtime, and runners taken from bundles."""

import json
import random
import re
import shutil
import subprocess
import tarfile

import numpy as np
import pytest

from crossproof.config.catalog import Catalog
from crossproof.formats.bundle.manifest import Manifest
from crossproof.run.emulator import find_emulator
from tests.frontends.pte.pte_files import NETWORKS, SWEEP, model
from tests.support import REPOSITORY, TARGETS, crossproof, install, write_project

pytestmark = pytest.mark.slow
EVERY_TARGET = [*TARGETS, "aarch64"]
SAMPLE = [model("mlp"), *random.Random(0).sample(SWEEP, 8)]


def sweep(folder, paths):
    run = crossproof(folder, "test", *paths, "--target", ",".join(EVERY_TARGET))
    assert run.status == 0, run.text
    assert run.statuses() == {"pass"}
    assert len(run.results) == len(paths) * len(EVERY_TARGET) * len(["ones", "random", "edges"])
    for result in run.results:
        official = result["target"] == "aarch64"
        assert result["runner"] == ("executorch" if official else "pte")
        assert ("runtime" in result["stand_in_for"]) != official
        assert "with runner executorch on the host" in result["reference"]
    return run


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("sample"), SAMPLE)


def test_every_operator_agrees_on_one_target(tmp_path):
    config = {"targets": "thumbv6m", "inputs": "random", "models": [*map(str, SWEEP)]}
    run = crossproof(write_project(tmp_path, config), "test")
    assert [each["status"] for each in run.results] == ["pass"] * len(SWEEP), run.text
    assert all("with runner executorch on the host" in each["reference"] for each in run.results)


@pytest.mark.exhaustive
def test_the_whole_sweep_agrees(tmp_path):
    sweep(tmp_path, SWEEP + NETWORKS)


def test_a_sample_agrees_on_one_image_for_each_target(sample):
    for target in EVERY_TARGET:
        assert len(list((sample.out / "images" / target).rglob("*.elf"))) == 1


def test_a_runner_with_shared_libraries_has_no_sizes(sample):
    metrics = sample.one(target="aarch64", name="mlp", inputs="ones")["metrics"]
    assert (metrics["flash"], metrics["ram"]) == (None, None)


def test_nothing_is_built_or_run_again_in_another_folder(sample, tmp_path):
    again = crossproof(tmp_path, "test", model("mlp"), "--target", "aarch64")
    assert again.statuses() == {"pass"}
    assert not list(again.out.glob("builds/*/"))
    assert all(result["cached"] for result in again.results)


def test_the_bundle_replays_alone_but_only_if_trusted(sample, tmp_path):
    bundle = shutil.copy(sample.out / "bundles" / "aarch64.tar.gz", tmp_path)
    refused = crossproof(tmp_path, "replay", bundle)
    assert refused.status == 2 and "--allow-native" in refused.text
    run = crossproof(
        tmp_path, "replay", bundle, "--allow-native", "--no-cache", "--case", "*/mlp/*"
    )
    assert run.statuses() == {"pass"}


def by_hand(sample, target, folder, *arguments):
    with tarfile.open(sample.out / "bundles" / f"{target}.tar.gz") as archive:
        manifest = Manifest.model_validate(json.load(archive.extractfile("manifest.json")))
        image = manifest.cases[0].work.image
        for name, sha256 in {"runner.elf": image.file, **image.libraries}.items():
            (folder / name).write_bytes(archive.extractfile(f"files/{sha256}").read())
            (folder / name).chmod(0o755)
    recipe = manifest.emulator.recipe
    emulator = find_emulator(Catalog(), {recipe: install(recipe)}, manifest.emulator)
    command = emulator.command("./runner.elf", image.entry, arguments)
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True, timeout=600)


def printed_numbers(done):
    assert done.returncode == 0, done.stderr
    rows = re.findall(r"^  (.*)$", done.stdout, re.MULTILINE)
    return np.array(" ".join(rows).split(), float)


@pytest.mark.parametrize("target", EVERY_TARGET)
def test_a_bundles_runner_takes_a_model_that_it_has_never_seen(sample, tmp_path, target):
    unseen = shutil.copy(model("gru_step"), tmp_path / "unseen.pte")
    assert model("gru_step") not in SAMPLE
    (official,) = (sample.out / "images" / "host").glob("pte+reference/*.elf")
    on_host = subprocess.run([official, f"--model_path={unseen}"], capture_output=True, text=True)
    expected = printed_numbers(on_host)
    assert len(set(expected)) > 4
    actual = printed_numbers(by_hand(sample, target, tmp_path, "--model_path=unseen.pte"))
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        (model("mlp").read_bytes()[:700], [], "damaged or too new"),
        (b"not a model", [], "damaged or too new"),
        (model("mlp").read_bytes(), ["--method=absent"], "no method 'absent'"),
        (model("integer_input").read_bytes(), [], "is not a tensor"),
        (
            model("delegate").read_bytes().replace(b"XnnpackBackend", b"UnknownBackend"),
            [],
            "no delegate UnknownBackend",
        ),
        (
            model("mlp").read_bytes().replace(b"aten::", b"mine::"),
            [],
            "no kernel for mine::permute_copy.out, mine::addmm.out, mine::tanh.out",
        ),
    ],
    ids=["truncated", "text", "method", "integer", "delegate", "operators"],
)
def test_the_official_runner_says_why_it_refuses(sample, tmp_path, content, flags, words):
    (tmp_path / "bad.pte").write_bytes(content)
    done = by_hand(sample, "aarch64", tmp_path, "--model_path=bad.pte", *flags)
    assert done.returncode == 1
    assert words in done.stderr


def test_the_manual_names_the_version_that_is_pinned():
    recipes = Catalog().recipes
    (version,) = {recipes[name].sources[0].version for name in ("executorch", "executorch-aarch64")}
    assert f"ExecuTorch {version}" in (REPOSITORY / "docs/reference" / "executorch.md").read_text()
