"""Both readers take every valid layout of a flatbuffer."""

import pytest

from crossproof.frontends.pte.method import parse_method
from tests.frontends.pte.laying_out import program_bytes
from tests.support import SHARED, crossproof, needs_shared

LAYOUTS = {
    f"{place}-{shared}-{spare}": program_bytes(vtables=place, shared=shared, spare_fields=spare)
    for place in ("before", "end")
    for shared in (False, True)
    for spare in (0, 1)
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(runner, tmp_path, name):
    method = parse_method(LAYOUTS[name], name)
    assert method.operators == {"aten::add.out"}
    assert (method.values[1].place, method.values[2]) == ((1, 16), 2)
    (tmp_path / "add.pte").write_bytes(LAYOUTS[name])
    assert runner.infer(tmp_path / "add.pte").tensors[0].tolist() == [3] * 3


def test_a_valid_file_may_end_within_a_word():
    assert {len(data) % 4 for data in LAYOUTS.values()} == {0, 2}


@pytest.mark.slow
def test_the_official_runtime_agrees(tmp_path):
    for name, data in LAYOUTS.items():
        (tmp_path / f"{name}.pte").write_bytes(data)
    run = crossproof(tmp_path, "test", ".", "--target", "thumbv6m", "--inputs", "random")
    assert (run.statuses(), len(run.results)) == ({"pass"}, len(LAYOUTS)), run.text


@needs_shared
def test_executorchs_own_example(runner):
    path = SHARED / "zoo" / "executorch_add.pte"
    assert parse_method(path.read_bytes(), path.name).operators == {"aten::add.out"}
    assert runner.infer(path).tensors[0].tolist() == [2] * 3
