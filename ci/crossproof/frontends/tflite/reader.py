"""Reads a .tflite file. Whatever is wrong with it is a UsageError."""

import math
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from crossproof.base.errors import UsageError
from crossproof.frontends.serve import Unsupported
from crossproof.frontends.tflite.graph import Operator, Subgraph, Tensor, TfliteModel
from crossproof.frontends.tflite.schema import names_in
from crossproof.tensors.spec import DTYPE_CODES, Array, describe, numpy_dtype

Item = TypeVar("Item")

_VERSION = 3
_EXPORT_AGAIN = "Download or export it again."


def corrupt(why: str) -> UsageError:
    return UsageError(f"It is truncated or corrupt: {why}.", _EXPORT_AGAIN)


class _Strict(bytes):
    """flatbuffers reads a string with a slice, which would silently stop at the file's end."""

    def __getitem__(self, part: Any) -> Any:
        if isinstance(part, slice) and (part.stop or 0) > len(self):
            raise IndexError(part)
        return super().__getitem__(part)


def read_model(path: Path, schema: Any) -> TfliteModel:
    content = path.read_bytes()
    if content[4:8] != b"TFL3":
        raise UsageError("It is not a TFLite model, whose bytes 4 to 7 are TFL3.", _EXPORT_AGAIN)
    try:
        packed = schema.ModelT.InitFromPackedBuf(_Strict(content), 0)
    except (struct.error, IndexError, TypeError, ValueError, OverflowError) as error:
        raise corrupt("a part of it lies outside the file") from error
    if packed.version != _VERSION:
        raise corrupt(f"its schema's version is {packed.version}, and not {_VERSION}")
    if any(each.name == b"COMPRESSION_METADATA" for each in packed.metadata or ()):
        raise Unsupported("Its weights are compressed.", "Test the model from before compression.")
    if not packed.subgraphs:
        raise corrupt("it has no subgraph")
    reader = _Reader(schema, packed, content)
    tensors = [
        list(map(reader.tensor, range(len(each.tensors or ())), each.tensors or ()))
        for each in packed.subgraphs
    ]
    return TfliteModel(
        tuple(map(reader.subgraph, packed.subgraphs, tensors)), _aliases(packed, tensors[0])
    )


class _Reader:
    def __init__(self, schema: Any, packed: Any, content: bytes) -> None:
        self._schema = schema
        self._packed = packed
        self._content = content

    def tensor(self, number: int, packed: Any) -> Tensor:
        if (dtype := names_in(self._schema.TensorType).get(packed.type, "").lower()) == "":
            raise corrupt(f"tensor {number} has the unknown type {packed.type}")
        shape = _numbers(packed.shape)
        if min(shape, default=0) < 0:
            raise corrupt(f"tensor {number} is {describe(dtype, shape)}")
        if packed.sparsity:
            raise Unsupported(f"Tensor {number} is sparse.", "Export the model with dense weights.")
        scales: tuple[float, ...] = ()
        zero_points: tuple[int, ...] = ()
        if (stored := packed.quantization) and dtype.startswith(("int", "uint")):
            scales, zero_points = _numbers(stored.scale), _numbers(stored.zeroPoint)
        if not all(0 <= each < math.inf for each in scales):
            raise corrupt(f"tensor {number} has a scale that is negative or not finite")
        if dtype in DTYPE_CODES and not all(_holds(dtype, each) for each in zero_points):
            raise corrupt(f"tensor {number} has a zero point that is no {dtype}")
        data = None if packed.isVariable else self._data(number, packed.buffer, dtype, shape)
        name = _text(packed.name)
        return Tensor(number, name, dtype, shape, scales, zero_points, data, packed.isVariable)

    def _data(self, number: int, index: int, dtype: str, shape: tuple[int, ...]) -> Array | None:
        buffer = _item(self._packed.buffers, index, "buffer")
        data = b"" if buffer.data is None else buffer.data.tobytes()
        if buffer.offset > 1:
            raise Unsupported(
                "Its weights lie after the flatbuffer, where TFLite Micro does not look.",
                "Export it without `use_buffer_offset`.",
            )
        if not data or dtype not in DTYPE_CODES:
            return None
        if len(data) != math.prod(shape) * numpy_dtype(dtype).itemsize:
            raise corrupt(f"tensor {number} is {describe(dtype, shape)}, in {len(data):,} bytes")
        return np.frombuffer(data, numpy_dtype(dtype)).reshape(shape)

    def subgraph(self, packed: Any, tensors: list[Tensor]) -> Subgraph:
        subgraph = Subgraph(
            _listed(tensors, packed.inputs),
            _listed(tensors, packed.outputs),
            tuple(
                self._operator(i, each, tensors) for i, each in enumerate(packed.operators or ())
            ),
        )
        _check_order(subgraph)
        return subgraph

    def _operator(self, number: int, packed: Any, tensors: list[Tensor]) -> Operator:
        code = _item(self._packed.operatorCodes, packed.opcodeIndex, "operator code")
        builtin = max(code.builtinCode, code.deprecatedBuiltinCode)
        name = names_in(self._schema.BuiltinOperator).get(builtin, f"operator {builtin}")
        return Operator(
            number,
            _text(code.customCode) if name == "CUSTOM" else name,
            tuple(
                None if i == -1 else _item(tensors, i, "tensor") for i in _numbers(packed.inputs)
            ),
            _listed(tensors, packed.outputs),
            vars(packed.builtinOptions) if packed.builtinOptions else {},
            is_custom=name == "CUSTOM",
        )


def _check_order(subgraph: Subgraph) -> None:
    known: set[Tensor] = set()

    def write(tensors: Iterable[Tensor]) -> None:
        for each in tensors:
            if each in known or each.data is not None or each.is_variable:
                raise corrupt(f"tensor {each.number} is given a value twice")
            known.add(each)

    def read(tensors: Iterable[Tensor]) -> None:
        for each in tensors:
            is_stored = each.data is not None or not each.is_plain or not each.count
            if not (each in known or each.is_variable or is_stored):
                raise corrupt(f"tensor {each.number} is read before it has a value")

    write(subgraph.inputs)
    for operator in subgraph.operators:
        if not operator.is_custom:  # Which may take its scratch memory as an input.
            read(operator.given)
        write(operator.outputs)
    read(subgraph.outputs)


def _aliases(packed: Any, tensors: list[Tensor]) -> dict[Tensor, str]:
    signature = next((each for each in packed.signatureDefs or () if not each.subgraphIndex), None)
    named = [*(signature.outputs or ()), *(signature.inputs or ())] if signature else []
    # A tool that edits a model may leave its signature behind, and no runtime minds.
    return {tensors[e.tensorIndex]: _text(e.name) for e in named if e.tensorIndex < len(tensors)}


def _holds(dtype: str, value: int) -> bool:
    limits = np.iinfo("int32" if dtype.endswith("64") else dtype)
    return limits.min <= value <= limits.max


def _numbers(vector: Array | None) -> tuple[Any, ...]:
    return () if vector is None else tuple(vector.tolist())


def _text(stored: bytes | None) -> str:
    return (stored or b"").decode(errors="replace")


def _listed(tensors: list[Tensor], numbers: Array | None) -> tuple[Tensor, ...]:
    return tuple(_item(tensors, each, "tensor") for each in _numbers(numbers))


def _item(items: Sequence[Item] | None, index: int, noun: str) -> Item:
    if not items or not 0 <= index < len(items):
        raise corrupt(f"it refers to {noun} {index}, and has {len(items or ()):,}")
    return items[index]
