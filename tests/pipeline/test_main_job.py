"""The whole path, on real compilers and real QEMU."""

import json
import tarfile
from unittest.mock import ANY

import pytest
from elftools.elf.elffile import ELFFile

from tests.support import REPOSITORY, SHARED, TARGETS, crossproof, needs_shared


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    return crossproof(folder, "test", "--config", REPOSITORY / "examples" / "crossproof.yaml")


def manifest(run, target):
    with tarfile.open(run.out / "bundles" / f"{target}.tar.gz") as bundle:
        return json.load(bundle.extractfile("manifest.json"))


def test_the_examples_pass_on_every_target(examples):
    assert examples.status == 0, examples.text
    for target in TARGETS:
        for runner in ("onnx", "tflite", "c"):
            for inputs in ("ones", "random"):
                assert examples.statuses(target=target, runner=runner, inputs=inputs) == {"pass"}


def test_a_stand_in_is_labelled_everywhere(examples):
    headers = [line for line in examples.stdout.splitlines() if line.startswith("│ model ")]
    columns = [each.strip() for line in headers for each in line.strip("│").split("│")[1:]]
    assert columns == ["thumbv6m", "hifi4 (stand-in)", "vision (stand-in)"]
    for target in TARGETS:
        wanted = [] if target == "thumbv6m" else ["core"]
        assert manifest(examples, target)["record"]["stand_in_for"] == wanted
        for result in examples.select(target=target, runner="onnx"):
            assert (result["stand_in"], result["stand_in_for"]) == (bool(wanted), wanted)


@pytest.mark.parametrize("target", TARGETS)
def test_the_bundled_images_are_for_the_targets_architecture(examples, target):
    images = {case["work"]["image"]["file"] for case in manifest(examples, target)["cases"]}
    assert images
    with tarfile.open(examples.out / "bundles" / f"{target}.tar.gz") as bundle:
        for image in images:
            elf = ELFFile(bundle.extractfile(f"files/{image}"))
            assert elf["e_machine"] == ("EM_ARM" if target == "thumbv6m" else "EM_XTENSA")
            if target == "thumbv6m":
                (vendor,) = elf.get_section_by_name(".ARM.attributes").iter_subsections()
                (file_scope,) = vendor.iter_subsubsections()
                tags = {each.tag: each.value for each in file_scope.iter_attributes()}
                assert tags["TAG_CPU_ARCH"] in (11, 12)  # v6-M, v6S-M


def test_the_two_stand_ins_are_different_cores(examples):
    assert len({manifest(examples, t)["emulator"]["parameters"]["cpu"] for t in TARGETS[1:]}) == 2


def test_a_bundle_records_the_packages_that_built_it(examples):
    packages = {
        each["name"]: each for each in manifest(examples, "thumbv6m")["packages"]["arm-gcc"]
    }
    assert {"gcc-arm-none-eabi", "picolibc-arm-none-eabi"} <= set(packages)
    assert all(each["version"] and len(each["sha256"]) == 64 for each in packages.values())


def test_a_replay_gives_the_same_results(examples, tmp_path):
    replayed = crossproof(tmp_path, "replay", examples.out / "bundles/vision.tar.gz", "--no-cache")
    assert replayed.status == 0, replayed.text
    assert replayed.results == [
        each | {"cached": False, "seconds": ANY} for each in examples.select(target="vision")
    ]


@pytest.mark.slow
@needs_shared
def test_four_public_models_pass_on_every_target_and_input_set(tmp_path):
    run = crossproof(tmp_path, "test", SHARED / "models")
    assert [result["status"] for result in run.results] == ["pass"] * 36, run.text
    assert run.status == 0
