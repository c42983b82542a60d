"""The committed example models do what examples/README.md says."""

import numpy as np
import onnx
import pytest

from tests.frontends.onnx.making import referenced
from tests.support import REPOSITORY

EXAMPLES = REPOSITORY / "examples"


@pytest.mark.parametrize("name", ["digits_mlp", "digits_cnn_int8"])
def test_classifier_reads_the_recorded_digits(tmp_path, name):
    model = onnx.load(EXAMPLES / "models" / f"{name}.onnx")
    images = np.load(EXAMPLES / "recordings" / "digits.npy")
    scores = referenced(tmp_path, model, [images])[1]["out0"][0]
    assert scores.argmax(axis=1).tolist() == list(range(10))
