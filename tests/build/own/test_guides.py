"""The examples of docs/reference/own-runner.md."""

import pytest

from tests.build.own.engines import example
from tests.support import TARGETS, crossproof

pytestmark = pytest.mark.slow


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def passing(folder, *arguments):
    run = crossproof(folder, "test", *arguments)
    assert run.status == 0 and run.statuses() == {"pass"}, run.text
    return run


def test_a_source_list_drives_a_library_from_a_registry(tmp_path):
    folder = example("sources", tmp_path)
    run = passing(folder, "--target", "thumbv6m")
    assert run.one(inputs="random")["reference"].startswith("NumPy")
    edit(folder / "engine.c", "filter, x[i])", "filter, x[0])")
    run = crossproof(folder, "test", "--target", "thumbv6m")
    assert run.one(inputs="random")["status"] == "mismatch"


def test_cxx_kernels_register_themselves_on_every_target(tmp_path):
    run = passing(example("cmake", tmp_path), "--runner", "chain")
    assert {result["target"] for result in run.results} == set(TARGETS)
    assert all(0 < result["metrics"]["flash"] < 16 << 10 for result in run.results)


def test_two_runners_with_different_flags_and_what_keep_does(tmp_path):
    folder = example("cmake", tmp_path)
    run = passing(folder, "--target", "thumbv6m", "--inputs", "random")
    usual, small = (run.one(runner=name)["metrics"] for name in ("chain", "chain-small"))
    assert small["flash"] < usual["flash"]
    edit(folder / "crossproof.yaml", "keep: [kernels]", "")
    run = crossproof(folder, "test", "--target", "thumbv6m", "--runner", "chain")
    assert "no kernel is called cumsum" in run.one(inputs="ones")["message"]


def test_a_command_builds_each_model(tmp_path):
    run = passing(example("command", tmp_path), "--target", "hifi4")
    images = list((run.out / "images" / "hifi4").rglob("*.elf"))
    assert len({path.read_bytes() for path in images}) == 2


def test_a_crate(tmp_path):
    folder = example("cargo", tmp_path)
    run = crossproof(folder, "test", "--target", "thumbv6m,hifi4")
    assert run.statuses(target="thumbv6m") == {"pass"}, run.text
    assert run.one(target="thumbv6m", inputs="ones")["metrics"]["flash"] > 0
    assert run.statuses(target="hifi4") == {"skip"}

    on_arm = 'x).sum::<f32>() + f32::from(cfg!(target_os = "none"))))'
    edit(folder / "src" / "lib.rs", "x).sum()))", on_arm)
    assert crossproof(folder, "test", "--offline").statuses() == {"mismatch"}

    edit(folder / "src" / "lib.rs", "libm::tanhf", "libm::absent")
    message = crossproof(folder, "test").one(inputs="ones")["message"]
    assert "`absent`" in message and "src/lib.rs:" in message
