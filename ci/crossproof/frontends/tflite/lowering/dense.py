"""FULLY_CONNECTED and BATCH_MATMUL."""

from crossproof.frontends.tflite.graph import Operator
from crossproof.frontends.tflite.lowering.operands import (
    KernelCall,
    NoKernel,
    Params,
    operand,
    option,
    optional,
    require,
    require_types,
    result,
    typed,
)
from crossproof.frontends.tflite.lowering.quantisation import bounds
from crossproof.frontends.tflite.lowering.walks import broadcast
from crossproof.frontends.tflite.lowering.weighted import (
    per_tensor_quantisation,
    weighted_quantisation,
)


def fully_connected(operator: Operator) -> KernelCall:
    given, weights, output = operand(operator, 0), operand(operator, 1, rank=2), result(operator)
    kernel = typed(operator, "fully_connected", given)
    if option(operator, "weightsFormat"):
        raise NoKernel("with shuffled weights")
    units, depth = weights.shape
    batches, rest = divmod(given.count, depth)
    is_sound = not rest and output.count == batches * units and output.shape[-1:] == (units,)
    require(is_sound, f"its weights {weights} do not make {output} of {given}")
    quant = weighted_quantisation(operator, given, weights, optional(operator, 2), units)
    if len(weights.scales) == 1:
        activation, is_wide = quant["activation"], quant["is_wide"]
        quant = per_tensor_quantisation(given, weights, output, activation, is_wide=is_wide)
    params = {"batches": batches, "depth": depth, "units": units, "quant": quant}
    return KernelCall(kernel, "fc_params", params, input_count=3)


def batch_matmul(operator: Operator) -> KernelCall:
    x, y = operand(operator, 0), operand(operator, 1)
    kernel = typed(operator, "batch_matmul", x)
    require_types(operator, (y, x.dtype))
    require(min(len(x.shape), len(y.shape)) >= 2, f"{x} and {y} are not both matrices")
    adj_x, adj_y = option(operator, "adjX"), option(operator, "adjY")
    rows, depth = x.shape[-2:][:: -1 if adj_x else 1]
    other_depth, columns = y.shape[-2:][:: -1 if adj_y else 1]
    require(depth == other_depth, f"{x} and {y} cannot be multiplied")
    outer, batches = broadcast(x.shape[:-2], y.shape[:-2], (rows * depth, depth * columns))
    output = result(operator, (*outer, rows, columns), x.dtype)
    quant: Params = {"activation": bounds(output)}
    if x.dtype != "float32":
        quant = per_tensor_quantisation(x, y, output, bounds(output), is_wide=x.dtype == "int16")
    sizes = {"rows": rows, "depth": depth, "columns": columns, "adj_x": adj_x, "adj_y": adj_y}
    return KernelCall(kernel, "matmul_params", {**sizes, "batches": batches, "quant": quant})
