"""ONNX Runtime, set up to give the same answer every time."""

import ctypes
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime

from crossproof.frontends.onnx.graphs import DTYPE_NAMES
from crossproof.frontends.onnx.names import separate_node_names
from crossproof.frontends.onnx.recurrent import restate_for_runtime
from crossproof.tensors.spec import DTYPE_CODES, Array, numpy_dtype

NAME = f"ONNX Runtime {onnxruntime.__version__}"
_ONLY_FATAL_LOGS = 4
_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : "
    r"|\S+\.(?:cc|cpp|h):\d+ (?:[^()]*?\(.*?\)(?: const)?(?: \[with .*?\])? |\w+ )"
)


class RuntimeRefusal(Exception):
    """ONNX Runtime's complaint, on one line and without its source locations."""

    def __init__(self, error: Exception) -> None:
        text = " ".join(str(error).split())
        text = re.sub(
            r"Non-zero status code [a-z ]+ (\w+) node\. Name:'(.*?)' Status Message:",
            lambda found: f"{found[1]} node '{found[2]}':" if found[2] else f"{found[1]} node:",
            text,
        )
        super().__init__(_NOISE.sub("", text) or type(error).__name__)


class Session:
    # Its exceptions share no base class but Exception.

    def __init__(self, model: onnx.ModelProto) -> None:
        """Changes `model` where it is valid and would be refused or misread."""
        separate_node_names(model)
        restate_for_runtime(model)
        try:
            self._session = _open(model)
        except Exception as error:
            raise RuntimeRefusal(error) from error

    def run(self, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array | None]:
        """None stands for an output that is not a plain numeric tensor."""
        feeds = {name: _to_value(array) for name, array in inputs.items()}
        distinct = list(dict.fromkeys(outputs))
        try:
            values = self._session.run_with_ort_values(distinct, feeds)
        except Exception as error:
            raise RuntimeRefusal(error) from error
        arrays = dict(zip(distinct, map(_to_array, values), strict=True))
        return [arrays[name] for name in outputs]


def _open(model: onnx.ModelProto) -> Any:
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_ONLY_FATAL_LOGS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.use_deterministic_compute = True
    options.log_severity_level = _ONLY_FATAL_LOGS
    try:
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:
        # The onnx package stamps models with its newest file format, whatever they use of it.
        newest = re.search(r"max supported IR version: (\d+)", str(error))
        if not newest or model.ir_version <= int(newest[1]):
            raise
        older = onnx.ModelProto()
        older.CopyFrom(model)
        older.ir_version = int(newest[1])
        return _open(older)


def _to_value(array: Array) -> Any:
    if array.dtype.name == "bfloat16":  # ONNX Runtime does not know NumPy's name for it.
        return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(
            array.view(np.uint16).copy(), DTYPE_CODES["bfloat16"]
        )
    return onnxruntime.OrtValue.ortvalue_from_numpy(array.copy())


def _to_array(value: Any) -> Array | None:
    if not (value.has_value() and value.is_tensor() and value.element_type() in DTYPE_NAMES):
        return None
    size = value.tensor_size_in_bytes()
    data = ctypes.string_at(value.data_ptr(), size) if size else b""
    dtype = numpy_dtype(DTYPE_NAMES[value.element_type()])
    return np.frombuffer(data, dtype).reshape(value.shape())
