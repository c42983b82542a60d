"""A kernel is a model like any other."""

import os
import shutil

import pytest

from tests.frontends.opencl.kernels import CPU, DEVICE, kernel, place, project, run
from tests.support import REPOSITORY, c_model, crossproof, install, write_project

pytestmark = pytest.mark.slow


def test_the_example(tmp_path):
    tested = crossproof(REPOSITORY / "examples" / "opencl", "test", "--out", tmp_path)
    assert tested.status == 0, tested.text
    assert tested.statuses(name="matmul") == tested.statuses(name="histogram") == {"pass"}
    assert tested.statuses(name="mean", target=DEVICE) == {"xfail"}
    assert tested.statuses(stand_in=False, name="mean") == {"skip"}
    assert "tried to use" not in tested.text


def test_a_runner_and_a_target_of_different_platforms_are_a_skip(tmp_path):
    tested = run(tmp_path, {"k": kernel("")}, ["thumbv6m"])
    assert tested.status == 1
    assert f"--target {CPU}" in tested.one(status="skip")["message"]
    write_project(tmp_path, {"targets": DEVICE, "models": c_model("f.c")}, {"f.c": ""})
    assert crossproof(tmp_path, "test").statuses() == {"skip"}


def test_a_bundle_replays_without_its_project(tmp_path):
    source = kernel("y[i] = TWO;\ny[4] = 0;", before='#include "two.h"')
    folder = project(tmp_path / "project", {"k": source}, {"two.h": "#define TWO 2"})
    made = crossproof(folder, "package", "--target", DEVICE)
    bundle = shutil.move(made.out / "bundles" / f"{DEVICE}.tar.gz", tmp_path)
    twos = shutil.move(folder / "twos.npy", tmp_path)
    shutil.rmtree(folder)
    assert crossproof(tmp_path, "replay", bundle).status == 2
    replay = ("replay", bundle, "--allow-native")
    assert place(crossproof(tmp_path, *replay).one(status="fault")) == "k.cl:5"
    (tmp_path / "mended.cl").write_text(source.replace("y[4] = 0;", ""))
    mended = crossproof(tmp_path, *replay, "--model", "mended.cl", "--expected", twos)
    assert mended.statuses() == {"pass"}


def test_the_machines_own_opencl_settings_and_home_play_no_part(tmp_path):
    from crossproof.base import locations

    home = tmp_path / "home"
    home.mkdir()
    env = os.environ | {
        "CROSSPROOF_HOME": str(locations.home()),
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home),
        "POCL_CACHE_DIR": str(home),
        "POCL_DEVICES": "none",
        "OCL_ICD_VENDORS": str(home),
    }
    unique = f"// {tmp_path}"  # So that the result is not from the cache.
    folder = project(tmp_path / "my project, v2", {"k": kernel("y[i] = 2;", before=unique)})
    assert crossproof(folder, "test", "--target", CPU, env=env).statuses() == {"pass"}
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("env", "found"),
    [
        ({"POCL_DEVICES": "none"}, '"Portable Computing Language", with no devices'),
        ({"CROSSPROOF_OPENCL_DRIVER": "${prefix}/absent.so"}, "does not load"),
    ],
)
def test_with_no_device_it_says_what_it_found(tmp_path, env, found):
    install("pocl")  # With the broken settings, a first install would fail its check instead.
    broken = {"toolchains": {"pocl": {"extends": "pocl", "env": env}}}
    tested = run(tmp_path, {"k": kernel("y[i] = 2;")}, [CPU], define=broken)
    assert tested.status == 3
    message = tested.one(status="error")["message"]
    assert "no usable OpenCL device" in message
    assert found in message
