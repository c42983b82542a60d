"""Writes values as C initialisers, and arrays as constants in flash."""

from collections.abc import Iterable, Mapping

import numpy as np

from crossproof.frontends import c_values
from crossproof.frontends.tflite.lowering.operands import Structs
from crossproof.tensors.spec import Array

_C_TYPES = {"float32": "float", "float64": "double", "bool": "bool"}


class Constants:
    """Each array is stored once, however many layers use it."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, bytes, int], str] = {}
        self.definitions: list[str] = []

    def address(self, array: Array, alignment: int = 1) -> str:
        content, dtype = array.tobytes(), array.dtype.name
        key = (dtype, content, alignment)
        if key not in self._names:
            self._names[key] = name = f"tflite_data{len(self._names)}"
            c_type = _C_TYPES.get(dtype, "uint16_t" if "float" in dtype else f"{dtype}_t")
            # A string compiles many times faster than a list of numbers.
            self.definitions.append(
                f"static const union {{ unsigned char bytes[{len(content)}]; "
                f"{c_type} values[{array.size}]; }}\n"
                f"{name} __attribute__((aligned({max(alignment, array.itemsize)}))) = "
                f"{{\n{c_values.long_string(content)}}};"
            )
        return f"{self._names[key]}.values"

    def initialiser(self, value: object) -> str:
        if isinstance(value, Mapping):
            return braced(f".{name} = {self.initialiser(each)}" for name, each in value.items())
        if isinstance(value, list):
            return braced(map(self.initialiser, value))
        if isinstance(value, Structs):
            return pointer_to(f"const tflite_{value.type_name}", map(self.initialiser, value.rows))
        if isinstance(value, np.ndarray):
            return self.address(value)
        if isinstance(value, float):
            return f"{value.hex()}f"
        assert isinstance(value, int), value
        return "INT32_MIN" if value == -(2**31) else str(int(value))


def braced(items: Iterable[object]) -> str:
    return f"{{{', '.join(map(str, items))}}}"


def pointer_to(c_type: str, items: Iterable[object]) -> str:
    listed = list(items)
    return f"({c_type}[]){braced(listed)}" if listed else "NULL"
