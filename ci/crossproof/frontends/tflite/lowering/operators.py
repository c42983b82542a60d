"""The operators that are built in."""

from collections.abc import Callable

from crossproof.frontends.tflite.graph import Operator
from crossproof.frontends.tflite.lowering import (
    binary,
    dense,
    exponentials,
    movement,
    padding,
    recurrent,
    reductions,
    resize,
    unary,
    windows,
)
from crossproof.frontends.tflite.lowering.operands import KernelCall, NoKernel
from crossproof.tensors.spec import MAX_RANK, MAX_TENSOR_BYTES

_FAMILIES: dict[Callable[[Operator], KernelCall], str] = {
    windows.conv_2d: "CONV_2D",
    windows.depthwise_conv_2d: "DEPTHWISE_CONV_2D",
    windows.transpose_conv: "TRANSPOSE_CONV",
    windows.pool: "AVERAGE_POOL_2D MAX_POOL_2D",
    dense.fully_connected: "FULLY_CONNECTED",
    dense.batch_matmul: "BATCH_MATMUL",
    recurrent.svdf: "SVDF",
    recurrent.lstm: "UNIDIRECTIONAL_SEQUENCE_LSTM",
    reductions.add_up: "MEAN SUM",
    reductions.choose: "REDUCE_MAX REDUCE_MIN ARG_MAX ARG_MIN",
    binary.binary: "ADD SUB MUL DIV PRELU MAXIMUM MINIMUM SQUARED_DIFFERENCE",
    exponentials.softmax: "SOFTMAX LOG_SOFTMAX",
    exponentials.sigmoid: "LOGISTIC TANH",
    unary.relu: "RELU",
    unary.relu6: "RELU6",
    unary.leaky_relu: "LEAKY_RELU",
    unary.elu: "ELU",
    unary.hard_swish: "HARD_SWISH",
    unary.absolute: "ABS",
    unary.function: "NEG SQUARE SQRT RSQRT EXP LOG SIN COS FLOOR CEIL ROUND",
    unary.quantize: "QUANTIZE",
    unary.dequantize: "DEQUANTIZE",
    resize.resize: "RESIZE_NEAREST_NEIGHBOR RESIZE_BILINEAR",
    movement.reshape: "RESHAPE SQUEEZE EXPAND_DIMS READ_VARIABLE ASSIGN_VARIABLE",
    movement.transpose: "TRANSPOSE",
    movement.reverse: "REVERSE_V2",
    movement.broadcast_to: "BROADCAST_TO",
    movement.plain_slice: "SLICE",
    movement.strided_slice: "STRIDED_SLICE",
    movement.join: "CONCATENATION PACK",
    movement.split: "SPLIT SPLIT_V UNPACK",
    movement.gather: "GATHER",
    padding.pad: "PAD PADV2",
    padding.mirror_pad: "MIRROR_PAD",
    padding.fill: "FILL",
    padding.zeros_like: "ZEROS_LIKE",
    padding.shape_of: "SHAPE",
    padding.depth_and_space: "DEPTH_TO_SPACE SPACE_TO_DEPTH",
    padding.batches_and_space: "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND",
}
LOWERINGS = {name: each for each, names in _FAMILIES.items() for name in names.split()}

SHAPE_INPUTS = {
    **dict.fromkeys(("TRANSPOSE_CONV", "FILL", "SHAPE", "ZEROS_LIKE"), 0),
    **dict.fromkeys(("RESHAPE", "EXPAND_DIMS", "BROADCAST_TO"), 1),
    **dict.fromkeys(("RESIZE_NEAREST_NEIGHBOR", "RESIZE_BILINEAR"), 1),
}
"""The input that gives only a shape, which the file has already. Nothing need compute it."""


def lower(operator: Operator) -> KernelCall:
    if operator.is_custom or operator.name not in LOWERINGS:
        raise NoKernel
    check_tensors(operator)
    may_be_empty = operator.name in ("CONCATENATION", "RESHAPE")  # The shape of a scalar is.
    if not all(
        each.count for each in (*operator.outputs, *([] if may_be_empty else operator.given))
    ):
        raise NoKernel("with an empty tensor")
    return LOWERINGS[operator.name](operator)


def check_tensors(operator: Operator) -> None:
    """What no kernel can take, not even a user's."""
    for tensor in (*operator.given, *operator.outputs):
        if not tensor.is_plain:
            raise NoKernel(f"on {tensor.dtype}")
        if len(tensor.shape) > MAX_RANK or tensor.size > MAX_TENSOR_BYTES:
            raise NoKernel(f"on a tensor as large as {tensor}")
