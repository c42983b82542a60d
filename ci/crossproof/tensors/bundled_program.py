"""ExecuTorch's bundled program, a .bpte file: a .pte file with test cases for its methods."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crossproof.base import git_lfs
from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.tensors.flatbuffer import Corrupt, FlatTable
from crossproof.tensors.spec import Array, numpy_dtype

SCALAR_TYPES = {
    0: "uint8",
    1: "int8",
    2: "int16",
    3: "int32",
    4: "int64",
    5: "float16",
    6: "float32",
    7: "float64",
    11: "bool",
    15: "bfloat16",
    27: "uint16",
    28: "uint32",
    29: "uint64",
}
"""ExecuTorch's numbers for the types that can be compared."""

_MARKER = b"BP08"
_SUITES, _PROGRAM = 1, 2
_TENSOR = 1
_AGAIN = "Write it again with serialize_from_bundled_program_to_flatbuffer."


@dataclass(frozen=True)
class BundledProgram:
    program: bytes
    cases: list[dict[str, list[Array]]]
    """Those of the first method, which is the one that runs: tensors by `input` and `output`."""
    tested_methods: list[str]


def is_bundled(path: Path) -> bool:
    return path.suffix.lower() == ".bpte"


def read_bundled(path: Path) -> BundledProgram:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {shown(path)}: {error.strerror}.") from error
    git_lfs.refuse_pointer(data, path.name)
    if data[4:8] != _MARKER:
        raise UsageError(
            f"{shown(path)} is not a bundled program: it has no {_MARKER.decode()} marker.",
            "Name it .pte, since that is what it is." if data[4:6] == b"ET" else _AGAIN,
        )
    try:
        root = FlatTable.root(data)
        program = root.blob(_PROGRAM)
        first = [method.text(0) for method in FlatTable.root(program).children(1)[:1]]
        tested = [each.text(0) for each in root.children(_SUITES) if each.children(1)]
        suites = (each for each in root.children(_SUITES) if each.text(0) in first)
        cases = [
            {"input": list(_tensors(path, case, 0)), "output": list(_tensors(path, case, 1))}
            for suite in suites
            for case in suite.children(1)
        ]
    except Corrupt as error:
        raise UsageError(f"{shown(path)} is truncated or corrupt: {error}.", _AGAIN) from error
    return BundledProgram(program, cases, tested)


def _tensors(path: Path, case: FlatTable, field: int) -> Iterator[Array]:
    for value in case.children(field):
        tensor = value.child(1)
        name = SCALAR_TYPES.get(tensor.integer(0, "B")) if tensor else None
        if not (tensor and name and value.integer(0, "B") == _TENSOR):
            raise UsageError(
                f"{shown(path)} has a test case with a value that is not a tensor of numbers.",
                "Export the model with tensors alone for its inputs and outputs.",
            )
        dtype, shape, data = numpy_dtype(name), tensor.integers(1, "i"), tensor.blob(2)
        order = tensor.integers(3, "B") or tuple(range(len(shape)))
        fits = min(shape, default=0) >= 0 and math.prod(shape) * dtype.itemsize == len(data)
        if not fits or sorted(order) != list(range(len(shape))) or len(shape) > 32:
            raise Corrupt("a tensor's shape does not fit its data")
        stored = np.frombuffer(data, dtype).reshape([shape[axis] for axis in order])
        yield stored.transpose(np.argsort(order))
