"""Turns an ONNX model into C, or says why the library cannot."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import onnx

from crossproof.frontends.deferred_import import deferring
from crossproof.frontends.onnx.graphs import DTYPE_NAMES, static_shape
from crossproof.frontends.onnx.stored_weights import StoredWeight
from crossproof.frontends.onnx.structure import OWN_KERNEL, layer_of
from crossproof.tensors.layers import ArenaPlan
from crossproof.tensors.spec import TensorSpec

with deferring("sympy"):  # A quarter of the start-up, and only for shapes that are still dynamic.
    import emx_onnx_cgen.compiler
    from emx_onnx_cgen.compiler import Compiler, CompilerOptions
    from emx_onnx_cgen.ir.ops import UnaryOp
    from emx_onnx_cgen.lowering import load_lowering_registry
    from emx_onnx_cgen.lowering.registry import get_lowering_registry, register_lowering
    from emx_onnx_cgen.ops import UNARY_SYMBOLS_DOUBLE, UNARY_SYMBOLS_FLOAT, ScalarFunction

    from crossproof.frontends.onnx.emx.corrections import correct_lowerings
    from crossproof.frontends.onnx.emx.emitter import ARENA, TRACE_NEXT, Emitter, lowered_constants
    from crossproof.frontends.onnx.emx.own_kernel import lower_own_kernel

ENTRY_POINT = "crossproof_model"

# The generator rewrites these before it looks for a lowering.
_EXPANDED = frozenset({"Constant", "FlexAttention", "Scan", "SequenceMap"})
_NEED_LIBRARIES = frozenset({"ImageDecoder"})
_NOT_PORTABLE = {
    "_BitInt": "integers of under 8 bits",
    "_Float16": "float16 inside an operator",
    "__bf16": "bfloat16 inside an operator",
    "<regex.h>": "regular expressions",
}


class GeneratorRefusal(Exception):
    """The library cannot write C for a model. `layer` is the one at fault, if that is known."""

    def __init__(self, reason: str, layer: int | None = None) -> None:
        super().__init__(reason)
        self.layer = layer


@dataclass(frozen=True)
class Generated:
    """The C for one model."""

    code: str
    """Defines ENTRY_POINT, which takes a pointer for each input and then each output."""
    weights: tuple[StoredWeight, ...]
    """They go before the code."""
    traced: tuple[tuple[int, TensorSpec], ...]
    """The number and type of each tensor that the code hands to `tracer`, in order."""
    arena: ArenaPlan
    tracer: str = TRACE_NEXT
    """The function that the engine defines for tracing."""
    arena_symbol: str = ARENA
    """The array that it defines for the arena."""


def _lower_to_libm(graph: Any, node: Any) -> Any:
    """The generator has the C for these, and does not know them as operators."""
    function = ScalarFunction[node.op_type.upper()]
    UNARY_SYMBOLS_DOUBLE[function] = function.value
    UNARY_SYMBOLS_FLOAT[function] = f"{function.value}f"
    return UnaryOp(input0=node.inputs[0], output=node.outputs[0], function=function, params=())


for _operator in ("Expm1", "Log1p"):
    register_lowering(_operator)(_lower_to_libm)
register_lowering(OWN_KERNEL)(lower_own_kernel)
correct_lowerings()
emx_onnx_cgen.compiler._lowered_constants = lowered_constants


@cache
def operator_names() -> frozenset[str]:
    load_lowering_registry()
    return frozenset(get_lowering_registry()) - _NEED_LIBRARIES - {OWN_KERNEL} | _EXPANDED


def generate(model: onnx.ModelProto, numbers: Mapping[str, int]) -> Generated:
    """`numbers` has the tensors to trace, by name."""
    compiler, emitter = _compiler()
    emitter.begin(numbers, partial(_check_interface, model.graph))
    try:
        code = compiler.compile(model)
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
    return Generated(code, tuple(emitter.weights), tuple(emitter.traced), emitter.arena)


def _check_interface(graph: onnx.GraphProto, lowered: Any, is_dynamic: bool) -> None:
    """The engine passes bare pointers, so the C compiler would not notice a disagreement."""
    if is_dynamic:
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
def _compiler() -> tuple[Any, Emitter]:
    compiler = Compiler(CompilerOptions(model_name=ENTRY_POINT))
    compiler._emitter = Emitter()
    return compiler, compiler._emitter
