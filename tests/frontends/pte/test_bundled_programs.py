"""A .bpte file is a model with its own inputs and expected outputs."""

import random
from contextlib import suppress

import numpy as np
import pytest

from crossproof.base.errors import UsageError
from crossproof.frontends.pte.method import parse_method
from crossproof.frontends.pte.signature import signature_of
from crossproof.tensors.bundled_program import read_bundled
from tests.support import REPOSITORY, crossproof, in_process, write_project

FILE = REPOSITORY / "examples" / "executorch" / "dense.bpte"
BUNDLED = FILE.read_bytes()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    expected = read_bundled(FILE).cases[1]["output"][0]
    files = {
        "dense.bpte": BUNDLED,
        "wrong.bpte": BUNDLED.replace(expected.tobytes(), (expected + 1).tobytes()),
        "plain.pte": read_bundled(FILE).program,
    }
    models = [
        "dense.bpte",
        "wrong.bpte",
        {"path": "made.bpte", "make": ["cp", "wrong.bpte", "${output}"]},
        {
            "path": "plain.pte",
            "inputs": "dense.bpte",
            "reference": {"outputs": {"dense": "dense.bpte"}},
        },
    ]
    config = {"targets": "thumbv6m", "inputs": "ones", "models": models}
    return crossproof(write_project(tmp_path_factory.mktemp("bundled"), config, files), "test")


def test_each_test_case_is_a_case(run):
    statuses = [(each["inputs"], each["status"]) for each in run.select(name="wrong")]
    assert statuses == [
        ("test_case_0", "pass"),
        ("test_case_1", "mismatch"),
        ("test_case_2", "pass"),
    ]
    assert run.statuses(name="dense") == {"pass"}


def test_its_tests_do_not_count_as_flash(run):
    plain = run.one(name="plain")
    assert (plain["status"], plain["calls"]) == ("pass", 3)
    assert {each["metrics"]["flash"] for each in run.select(name="dense")} == {
        plain["metrics"]["flash"]
    }


def test_one_that_a_command_makes_has_a_call_for_each(run):
    result = run.one(name="made")
    assert result["status"] == "mismatch" and "call: 2 of 3" in result["message"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (BUNDLED[:600], "truncated or corrupt"),
        (read_bundled(FILE).program, "Name it .pte"),
        (b"another".join(BUNDLED.rsplit(b"forward", 1)), "test cases for another"),
    ],
    ids=["cut", "plain", "other method"],
)
def test_a_bad_file_is_bad_input(tmp_path, content, words):
    (tmp_path / "m.bpte").write_bytes(content)
    run = in_process(tmp_path, "test", "m.bpte")
    assert run.status == 2 and words in run.text, run.text


def test_damage_is_never_a_traceback(tmp_path):
    draw, refused = random.Random(0), 0
    for _ in range(1500):
        damaged = bytearray(BUNDLED)
        for _ in range(8):
            damaged[draw.randrange(len(damaged))] = draw.choice([0, 1, 4, 127, 255])
        (tmp_path / "m.bpte").write_bytes(damaged)
        refused += 1
        with suppress(UsageError):
            read_bundled(tmp_path / "m.bpte")
            refused -= 1
    assert 0 < refused < 1500


def test_a_backends_dequantise_gives_the_step():
    official = (REPOSITORY / "examples/pte/networks/quantized_conv.pte").read_bytes()
    own = official.replace(b"quantized_decomposed::", b"a_backend_of_our_own::")
    steps = [signature_of(parse_method(each, "m.pte")).outputs[0].step for each in (official, own)]
    assert own != official and steps[0] == steps[1] and np.isfinite(steps[1])
