"""Operators that slide a window over an image: the convolutions and the poolings."""

from collections.abc import Sequence

from crossproof.frontends.tflite.graph import Operator, Tensor
from crossproof.frontends.tflite.lowering.operands import (
    KernelCall,
    NoKernel,
    Params,
    operand,
    option,
    optional,
    require,
    result,
    typed,
)
from crossproof.frontends.tflite.lowering.quantisation import fused_activation
from crossproof.frontends.tflite.lowering.weighted import weighted_quantisation

_SAME, _VALID = 0, 1
_LONGEST_STEP = 1 << 15

Pair = tuple[int, int]
"""Height, then width."""


def conv_2d(operator: Operator) -> KernelCall:
    image, filters = operand(operator, 0, rank=4), operand(operator, 1, rank=4)
    channels, depth = filters.shape[0], filters.shape[3]
    groups, rest = divmod(image.shape[3], depth)
    require(not (rest or channels % groups), f"its filter {filters} does not suit {image}")
    return _convolution(operator, "conv_2d", channels, {})


def depthwise_conv_2d(operator: Operator) -> KernelCall:
    image, filters = operand(operator, 0, rank=4), operand(operator, 1, rank=4)
    multiplier, rest = divmod(filters.shape[3], image.shape[3])
    require(filters.shape[0] == 1 and not rest, f"its filter {filters} does not suit {image}")
    extra = {"depth_multiplier": multiplier}
    return _convolution(operator, "depthwise_conv_2d", filters.shape[3], extra)


def _convolution(operator: Operator, name: str, channels: int, extra: Params) -> KernelCall:
    image, filters = operand(operator, 0), operand(operator, 1)
    kernel = typed(operator, name, image)
    dilation = _pair(operator, "dilationHFactor", "dilationWFactor")
    reach = [(filters.shape[1 + i] - 1) * dilation[i] + 1 for i in (0, 1)]
    size, geometry = _slide(operator, image, reach)
    _require_image(result(operator), (image.shape[0], *size, channels))
    quant = weighted_quantisation(operator, image, filters, optional(operator, 2), channels)
    params = {**geometry, "dilation": _tile(dilation), **extra, "quant": quant}
    return KernelCall(kernel, "conv_params", params, input_count=3)


def transpose_conv(operator: Operator) -> KernelCall:
    filters, image = operand(operator, 1, rank=4), operand(operator, 2, rank=4)
    output, bias, channels = result(operator), optional(operator, 3), filters.shape[0]
    kernel = typed(operator, "transpose_conv", image)
    require(len(output.shape) == 4, f"its output is {output}")
    require(filters.shape[3] == image.shape[3], f"its filter {filters} does not suit {image}")
    _require_image(output, (image.shape[0], *output.shape[1:3], channels))
    # It is the gradient of a convolution from its output to its input.
    _, geometry = _slide(operator, output, filters.shape[1:3])
    quant = weighted_quantisation(operator, image, filters, bias, channels)
    if image.dtype == "int16" and not quant["is_wide"]:
        raise NoKernel("on int16 with 32-bit sums")
    params = {**geometry, "dilation": _tile((1, 1)), "quant": quant}
    return KernelCall(kernel, "conv_params", params, input_count=4)


def pool(operator: Operator) -> KernelCall:
    image = operand(operator, 0, rank=4)
    kernel = typed(operator, operator.name.lower(), image)
    window = _pair(operator, "filterHeight", "filterWidth")
    size, geometry = _slide(operator, image, window)
    output = result(operator, dtype=image.dtype)
    _require_image(output, (image.shape[0], *size, image.shape[3]))
    params = {**geometry, "filter": _tile(window), "activation": fused_activation(operator, output)}
    return KernelCall(kernel, "pool_params", params)


def _slide(operator: Operator, image: Tensor, reach: Sequence[int]) -> tuple[list[int], Params]:
    """The output's height and width, and the stride and padding."""
    stride, mode = _pair(operator, "strideH", "strideW"), option(operator, "padding")
    require(mode in (_SAME, _VALID), f"its padding is {mode}")
    size, padding = [], []
    for length, span, step in zip(image.shape[1:3], reach, stride, strict=True):
        size.append(-(-(length if mode == _SAME else length - span + 1) // step))
        padding.append(max((size[-1] - 1) * step + span - length, 0) // 2)
    return size, {"stride": _tile(stride), "padding": _tile(padding)}


def _pair(operator: Operator, *names: str) -> Pair:
    height, width = (option(operator, name) for name in names)
    is_sound = min(height, width) > 0 and max(height, width) <= _LONGEST_STEP
    require(is_sound, f"its {' and '.join(names)} are {height} and {width}")
    return height, width


def _tile(pair: Sequence[int]) -> Params:
    return {"h": pair[0], "w": pair[1]}


def _require_image(output: Tensor, shape: tuple[int, ...]) -> None:
    require(
        output.shape == shape, f"its output is {output}, and should have the shape {list(shape)}"
    )
