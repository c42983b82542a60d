"""The sweep covers the interpreter, and could catch it out."""

import re

import numpy as np
import pytest

from crossproof.frontends.pte.method import read_method
from crossproof.frontends.pte.prepare import built_in_operators
from tests.frontends.pte.pte_files import EXAMPLE, NETWORKS, SWEEP, model
from tests.support import REPOSITORY, TARGETS, crossproof, write_project

# Its first output is its input.
CONSTANT_ON_ONES = {("passed_through", 0)}


def test_the_sweep_calls_every_kernel_and_no_other():
    called = set().union(*(read_method(path).operators for path in SWEEP))
    assert called == built_in_operators()


def test_the_manual_lists_every_operator():
    manual = (REPOSITORY / "docs/reference" / "pte.md").read_text()
    names = {re.split(r"::|\.", operator)[1] for operator in built_in_operators()}
    assert {name for name in names if f"`{name}`" not in manual} == set()


def test_the_files_are_small_and_name_no_folder():
    files = list(EXAMPLE.glob("*/*.pte"))
    assert sum(path.stat().st_size for path in files) < 1 << 20
    assert [p.name for p in files if re.search(rb"(/[\w.-]{3,}){3}", p.read_bytes())] == []


@pytest.mark.parametrize("path", SWEEP + NETWORKS, ids=lambda path: path.stem)
def test_every_output_varies(runner, path):
    on_ones, on_random = (runner.infer(path, seed).tensors for seed in (None, 0))
    assert on_ones
    for index, (first, second) in enumerate(zip(on_ones, on_random, strict=True)):
        assert not np.array_equal(first, second), f"output {index} ignores the input"
        for output in (first, second):
            assert np.isfinite(output.astype(np.float64)).all(), f"output {index}"
            if output.size > 1 and (path.stem, index) not in CONSTANT_ON_ONES:
                assert np.unique(output).size > 1, f"output {index} is constant"


@pytest.mark.slow
def test_one_image_runs_models_on_every_target_within_the_flash_limit(tmp_path):
    paths = [model(name) for name in ("attention_block", "cast", "index", "quantize_per_channel")]
    run = crossproof(tmp_path, "test", *paths, "--runner", "pte")
    assert run.status == 0, run.text
    for target in TARGETS:
        assert run.statuses(target=target) == {"pass"}
        assert len(list((run.out / "images" / target).rglob("*.elf"))) == 1
    assert all("runtime" in result["stand_in_for"] for result in run.results)
    metrics = run.one(target="thumbv6m", name="cast", inputs="ones")["metrics"]
    assert 16 << 10 < metrics["flash"] - model("cast").stat().st_size < 64 << 10
    assert metrics["heap"] == 0


@pytest.mark.slow
def test_too_little_memory_says_how_much_is_needed(tmp_path):
    np.save(tmp_path / "sums.npy", np.full((2, 3), 1e7, np.float32))
    reference = {"outputs": {"ones": "sums.npy"}}
    entry = {"path": str(model("huge_plan")), "runner": "pte", "reference": reference}
    config = {"targets": ["thumbv6m"], "inputs": ["ones"], "models": [entry]}
    run = crossproof(write_project(tmp_path, config), "test")
    assert run.status == 1, run.text
    assert re.search(r"memory plan and tables need 2400\d{5} bytes", run.one()["message"])
