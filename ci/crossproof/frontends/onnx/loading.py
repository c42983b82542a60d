"""Reads a model and its weight files, and says what is wrong with a damaged one."""

import math
from pathlib import Path

import onnx
from onnx import TensorProto, helper, numpy_helper

from crossproof.base import git_lfs
from crossproof.base.errors import UsageError
from crossproof.frontends.onnx.class_labels import number_classes
from crossproof.frontends.onnx.graphs import (
    DTYPE_NAMES,
    all_tensors,
    describe_node,
    names_defined,
    names_read,
)

EXPORT_AGAIN = "Export the model again, or restore it from a good copy."


def load(path: Path) -> tuple[onnx.ModelProto, tuple[Path, ...]]:
    """The model with all its weights in memory, and the other files that they came from."""
    model = _parse(path)
    weight_files = set()
    for tensor in all_tensors(model):
        if tensor.data_location == TensorProto.EXTERNAL:
            weight_files.add(_read_external(tensor, path.parent))
        _check_tensor(tensor)
    _check_wiring(model.graph)
    number_classes(model.graph)
    return model, tuple(sorted(weight_files))


def _parse(path: Path) -> onnx.ModelProto:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot be read: {error.strerror}.", "Check the path.") from error
    if not data:
        raise UsageError("the file is empty.", EXPORT_AGAIN)
    git_lfs.refuse_pointer(data, "this")
    damaged = UsageError("this is not an ONNX model, or it is corrupt or truncated.", EXPORT_AGAIN)
    try:
        model = onnx.load_model_from_string(data)
    except Exception as error:  # Which one depends on the protobuf back end.
        raise damaged from error
    # Protocol buffers have no end marker. The opsets follow the graph, so a cut loses them.
    if not (model.HasField("graph") and model.opset_import):
        raise damaged
    if not model.graph.output:
        raise UsageError("the model has no outputs, so there is nothing to check.", EXPORT_AGAIN)
    return model


def _read_external(tensor: TensorProto, folder: Path) -> Path:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = Path(entries.get("location", ""))
    if location.is_absolute() or ".." in location.parts:
        raise UsageError(
            f"its weight file '{location}' is outside the model's folder, which ONNX forbids.",
            "Save the model again with its weights beside it.",
        )
    numbers = [entries.get(key, "0") for key in ("offset", "length")]
    if not all(number.isdecimal() for number in numbers):
        raise UsageError(f"weight '{tensor.name}' has a bad offset or length.", EXPORT_AGAIN)
    offset, length = map(int, numbers)
    length = length or _plain_size(tensor)
    file = folder / location
    try:
        size = file.stat().st_size
        with file.open("rb") as stream:
            git_lfs.refuse_pointer(stream.peek(), f"its weight file '{location}'")
            if offset + length > size:
                raise UsageError(
                    f"its weight file '{location}' is too short: it has {size:,} bytes, and "
                    f"'{tensor.name}' ends at byte {offset + length:,}.",
                    "Copy the weight file again, from the same export as the model.",
                )
            stream.seek(offset)
            tensor.raw_data = stream.read(length or -1) if math.prod(tensor.dims) else b""
    except OSError as error:
        raise UsageError(
            f"its weight file '{location}' cannot be read: {error.strerror}.",
            "Put the weight file beside the model, under that name.",
        ) from error
    tensor.ClearField("data_location")
    tensor.ClearField("external_data")
    return file


def _plain_size(tensor: TensorProto) -> int:
    if tensor.data_type not in DTYPE_NAMES:
        return 0
    return math.prod(tensor.dims) * helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize


def _check_tensor(tensor: TensorProto) -> None:
    try:
        numpy_helper.to_array(tensor)
    except (ValueError, TypeError, KeyError) as error:
        raise UsageError(
            f"weight '{tensor.name}' is corrupt: its data does not fit its type and shape.",
            EXPORT_AGAIN,
        ) from error


def _check_wiring(graph: onnx.GraphProto) -> None:
    defined = names_defined(graph)
    for index, node in enumerate(graph.node):
        if missing := names_read(node) - defined:
            raise UsageError(
                f"{describe_node(node, index)} ({node.op_type}) reads '{min(missing)}', "
                "which nothing computes.",
                EXPORT_AGAIN,
            )
    if missing := {value.name for value in graph.output} - defined:
        raise UsageError(f"nothing computes its output '{min(missing)}'.", EXPORT_AGAIN)
