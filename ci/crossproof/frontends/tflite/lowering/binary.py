"""Operators on two tensors, element by element, with broadcasting."""

from typing import Any

from crossproof.frontends.tflite.graph import Operator
from crossproof.frontends.tflite.lowering.operands import (
    USUAL,
    KernelCall,
    Params,
    operand,
    require_types,
    result,
    typed,
)
from crossproof.frontends.tflite.lowering.quantisation import (
    fused_activation,
    rescale,
    scale_of,
)
from crossproof.frontends.tflite.lowering.walks import broadcast

_TYPES = {"ADD": (*USUAL, "int32"), "DIV": ("float32",)}


def binary(operator: Operator) -> KernelCall:
    name, a, b = operator.name, operand(operator, 0), operand(operator, 1)
    kernel = typed(operator, name.lower(), a, _TYPES.get(name, USUAL))
    is_quantised = a.dtype in ("int8", "int16")
    require_types(operator, (b, "int8" if name == "PRELU" and is_quantised else a.dtype))
    shape, through = broadcast(a.shape, b.shape)
    output = result(operator, shape, a.dtype)
    params: dict[str, Any] = {"walk": through}
    if a.dtype != "int32":
        params["activation"] = fused_activation(operator, output)
    if is_quantised and name not in ("MAXIMUM", "MINIMUM"):
        params |= {
            "input1_offset": -a.zero_point,
            "input2_offset": -b.zero_point,
            "output_offset": output.zero_point,
            **_rescales(name, a.dtype, scale_of(a), scale_of(b), scale_of(output)),
        }
    return KernelCall(kernel, "binary_params", params)


def _rescales(name: str, dtype: str, a: float, b: float, output: float) -> Params:
    if name == "MUL":
        return {"output": rescale(a * b / output)}
    if name == "PRELU":
        return {"input1": rescale(a / output), "input2": rescale(a * b / output)}
    # Both inputs are brought to this scale, with `shift` more bits.
    common, is_narrow = 2 * max(a, b), dtype == "int8"
    if name == "SQUARED_DIFFERENCE":
        shift = 7 if is_narrow else 0
        last = common**2 / (4**shift * output)
    else:
        shift = 20 if is_narrow else 15
        last = common / (2**shift * output)
    reals = {"input1": a / common, "input2": b / common, "output": last}
    return {"left_shift": shift, **{key: rescale(x) for key, x in reals.items()}}
