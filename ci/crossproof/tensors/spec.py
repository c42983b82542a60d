"""Element types and tensor signatures, shared by every stage."""

import math
from typing import Annotated, Any, cast

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, model_validator

from crossproof.base.errors import choices_remedy
from crossproof.base.schema import Many, Schema

Array = np.ndarray[Any, np.dtype[Any]]

MAX_RANK = 8
MAX_CALLS = 100_000
MAX_ALIGNMENT = 4096
MAX_TENSOR_BYTES = 1 << 30

# The same numbers as in crossproof_engine.h.
DTYPE_CODES = {
    "float32": 1,
    "uint8": 2,
    "int8": 3,
    "uint16": 4,
    "int16": 5,
    "int32": 6,
    "int64": 7,
    "bool": 9,
    "float16": 10,
    "float64": 11,
    "uint32": 12,
    "uint64": 13,
    "bfloat16": 16,
}
_QUANTISED_DTYPES = ("int8", "uint8", "int16", "uint16")
C_NAMES = {"float": "float32", "double": "float64", "half": "float16"}


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        # This teaches numpy the name, and takes longer to import than all the rest.
        import ml_dtypes  # noqa: F401
    return np.dtype(name)


def float_info(dtype: np.dtype[Any]) -> "np.finfo[Any]":
    if dtype.name != "bfloat16":
        return np.finfo(dtype)
    import ml_dtypes

    return cast("np.finfo[Any]", ml_dtypes.finfo(dtype))


def widened(array: Array) -> Array:
    with np.errstate(invalid="ignore"):  # A signalling NaN raises it.
        return array.astype(np.float64)


def is_float(dtype: str) -> bool:
    return "float" in dtype


def describe(dtype: str, shape: tuple[int, ...]) -> str:
    return f"{dtype}[{', '.join(map(str, shape))}]"


def _canonical_dtype(given: str) -> str:
    name = given.lower().removesuffix("_t")
    name = C_NAMES.get(name, name)
    if name not in DTYPE_CODES:
        raise ValueError(f"unknown dtype '{given}'. {choices_remedy(given, DTYPE_CODES)}")
    return name


def _power_of_two(alignment: int) -> int:
    if not 0 < alignment <= MAX_ALIGNMENT or alignment & (alignment - 1):
        raise ValueError(f"it must be a power of two from 1 to {MAX_ALIGNMENT}, in bytes")
    return alignment


class TensorSpec(Schema):
    dtype: Annotated[str, AfterValidator(_canonical_dtype)]
    """The element type. C's names, such as `float` and `int8_t`, work too."""
    shape: Annotated[Many[NonNegativeInt], Field(max_length=MAX_RANK)]
    """The dimensions, which may be 0. `[]` is a scalar."""
    name: str = ""
    """For messages, tensor files and other keys."""
    alignment: Annotated[int, AfterValidator(_power_of_two)] | None = None
    """The buffer's exact alignment, a power of two up to 4,096. By default at least 16."""

    @property
    def size(self) -> int:
        """In bytes."""
        return math.prod(self.shape) * numpy_dtype(self.dtype).itemsize

    @model_validator(mode="after")
    def _within_limit(self) -> "TensorSpec":
        if self.size > MAX_TENSOR_BYTES:
            raise ValueError(f"{describe(self.dtype, self.shape)} is over the limit of 1 GiB")
        return self


class InputSpec(TensorSpec):
    range: tuple[float, float] | None = None
    """The lowest and highest valid value, which bound `random` and `edges`."""
    zero_point: int = 0
    """The integer that stands for silence, and that state starts at."""


class OutputSpec(TensorSpec):
    step: PositiveFloat | None = None
    """One quantisation step. By default 1 for 8- and 16-bit integers."""


class Signature(Schema):
    inputs: Many[InputSpec] = ()
    outputs: Annotated[Many[OutputSpec], Field(min_length=1)]


NO_TENSORS = Signature.model_construct(outputs=())
"""Of a test executable. No config can declare it."""


def zeros(spec: TensorSpec) -> Array:
    return np.zeros(spec.shape, numpy_dtype(spec.dtype))


def with_default_steps(declared: Signature) -> Signature:
    """An output of small integers is taken to be quantised, with a step of 1."""
    outputs = (
        each.model_copy(update={"step": 1.0})
        if each.step is None and each.dtype in _QUANTISED_DTYPES
        else each
        for each in declared.outputs
    )
    return Signature(inputs=declared.inputs, outputs=tuple(outputs))
