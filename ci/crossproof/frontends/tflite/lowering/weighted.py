"""What the operators with weights and a bias share."""

from crossproof.frontends.tflite.graph import Operator, Tensor
from crossproof.frontends.tflite.lowering.operands import (
    NoKernel,
    Params,
    option,
    require,
    require_shape,
    require_types,
    result,
)
from crossproof.frontends.tflite.lowering.quantisation import (
    fused_activation,
    scale_of,
    sum_quantisation,
)

_INT32 = 2
"""In the schema's TensorType."""


def weighted_quantisation(
    operator: Operator, given: Tensor, weights: Tensor, bias: Tensor | None, channels: int
) -> Params:
    """A tflite_quant, as for a convolution or a FULLY_CONNECTED with a scale for each channel."""
    output = result(operator, dtype=given.dtype)
    activation = fused_activation(operator, output)
    if bias:
        require_shape(bias, [channels], "bias")
    if given.dtype == "float32":
        require_types(operator, (weights, "float32"), (bias, "float32"))
        return {"activation": activation}
    has_narrow_bias = (
        bias.dtype == "int32" if bias else option(operator, "quantizedBiasType") == _INT32
    )
    is_wide = given.dtype == "int16" and not has_narrow_bias
    require_types(operator, (weights, "int8"), (bias, "int64" if is_wide else "int32"))
    if given.dtype == "int16" and (given.zero_point or output.zero_point):
        raise NoKernel("on int16 with a zero point")
    if not weights.scales:
        raise NoKernel("whose weights have no scale")
    count = len(weights.scales)
    require(count in (1, channels), f"its weights have {count} scales for {channels} channels")
    scales = [scale_of(given) * each / scale_of(output) for each in weights.scales]
    offsets = (-given.zero_point, 0, output.zero_point)
    return sum_quantisation(scales * (channels // count), offsets, activation, is_wide=is_wide)


def per_tensor_quantisation(
    given: Tensor, weights: Tensor, output: Tensor, activation: Params, *, is_wide: bool
) -> Params:
    scale = scale_of(given) * scale_of(weights) / scale_of(output)
    offsets = (-given.zero_point, -weights.zero_point, output.zero_point)
    return sum_quantisation([scale], offsets, activation, is_wide=is_wide)
