"""Drives emx-onnx-cgen.

Only this file and `corrections.py` reach past the generator's public interface, which is why the
package is pinned to one minor version.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import onnx

from crossproof.frontends.deferred_import import deferring
from crossproof.frontends.onnx.graphs import DTYPE_NAMES, static_shape
from crossproof.frontends.onnx.halves import ROUND_TO
from crossproof.frontends.onnx.structure import layer_of
from crossproof.tensors.spec import DTYPE_CODES, MAX_RANK, MAX_TENSOR_BYTES, TensorSpec

with deferring("sympy"):  # A quarter of the start-up, and only for shapes that are still dynamic.
    from emx_onnx_cgen.codegen.c_emitter import CEmitter
    from emx_onnx_cgen.compiler import Compiler, CompilerOptions
    from emx_onnx_cgen.ir.ops import UnaryOp
    from emx_onnx_cgen.lowering import load_lowering_registry
    from emx_onnx_cgen.lowering.registry import get_lowering_registry, register_lowering
    from emx_onnx_cgen.ops import UNARY_SYMBOLS_DOUBLE, UNARY_SYMBOLS_FLOAT, ScalarFunction

    from crossproof.frontends.onnx.corrections import correct_lowerings, corrected_templates

ENTRY_POINT = "crossproof_model"
TRACE_NEXT = "crossproof_trace_next"

# The generator rewrites these before it looks for a lowering.
_EXPANDED = frozenset({"Constant", "FlexAttention", "Scan", "SequenceMap"})
_NEED_LIBRARIES = frozenset({"ImageDecoder"})
# Up to here a constant stays readable, and the C compiler can fold it.
_LITERAL_ELEMENTS = 64
_BYTES_A_LINE = 64
_ESCAPES = [f"\\{byte:o}" for byte in range(256)]
_NOT_PORTABLE = {
    "_BitInt": "integers of under 8 bits",
    "_Float16": "float16 inside an operator",
    "__bf16": "bfloat16 inside an operator",
    "<regex.h>": "regular expressions",
}


class GeneratorRefusal(Exception):
    def __init__(self, reason: str, layer: int | None = None) -> None:
        super().__init__(reason)
        self.layer = layer


@dataclass(frozen=True)
class Generated:
    code: str
    """Defines ENTRY_POINT, which takes a pointer for each input and then each output."""
    weights: str
    """Goes before the code."""
    traced: tuple[tuple[int, TensorSpec], ...]
    """The number and type of each tensor that the code hands to TRACE_NEXT, in order."""


def _lower_to_libm(graph: Any, node: Any) -> Any:
    """The generator has the C for these, and does not know them as operators."""
    function = ScalarFunction[node.op_type.upper()]
    UNARY_SYMBOLS_DOUBLE[function] = function.value
    UNARY_SYMBOLS_FLOAT[function] = f"{function.value}f"
    return UnaryOp(input0=node.inputs[0], output=node.outputs[0], function=function, params=())


for _operator in ("Expm1", "Log1p"):
    register_lowering(_operator)(_lower_to_libm)
correct_lowerings()


@cache
def operator_names() -> frozenset[str]:
    load_lowering_registry()
    return frozenset(get_lowering_registry()) - _NEED_LIBRARIES | _EXPANDED


def generate(model: onnx.ModelProto, numbers: Mapping[str, int]) -> Generated:
    """`numbers` has the tensors to trace, by name."""
    compiler, emitter = _warm()
    try:
        context = compiler._build_compile_context(model)
        _check_interface(model.graph, context)
        emitter.weights, emitter.traced, emitter.numbers = [], [], numbers
        code = emitter.emit_model(context.lowered)
    except GeneratorRefusal:
        raise
    except Exception as error:
        # A model that it was not written for can end in any exception at all.
        text = " ".join(str(error).split())
        # Its hints are about its own command line.
        reason = re.split(r" \((?:while \w+|during \w+ for) | Hint: ", text)[0]
        reason = re.sub(
            r"^Unsupported op \w+$", "it does not take these inputs or attributes", reason
        )
        if not type(error).__module__.startswith("emx_onnx_cgen"):
            reason = f"{type(error).__name__}: {reason}"
        node = re.search(r"\bname=(\S+)", text)
        raise GeneratorRefusal(reason, layer_of(node[1]) if node else None) from error
    for marker, feature in _NOT_PORTABLE.items():
        if marker in code and re.search(rf"(?<!\w){marker}", code):
            raise GeneratorRefusal(f"its C for {feature} does not build with the cross compilers")
    return Generated(code, "\n".join(emitter.weights), tuple(emitter.traced))


def _check_interface(graph: onnx.GraphProto, context: Any) -> None:
    """The engine passes bare pointers, so the C compiler would not notice a disagreement."""
    lowered = context.lowered
    if context.variable_dim_inputs or context.variable_dim_outputs:
        raise GeneratorRefusal("it leaves a dimension dynamic")
    for value, dtype, shape in zip(
        graph.output, lowered.output_dtypes, lowered.output_shapes, strict=True
    ):
        ours = DTYPE_NAMES[value.type.tensor_type.elem_type], static_shape(value) or ()
        theirs = dtype.np_dtype.name, tuple(shape)
        if ours[0] != theirs[0] or math.prod(ours[1]) != math.prod(theirs[1]):
            raise GeneratorRefusal(
                f"it makes output {value.name} {theirs[0]}{list(theirs[1])}, "
                f"where ONNX makes it {ours[0]}{list(ours[1])}"
            )


@cache
def _warm() -> tuple[Any, "_Emitter"]:
    return Compiler(CompilerOptions(model_name=ENTRY_POINT)), _Emitter()


@dataclass(frozen=True)
class _LazyTemplate:
    load: Callable[[], Any]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.load(), name)


class _Emitter(CEmitter):  # type: ignore[misc]
    weights: list[str]
    numbers: Mapping[str, int]
    traced: list[tuple[int, TensorSpec]]

    def __init__(self) -> None:
        # Zero keeps temporaries on the stack and weights in the source. The heap code returns
        # silently when malloc fails, and the weight loader needs a file system.
        super().__init__(None, large_temp_threshold_bytes=0, large_weight_threshold=0)
        self._env.loader = corrected_templates(self._env)
        # It would compile all of its 170 templates for a model that uses five.
        load = self._env.get_template
        self._env.get_template = lambda *args: _LazyTemplate(partial(load, *args))

    # The original copies the model's own text into the comment, where a `*/` would become code.
    @staticmethod
    def _emit_header_comment(header: Any) -> str:
        return "/* The operators and the entry point are from emx-onnx-cgen. */"

    def _emit_weight_loader(self, model: Any, large_constants: Any) -> str:
        return ""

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
        lines = super()._emit_model_wrapper(model, resolved_ops, *args, **named).splitlines()
        first_call = len(lines) - len(resolved_ops) - 1
        body = lines[:first_call]
        for position, (op, node) in enumerate(zip(resolved_ops, model.node_infos, strict=True)):
            call = lines[first_call + position]
            if not call.lstrip().startswith(f"{self._op_function_name(model, position)}("):
                raise GeneratorRefusal("this version lays out its entry point in an unknown way")
            layer = layer_of(node.name or "")
            body += [
                f"    crossproof_layer = {'CROSSPROOF_NO_LAYER' if layer is None else layer};",
                call,
                *self._after(op, node),
            ]
        return "static " + "\n".join([*body, "    crossproof_layer = CROSSPROOF_NO_LAYER;", "}"])

    def _after(self, op: Any, node: Any) -> list[str]:
        """Statements for when an operator's results, `op.output_names` in C, are complete."""
        statements = []
        if ROUND_TO in node.attrs:
            result, dtype = op.output_names[0], DTYPE_NAMES[node.attrs[ROUND_TO]]
            count = math.prod(self.ctx_shape(result))
            statements.append(f"    crossproof_round_to_{dtype}((float *){result}, {count});")
        for result in filter(None, op.output_names):
            number = self.numbers.get(self._ctx_name(result))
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


# So does this, with each attribute. It is called on the class, so a subclass cannot replace it.
CEmitter._emit_node_comment = staticmethod(lambda node, _: f"/* {node.op_type} */")


def _is_plain(dtype: Any) -> bool:
    return not dtype.is_typedef_float and dtype.np_dtype.name in DTYPE_CODES
