"""A model that is nearly all weights."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_ROWS, _OPSET, _IR_VERSION = 1024, 17, 10


def write_dense_model(path: Path, size: int) -> None:
    """One float layer, with about `size` bytes of weights."""
    columns = size // (4 * _ROWS)
    weights = np.random.default_rng(0).standard_normal((columns, _ROWS), np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["x", "weights"], ["y"], transB=1)],
        "dense",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, _ROWS])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, columns])],
        [numpy_helper.from_array(weights, "weights")],
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), path)
