"""Has the library write its C with our weights, layer numbers and traces in it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from emx_onnx_cgen.codegen.c_emitter import CEmitter

from crossproof.frontends.onnx.emx.corrections import corrected_templates
from crossproof.frontends.onnx.graphs import DTYPE_NAMES
from crossproof.frontends.onnx.halves import ROUND_TO
from crossproof.frontends.onnx.structure import layer_of
from crossproof.tensors.spec import DTYPE_CODES, MAX_RANK, MAX_TENSOR_BYTES, TensorSpec

TRACE_NEXT = "crossproof_trace_next"

# Up to here a constant stays readable, and the C compiler can fold it.
_LITERAL_ELEMENTS = 64
_BYTES_A_LINE = 64
_ESCAPES = [f"\\{byte:o}" for byte in range(256)]


@dataclass(frozen=True)
class _LazyTemplate:
    load: Callable[[], Any]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.load(), name)


class Emitter(CEmitter):  # type: ignore[misc]
    """The library's emitter, with its private methods overridden where it has no option."""

    def __init__(self) -> None:
        # Zero keeps temporaries on the stack and weights in the source. The heap code returns
        # silently when malloc fails, and the weight loader needs a file system.
        super().__init__(None, large_temp_threshold_bytes=0, large_weight_threshold=0)
        self._env.loader = corrected_templates(self._env)
        # It would compile all of its 170 templates for a model that uses five.
        load = self._env.get_template
        self._env.get_template = lambda *args: _LazyTemplate(partial(load, *args))

    def begin(self, numbers: Mapping[str, int], check: Callable[[Any, bool], None]) -> None:
        """For each model. `check` gets it as lowered, and whether a dimension is dynamic."""
        self._numbers, self._check = numbers, check
        self.weights: list[str] = []
        self.traced: list[tuple[int, TensorSpec]] = []

    def emit_model(self, model: Any, **options: Any) -> str:
        self._check(model, bool(options["variable_dim_inputs"] or options["variable_dim_outputs"]))
        return str(super().emit_model(model))

    # The original copies the model's own text into the comment, where a `*/` would become code.
    @staticmethod
    def _emit_header_comment(header: Any) -> str:
        return "/* The operators and the entry point are from emx-onnx-cgen. */"

    def _emit_constant_declarations(self, constants: Any) -> str:
        return ""

    def _emit_constant_definitions(self, constants: Any, *, storage_prefix: str = "") -> str:
        small = []
        for constant in constants:
            if len(constant.data) > _LITERAL_ELEMENTS and _is_plain(constant.dtype):
                self.weights.append(self._as_bytes(constant))
            else:
                small.append(constant)
        return str(super()._emit_constant_definitions(tuple(small), storage_prefix="static const"))

    def _as_bytes(self, constant: Any) -> str:
        """One string is exact too, and compiles many times faster than a number an element."""
        data = np.array(constant.data, constant.dtype.np_dtype.newbyteorder("<")).tobytes()
        lines = (
            '    "' + "".join(map(_ESCAPES.__getitem__, data[at : at + _BYTES_A_LINE])) + '"\n'
            for at in range(0, len(data), _BYTES_A_LINE)
        )
        name, c_type = constant.name, constant.dtype.c_type.replace("bool", "_Bool")
        return (
            f"static const union {{\n    char bytes[{len(data) + 1}];\n"
            f"    {c_type} values{self._array_suffix(constant.shape)};\n"
            f"}} {name}_stored = {{\n{''.join(lines)}}};\n"
            f"#define {name} {name}_stored.values\n"
        )

    def _emit_model_wrapper(self, model: Any, resolved_ops: Any, *args: Any, **named: Any) -> str:
        """Surround the call of each operator with our own statements."""
        operators = {
            self.op_function_name(model, position): pair
            for position, pair in enumerate(zip(resolved_ops, model.node_infos, strict=True))
        }
        wrapper = super()._emit_model_wrapper(model, resolved_ops, *args, **named)
        body = []
        for line in wrapper.rstrip().removesuffix("}").splitlines():
            if called := operators.pop(line.strip().partition("(")[0], None):
                op, node = called
                body += [_entering(layer_of(node.name or "")), line, *self._after(op, node)]
            else:
                body.append(line)
        if operators:
            raise ValueError(f"this version's entry point does not call {min(operators)}")
        return "static " + "\n".join([*body, _entering(None), "}"])

    def _after(self, op: Any, node: Any) -> list[str]:
        """Statements for when an operator's results, `op.output_names` in C, are complete."""
        statements = []
        if ROUND_TO in node.attrs:
            result, dtype = op.output_names[0], DTYPE_NAMES[node.attrs[ROUND_TO]]
            count = math.prod(self.ctx_shape(result))
            statements.append(f"    crossproof_round_to_{dtype}((float *){result}, {count});")
        for result in filter(None, op.output_names):
            number = self._numbers.get(self._ctx_name(result))
            if number is not None and (spec := self._traceable(result)):
                self.traced.append((number, spec))
                statements.append(f"    {TRACE_NEXT}({result});")
        return statements

    def _traceable(self, result: str) -> TensorSpec | None:
        dtype, shape = self.ctx_dtype(result), tuple(self.ctx_shape(result))
        if not _is_plain(dtype) or self.dim_names_for(result) or len(shape) > MAX_RANK:
            return None
        size = math.prod(shape) * dtype.np_dtype.itemsize
        fits = min(shape, default=1) > 0 and size <= MAX_TENSOR_BYTES
        return TensorSpec(dtype=dtype.np_dtype.name, shape=shape) if fits else None


# This too copies the model's text. It is called on the class, so a subclass cannot replace it.
CEmitter._emit_node_comment = staticmethod(lambda node, _: f"/* {node.op_type} */")


def _entering(layer: int | None) -> str:
    return f"    crossproof_layer = {'CROSSPROOF_NO_LAYER' if layer is None else layer};"


def _is_plain(dtype: Any) -> bool:
    return not dtype.is_typedef_float and dtype.np_dtype.name in DTYPE_CODES
