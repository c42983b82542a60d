"""ONNX Runtime as the reference."""

import numpy as np
import onnx
import onnxruntime
import pytest
from ml_dtypes import bfloat16

from crossproof.config.project import Model
from crossproof.formats.jobs import ReferenceJob
from crossproof.frontends.onnx.graphs import Index
from crossproof.frontends.onnx.reference import reference
from crossproof.frontends.onnx.saturation import avoid_saturation
from crossproof.frontends.serve import Unsupported
from tests.frontends.onnx.making import parse, referenced
from tests.support import REPOSITORY


def test_bad_input_set_fails_alone_and_in_one_line(tmp_path):
    model = parse(
        "(int64 i) => (float y) { [lookup] y = Gather(table, i) }",
        table=np.float32([5, 6, 7]).ravel(),
    )
    answer, outputs = referenced(tmp_path, model, [np.array(9)], [np.array(2)])
    assert onnxruntime.__version__ in answer.name
    assert [(array.shape, array.item()) for array in outputs.pop("out1")] == [((), 7)]
    assert not outputs
    assert list(answer.errors) == ["out0"]
    assert "Gather node 'lookup': indices element out of data bounds" in answer.errors["out0"]
    assert "\n" not in answer.errors["out0"]


def test_bfloat16_goes_in_and_out(tmp_path):
    x = np.array([[1.5, -2], [1e30, 0.1]], bfloat16)
    model = "(bfloat16[2,2] x) => (bfloat16[2,2] y) { y = Transpose(x) }"
    (y,) = referenced(tmp_path, model, [x])[1]["out0"]
    assert (y.dtype, y.tobytes()) == (x.dtype, x.T.tobytes())


def test_newer_file_format_is_no_obstacle(tmp_path):
    model = parse("(float x) => (float y) { y = Neg(x) }")
    model.ir_version = onnx.IR_VERSION + 1
    assert referenced(tmp_path, model, [np.array(2, np.float32)])[1]["out0"] == [-2]


def test_missing_kernel_points_to_stored_outputs(tmp_path):
    with pytest.raises(Unsupported, match=r"cannot load the model.*Erf") as caught:
        referenced(tmp_path, "(bfloat16[2] x) => (bfloat16[2] y) { y = Erf(x) }")
    assert "outputs" in caught.value.remedy


@pytest.mark.parametrize(
    ("operator", "x", "w"),
    [
        ("MatMulInteger", np.full((1, 1, 1, 64), 255, np.uint8), np.full((64, 1), -128, np.int8)),
        (
            "ConvInteger",
            np.full((1, 64, 1, 1), -128, np.int8),
            np.full((1, 64, 1, 1), 255, np.uint8),
        ),
    ],
)
def test_mixed_sign_products_do_not_saturate(tmp_path, operator, x, w):
    shape = ",".join(map(str, x.shape))
    model = parse(f"({x.dtype}[{shape}] x) => (int32[1,1,1,1] y) {{ y = {operator}(x, w) }}", w=w)
    assert referenced(tmp_path, model, [x])[1]["out0"][0].item() == 64 * 255 * -128
    # A CPU with VNNI gets that right anyway, so look at what ONNX Runtime is given too.
    graph = onnx.shape_inference.infer_shapes(avoid_saturation(model)).graph
    assert {Index.of(graph).dtype(name) for name in graph.node[-1].input if name} == {"uint8"}


def test_it_lists_the_weight_files_that_its_cache_key_needs(tmp_path):
    model, path = onnx.load(REPOSITORY / "examples/models/digits_mlp.onnx"), tmp_path / "m.onnx"
    onnx.save(model, path, save_as_external_data=True, location="w.bin")
    job = ReferenceJob(path=str(path), settings=Model(path="m.onnx"), inputs=(), outputs=())
    assert reference(job, tmp_path).reads == (str(tmp_path / "w.bin"),)
