"""Writes .tflite files with the official schema, and no TensorFlow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np

from crossproof.base import locations
from crossproof.base.progress import Progress
from crossproof.config.catalog import Catalog
from crossproof.execute.local import LocalExecutor
from crossproof.frontends.tflite.schema import load_schema
from crossproof.store.store import Store

Shape = Sequence[int]


def official_schema() -> Any:
    store = Store(locations.home(), LocalExecutor(), Progress())
    installed = store.ensure("tflite-schema", Catalog().recipes["tflite-schema"])
    return load_schema(Path(installed.paths["module"]))


@dataclass(frozen=True)
class Value:
    index: int
    dtype: str
    shape: tuple[int, ...]
    scales: tuple[float, ...]
    zero_point: int


class Builder:
    """One model. Its activations have the type `dtype`, and whatever is not given is seeded."""

    def __init__(self, dtype: str = "int8", seed: int = 0) -> None:
        self.dtype = dtype
        self.rng = np.random.default_rng(seed)
        self.schema = official_schema()
        self.model = self.schema.ModelT()
        self.model.version, self.model.operatorCodes, self.model.subgraphs = 3, [], []
        self.model.buffers = [self.schema.BufferT()]
        self.add_subgraph()

    def add_subgraph(self) -> None:
        """All that follows goes into it."""
        self.graph = self.schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.model.subgraphs.append(self.graph)

    def tensor(
        self,
        shape: Shape,
        dtype: str,
        scales: Sequence[float] = (),
        zero_point: int = 0,
        *,
        data: Any = None,
        name: str = "",
        is_variable: bool = False,
    ) -> Value:
        index, made = len(self.graph.tensors), self.schema.TensorT()
        made.shape, made.name, made.isVariable = list(shape), name or f"t{index}", is_variable
        made.type = getattr(self.schema.TensorType, dtype.upper())
        if len(scales):
            made.quantization = self.schema.QuantizationParametersT()
            made.quantization.scale = list(scales)
            made.quantization.zeroPoint = [zero_point] * len(scales)
        if data is not None:
            made.buffer = len(self.model.buffers)
            self.model.buffers.append(self.schema.BufferT())
            self.model.buffers[-1].data = np.frombuffer(np.asarray(data, dtype).tobytes(), np.uint8)
        self.graph.tensors.append(made)
        return Value(index, dtype, tuple(shape), tuple(scales), zero_point)

    def activation(self, shape: Shape, reach: float = 1, dtype: str = "", **keys: Any) -> Value:
        """One that holds values up to about `reach`."""
        if (dtype := dtype or self.dtype) == "float32":
            return self.tensor(shape, dtype, **keys)
        info = np.iinfo(dtype)
        scale = 2 * reach * self.rng.uniform(0.8, 1.25) / (info.max - info.min)
        middle = (info.min + info.max + 1) // 2
        zero_point = middle + int(self.rng.integers(-30, 30)) if info.bits == 8 else 0
        return self.tensor(shape, dtype, [scale], zero_point, **keys)

    def like(self, other: Value, shape: Shape | None = None, **keys: Any) -> Value:
        shape = other.shape if shape is None else shape
        return self.tensor(shape, other.dtype, other.scales, other.zero_point, **keys)

    def integers(self, values: Any) -> Value:
        return self.tensor(np.shape(values), "int32", data=values)

    def weights(self, shape: Shape, axis: int | None = None, dtype: str = "int8") -> Value:
        """They keep a sum about as large as its terms. `axis` has a scale for each channel."""
        terms = math.prod(shape) // shape[axis or 0]
        return self.quantised(self.rng.normal(0, 1 / math.sqrt(terms), shape), axis, dtype)

    def quantised(self, real: Any, axis: int | None = None, dtype: str = "int8") -> Value:
        if self.dtype == "float32":
            return self.tensor(real.shape, "float32", data=real)
        others = tuple(each for each in range(real.ndim) if each != axis)
        scales = abs(real).max(others, keepdims=True) / (127 if dtype == "int8" else 2047)
        made = self.tensor(real.shape, dtype, scales.ravel(), data=np.round(real / scales))
        self.graph.tensors[-1].quantization.quantizedDimension = axis or 0
        return made

    def bias(self, given: Value, weights: Value, real: Any, dtype: str = "") -> Value:
        """`real` is its values, or how many there are."""
        real = self.rng.normal(0, 0.2, real) if isinstance(real, int) else real
        if self.dtype == "float32":
            return self.tensor(real.shape, "float32", data=real)
        scales = np.multiply(given.scales[0], weights.scales)
        dtype = dtype or ("int64" if self.dtype == "int16" else "int32")
        return self.tensor(real.shape, dtype, scales, data=np.round(real / scales))

    def input(self, value: Value | Shape, reach: float = 1) -> Value:
        value = value if isinstance(value, Value) else self.activation(value, reach)
        self.graph.inputs.append(value.index)
        return value

    def output(self, *values: Value) -> None:
        self.graph.outputs += [each.index for each in values]

    def operator(
        self,
        name: str,
        inputs: Sequence[Value | None],
        outputs: Sequence[Value],
        options: str = "",
        **fields: Any,
    ) -> None:
        """A name in lower case is a custom operator's. `options` is its table's, less "Options"."""
        code, made = self.schema.OperatorCodeT(), self.schema.OperatorT()
        code.builtinCode = getattr(
            self.schema.BuiltinOperator, name if name.isupper() else "CUSTOM"
        )
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        code.customCode = None if name.isupper() else name
        if vars(code) not in (known := list(map(vars, self.model.operatorCodes))):
            self.model.operatorCodes.append(code)
        made.opcodeIndex = [*known, vars(code)].index(vars(code))
        made.inputs = [each.index if each else -1 for each in inputs]
        made.outputs = [each.index for each in outputs]
        if options:
            made.builtinOptionsType = getattr(self.schema.BuiltinOptions, f"{options}Options")
            made.builtinOptions = getattr(self.schema, f"{options}OptionsT")()
            for field, value in fields.items():
                getattr(made.builtinOptions, field)  # Which catches a misspelt one.
                setattr(made.builtinOptions, field, value)
        self.graph.operators.append(made)

    def layer(
        self,
        name: str,
        inputs: Sequence[Value | None],
        made: Value,
        options: str = "",
        **fields: Any,
    ) -> Value:
        self.operator(name, inputs, [made], options, **fields)
        return made

    def save(self, path: Path) -> Path:
        packer = flatbuffers.Builder()
        packer.Finish(self.model.Pack(packer), b"TFL3")
        path.write_bytes(packer.Output())
        return path
