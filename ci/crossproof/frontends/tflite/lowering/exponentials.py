"""SOFTMAX, LOG_SOFTMAX, LOGISTIC and TANH."""

import math
from typing import Any

from crossproof.frontends.tflite.graph import Operator
from crossproof.frontends.tflite.lowering.operands import (
    USUAL,
    KernelCall,
    Params,
    operand,
    option,
    require,
    result,
    typed,
)
from crossproof.frontends.tflite.lowering.quantisation import (
    rescale,
    scale_of,
)
from crossproof.frontends.tflite.lowering.tables import (
    exp_table,
    logistic_table,
    one_over_one_plus_table,
)


def softmax(operator: Operator) -> KernelCall:
    given, is_log = operand(operator, 0), operator.name == "LOG_SOFTMAX"
    kernel = typed(operator, operator.name.lower(), given, ("float32",) if is_log else USUAL)
    require(given.shape, "its input is a scalar")
    is_widened = (given.dtype, result(operator).dtype) == ("int8", "int16")
    result(operator, given.shape, "int16" if is_widened else given.dtype)
    beta = 1.0 if is_log else option(operator, "beta")
    require(beta > 0, f"its beta is {beta}")
    params: dict[str, Any] = {"rows": given.count // given.shape[-1], "row_size": given.shape[-1]}
    if given.dtype == "float32":
        params["beta"] = beta
    elif given.dtype == "int16":
        params["input"] = rescale(scale_of(given) * beta / (10 / 65535))
        params |= {"exp_lut": exp_table(), "one_by_one_lut": one_over_one_plus_table()}
    else:
        params["input"] = _to_fixed_point(scale_of(given) * beta, whole_bits=5)
        params["diff_min"] = -_radius(params["input"], whole_bits=5)
    return KernelCall(kernel, "softmax_params", params)


def sigmoid(operator: Operator) -> KernelCall:
    given = operand(operator, 0)
    kernel = typed(operator, operator.name.lower(), given)
    result(operator, given.shape, given.dtype)
    if given.dtype == "float32":
        return KernelCall(kernel)
    params: dict[str, Any]
    if given.dtype == "int16":
        params = {"input": _to_table(operator.name, scale_of(given)), "table": logistic_table()}
    else:
        params = {"input_offset": -given.zero_point}
        params["input"] = _to_fixed_point(scale_of(given), whole_bits=4)
        params["input_radius"] = _radius(params["input"], whole_bits=4)
    return KernelCall(kernel, "sigmoid_params", params)


def _to_fixed_point(scale: float, whole_bits: int) -> Params:
    real = min(scale * 2 ** (31 - whole_bits), 2**31 - 1)
    require(real >= 1, f"its input's scale is {scale:g}")
    halved = rescale(real / 2)
    return {**halved, "shift": halved["shift"] + 1}


def _radius(scale: Params, whole_bits: int) -> int:
    """The largest input that the fixed-point format is sure to hold."""
    return int((2**whole_bits - 1) << (31 - whole_bits) >> scale["shift"])


def _to_table(name: str, scale: float) -> Params:
    """To 12,288ths. A scale near enough to 2^-12, or for tanh to 2^-11, is taken to be that."""
    power = math.log2(scale) + 12
    if abs(power - round(power)) < 1e-3 and round(power) in ((0, 1) if name == "TANH" else (0,)):
        return {"multiplier": 3 << round(power), "shift": 0}
    multiplier, shift = scale * 12288, 0
    require(multiplier < 2**16, f"its input's scale is {scale:g}")
    while multiplier <= 32767 / 2 and shift <= 30:
        multiplier, shift = 2 * multiplier, shift + 1
    return {"multiplier": int(multiplier), "shift": shift}
