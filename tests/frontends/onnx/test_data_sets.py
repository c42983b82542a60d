"""ONNX's layout: model.onnx beside test_data_set_N folders."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from tests.support import crossproof

DIFFERENCE = """
    <ir_version: 9, opset_import: ["" : 18]>
    g (int32[2] a, int32[2] b) => (int32[2] y) { y = Sub(a, b) }
"""
RIGHT = {"input_0": [5, 7], "input_1": [1, 2], "output_0": [4, 5]}
FOLDERS = {
    "right": [RIGHT, RIGHT | {"output_0": [4, 6]}],
    "short": [{"input_0": [5, 7], "output_0": [4, 5]}],
    "damaged": [RIGHT],
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("data_sets")
    for name, sets in FOLDERS.items():
        for index, tensors in enumerate(sets):
            folder = root / name / f"test_data_set_{index}"
            folder.mkdir(parents=True)
            for stem, values in tensors.items():
                tensor = numpy_helper.from_array(np.array(values, np.int32))
                onnx.save_tensor(tensor, folder / f"{stem}.pb")
        onnx.save(parser.parse_model(DIFFERENCE), root / name / "model.onnx")
    (root / "damaged/test_data_set_0/output_0.pb").write_bytes(b"not a tensor")
    return crossproof(root, "test", ".", "--target", "thumbv6m")


def test_each_set_is_a_case_checked_against_its_stored_outputs(run):
    assert {each["id"]: each["status"] for each in run.select(name="right")} == {
        "thumbv6m/open/onnx/right/test_data_set_0": "pass",
        "thumbv6m/open/onnx/right/test_data_set_1": "mismatch",
    }


@pytest.mark.parametrize(
    ("name", "words"), [("short", "has 1 input files"), ("damaged", "is not an ONNX tensor")]
)
def test_a_bad_set_is_bad_input(run, name, words):
    assert (run.status, words in run.one(name=name)["message"]) == (2, True)
