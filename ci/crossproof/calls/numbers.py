"""C's numbers: which of Python's values and NumPy's dtypes each type takes."""

import numbers
import operator
from typing import Any

import numpy as np

from crossproof.base.errors import choices_remedy
from crossproof.calls.errors import Refusal
from crossproof.formats.interface import CType
from crossproof.tensors.spec import numpy_dtype

_DTYPE_KINDS = {"bool": "b", "int": "i", "uint": "u", "float": "f", "complex": "c"}


class Enumerator(int):
    """An integer that shows its name."""

    name: str

    def __repr__(self) -> str:
        return f"<{self.name}: {int(self)}>"

    __str__ = int.__repr__


def dtype_of(ctype: CType) -> np.dtype[Any]:
    if ctype.base_name == "__bf16":
        return numpy_dtype("bfloat16")
    return np.dtype(f"{_DTYPE_KINDS[ctype.kind]}{ctype.size}")


def takes_dtype(ctype: CType, dtype: np.dtype[Any]) -> bool:
    """The sign of a plain `char`, and of an enum, is the target's choice and not the source's."""
    if ctype.base_name == "char" or ctype.enumerators:
        return dtype.kind in "iu" and dtype.itemsize == ctype.size and dtype.isnative
    return dtype == dtype_of(ctype)


def described(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {'structs' if value.dtype.names else value.dtype}"
    if value is None or isinstance(value, numbers.Number | str | np.generic):
        return repr(value.item() if isinstance(value, np.generic) else value)[:60]
    return f"a {type(value).__name__}"


def integer(value: Any, ctype: CType, name: str, width: int = 0) -> int:
    """`width` is a bit-field's."""
    if isinstance(value, str) and ctype.enumerators:
        if value not in ctype.enumerators:
            problem = f"`{name}` is {value!r}, which {ctype.declaring()} does not have."
            raise Refusal(f"{problem} {choices_remedy(value, ctype.enumerators)}", ValueError)
        return ctype.enumerators[value]
    try:
        number = int(value) if isinstance(value, np.bool_) else operator.index(value)
    except TypeError:
        problem = f"`{name}` is {described(value)}, and {ctype.declaring()} needs an integer."
        raise Refusal(problem) from None
    bits = 1 if ctype.kind == "bool" else width or 8 * ctype.size
    low = -(1 << bits - 1) if ctype.kind == "int" else 0
    if not low <= number < low + (1 << bits):
        span = f"{ctype.declaring()}{f' : {width}' if width else ''} holds {low:,} to "
        raise Refusal(
            f"`{name}` is {number:,}, and {span}{low + (1 << bits) - 1:,}.", OverflowError
        )
    return number


def packed(value: Any, ctype: CType, name: str) -> bytes:
    if ctype.kind in ("bool", "int", "uint"):
        number = integer(value, ctype, name)
        return number.to_bytes(ctype.size, "little", signed=ctype.kind == "int")
    value = value[()] if isinstance(value, np.ndarray) and not value.shape else value
    wanted = numbers.Complex if ctype.kind == "complex" else numbers.Real
    if not (isinstance(value, wanted) or getattr(value, "dtype", None) == dtype_of(ctype)) or (
        isinstance(value, np.ndarray)
    ):
        raise Refusal(f"`{name}` is {described(value)}, and {ctype.declaring()} needs a number.")
    try:
        with np.errstate(over="raise", under="ignore", invalid="ignore"):
            return np.array(value).astype(dtype_of(ctype)).tobytes()
    except (FloatingPointError, OverflowError):
        problem = f"`{name}` is {described(value)}, which is too large for {ctype.declaring()}."
        raise Refusal(problem, OverflowError) from None


def unpacked(data: bytes, ctype: CType) -> Any:
    if ctype.kind in ("float", "complex"):
        return np.frombuffer(data, dtype_of(ctype))[0].item()
    return as_declared(int.from_bytes(data, "little", signed=ctype.kind == "int"), ctype)


def as_declared(number: int, ctype: CType) -> int:
    if ctype.kind == "bool":
        return bool(number)
    for name, value in ctype.enumerators.items():
        if value == number:
            named = Enumerator(number)
            named.name = name
            return named
    return number
