"""The work on one case that both baselines do: glue and inputs before, and the diff after."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from benchmarks.baselines.job import ENGINE, INPUTS, OUTPUTS, PREFILL, SOURCE

Array = np.ndarray[Any, np.dtype[Any]]

DATA_SET = "test_data_set_0"
# crossproof's defaults, as (rtol, atol). Every other type must be equal.
TOLERANCES = {
    "float64": (1e-9, 1e-12),
    "float32": (1e-4, 1e-5),
    "float16": (2e-3, 1e-4),
    "bfloat16": (1.6e-2, 1e-3),
}
# The record stream of docs/reference/runner.md.
_MAGIC, _TENSOR, _END = b"XPROOF1\n", 1, 5

_ENGINE = """\
#include "{source}"
#include "crossproof_engine.h"

int crossproof_engine_open(const crossproof_request *request, crossproof_signature *signature) {{
    static const crossproof_tensor_type types[] = {{{types}}};
    *signature = (crossproof_signature){{{inputs}, types, {outputs}, types + {inputs}}};
    return 0;
}}

int crossproof_engine_run(void *const *inputs, void *const *outputs) {{
    model({arguments});
    return 0;
}}
"""


def read_tensors(case: Path, role: str) -> list[Array]:
    count = len(list((case / DATA_SET).glob(f"{role}_*.pb")))
    files = (case / DATA_SET / f"{role}_{index}.pb" for index in range(count))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]


def stage(case: Path, folder: Path) -> list[Array]:
    """Write all that the build and the run need but the generated C. Returns the right outputs."""
    inputs, expected = read_tensors(case, "input"), read_tensors(case, "output")
    arguments = [f"inputs[{index}]" for index in range(len(inputs))]
    arguments += [f"outputs[{index}]" for index in range(len(expected))]
    engine = _ENGINE.format(
        source=SOURCE,
        types=", ".join(map(_c_type, [*inputs, *expected])),
        inputs=len(inputs),
        outputs=len(expected),
        arguments=", ".join(arguments),
    )
    (folder / ENGINE).write_text(engine)
    (folder / INPUTS).write_bytes(_encode(inputs))
    (folder / PREFILL).write_bytes(_encode([wrong_values(each) for each in expected]))
    return expected


def judge(folder: Path, expected: Sequence[Array]) -> str:
    """The status of a case whose emulator has exited cleanly."""
    actual = _decode(folder / OUTPUTS)
    if actual is None:
        return "error"
    same = len(actual) == len(expected) and all(map(_agrees, actual, expected))
    return "pass" if same else "mismatch"


def wrong_values(expected: Array) -> Array:
    if expected.dtype.name in TOLERANCES:
        return np.where(np.isnan(expected), 0, np.nan).astype(expected.dtype)
    if expected.dtype == np.bool_:
        return np.asarray(~expected)
    bits = expected.view(f"u{expected.itemsize}")
    return np.asarray(bits ^ (1 << (8 * bits.itemsize - 1))).view(expected.dtype)


def _agrees(actual: Array, expected: Array) -> bool:
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return False
    if tolerance := TOLERANCES.get(expected.dtype.name):
        return np.allclose(actual.astype(float), expected.astype(float), *tolerance, equal_nan=True)
    return actual.tobytes() == expected.tobytes()


def _code(tensor: Array) -> int:
    return onnx.helper.np_dtype_to_tensor_dtype(tensor.dtype)


def _c_type(tensor: Array) -> str:
    return f"{{{_code(tensor)}, {tensor.ndim}, {{{', '.join(map(str, tensor.shape)) or 0}}}}}"


def _encode(tensors: Sequence[Array]) -> bytes:
    parts = [_MAGIC]
    for index, tensor in enumerate(tensors):
        head = (index, _code(tensor), tensor.ndim, *tensor.shape)
        frame = (_TENSOR, 4 * len(head) + tensor.nbytes)
        parts += [struct.pack(f"<{2 + len(head)}I", *frame, *head), tensor.tobytes()]
    return b"".join([*parts, struct.pack("<3I", _END, 4, len(tensors))])


def _decode(file: Path) -> list[Array] | None:
    """None unless the stream is whole."""
    data = file.read_bytes() if file.exists() else b""
    tensors: list[Array] = []
    at = len(_MAGIC)
    while data.startswith(_MAGIC) and at + 8 <= len(data):
        kind, length = struct.unpack_from("<2I", data, at)
        payload, at = data[at + 8 : at + 8 + length], at + 8 + length
        if len(payload) < length:
            return None
        if kind == _END:
            return tensors
        if kind == _TENSOR:
            _, code, rank = struct.unpack_from("<3I", payload)
            elements = np.frombuffer(
                payload[12 + 4 * rank :], onnx.helper.tensor_dtype_to_np_dtype(code)
            )
            tensors.append(elements.reshape(struct.unpack_from(f"<{rank}I", payload, 12)))
    return None
