"""SVDF and UNIDIRECTIONAL_SEQUENCE_LSTM, which keep their state in variable tensors."""

import math

import numpy as np

from crossproof.frontends.tflite.graph import Operator, Tensor
from crossproof.frontends.tflite.lowering.operands import (
    KernelCall,
    NoKernel,
    Params,
    operand,
    option,
    optional,
    require,
    require_shape,
    require_types,
    result,
    typed,
)
from crossproof.frontends.tflite.lowering.quantisation import (
    bounds,
    fused_activation,
    rescale,
    scale_of,
)
from crossproof.frontends.tflite.lowering.tables import logistic_table
from crossproof.frontends.tflite.lowering.weighted import per_tensor_quantisation

_TANH = 4
_HIDDEN, _CELL = 18, 19
_GATES = range(4)
_EXTRAS = {
    "peepholes": (9, 10, 11),
    "a projection": (16, 17),
    "layer normalisation": (20, 21, 22, 23),
}
_GATE_SUM = Tensor(0, "", "int16", (), scales=(2**-12,))
_GATE_SCALE = 2**-15


def svdf(operator: Operator) -> KernelCall:
    given, features, times = (operand(operator, index, rank=2) for index in range(3))
    bias, state, rank = optional(operator, 3), _variable(operator, 4), option(operator, "rank")
    kernel = typed(operator, "svdf", state)
    (batches, depth), (filters, memory) = given.shape, times.shape
    require(rank > 0 and filters % rank == 0, f"its rank is {rank}, for {filters} filters")
    require_shape(features, (filters, depth), "feature weights")
    require_shape(state, (batches, filters * memory), "state")
    output = result(operator)
    require(output.shape == (batches, filters // rank), f"its output is {output}")
    if bias:
        require_shape(bias, output.shape[1:], "bias")
    is_float = state.dtype == "float32"
    narrow, wide = ("float32", "float32") if is_float else ("int8", "int32")
    narrow_ones = ((each, narrow) for each in (given, features, output))
    require_types(operator, *narrow_ones, (times, state.dtype), (bias, wide))
    params: Params = {"activation": fused_activation(operator, output)}
    if not is_float:  # TFLite Micro then ignores the activation.
        params = {
            "input_offset": -given.zero_point,
            "output_offset": output.zero_point,
            "feature": rescale(scale_of(given) * scale_of(features) / scale_of(state)),
            "time": rescale(scale_of(state) * scale_of(times) / scale_of(output)),
        }
    return KernelCall(kernel, "svdf_params", {"rank": rank, **params})


def lstm(operator: Operator) -> KernelCall:
    _require_plain_lstm(operator)
    given, units = operand(operator, 0, rank=3), operand(operator, 1, rank=2).shape[0]
    kernel = typed(operator, "lstm", given)
    is_float, is_time_major = given.dtype == "float32", option(operator, "timeMajor")
    batches, time_steps = given.shape[:2][:: -1 if is_time_major else 1]
    result(operator, (*given.shape[:2], units), given.dtype)
    hidden, cell = _variable(operator, _HIDDEN), _variable(operator, _CELL)
    for state in (hidden, cell):
        require_shape(state, (batches, units), "state")
    require_types(operator, (hidden, given.dtype), (cell, "float32" if is_float else "int16"))
    bias_type = {"int8": "int32", "int16": "int64", "float32": "float32"}[given.dtype]
    for gate in _GATES:
        for index, depth in ((1 + gate, given.shape[2]), (5 + gate, units)):
            weights = operand(operator, index)
            require(weights.shape == (units, depth), f"its input {index} is {weights}")
            require_types(operator, (weights, "float32" if is_float else "int8"))
        require_shape(bias := operand(operator, 12 + gate), [units], "bias")
        require_types(operator, (bias, bias_type))
    clip = option(operator, "cellClip")
    params = {
        "batches": batches,
        "time_steps": time_steps,
        "depth": given.shape[2],
        "units": units,
        "time_major": is_time_major,
    }
    if is_float:
        params["cell_clip"] = bounds(cell, (-clip, clip)) if clip > 0 else bounds(cell)
    else:
        params |= _integer_lstm(operator, given, hidden, cell, clip)
    return KernelCall(kernel, "lstm_params", params)


def _require_plain_lstm(operator: Operator) -> None:
    for extra, indices in _EXTRAS.items():
        if any(optional(operator, index) for index in indices):
            raise NoKernel(f"with {extra}")
    if not optional(operator, 1):
        raise NoKernel("with coupled input and forget gates")
    if option(operator, "fusedActivationFunction") != _TANH:
        raise NoKernel("with an activation other than tanh")


def _integer_lstm(
    operator: Operator, given: Tensor, hidden: Tensor, cell: Tensor, clip: float
) -> Params:
    def half(source: Tensor, index: int) -> Params:
        if len((weights := operand(operator, index)).scales) > 1:
            raise NoKernel("with a scale for each channel")
        is_wide = given.dtype == "int16"
        return per_tensor_quantisation(
            source, weights, _GATE_SUM, bounds(_GATE_SUM), is_wide=is_wide
        )

    power = round(math.log2(scale_of(cell)))
    require(-30 <= power <= 0, f"its cell state's scale is {cell.scale:g}")
    limit = int(min(clip / cell.scale, np.iinfo(np.int16).max))
    return {
        "gates": [{"input": half(given, 1 + i), "recurrent": half(hidden, 5 + i)} for i in _GATES],
        "forget_to_cell": rescale(_GATE_SCALE),
        "input_to_cell": rescale(_GATE_SCALE**2 / cell.scale),
        "output": rescale(_GATE_SCALE**2 / scale_of(hidden)),
        "output_offset": hidden.zero_point,
        "cell_scale_power": power,
        "cell_clip": {"min": -limit, "max": limit} if clip > 0 else bounds(cell),
        "table": logistic_table(),
    }


def _variable(operator: Operator, index: int) -> Tensor:
    require((state := operand(operator, index)).is_variable, f"its input {index} is no variable")
    return state
