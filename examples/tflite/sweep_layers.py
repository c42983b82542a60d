"""The sweep's operators with weights, windows or state."""

from itertools import cycle, product
from typing import Any

import numpy as np
from builder import Builder, Value

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)
ACTIVATIONS = (NONE, RELU, NONE, RELU6, RELU_N1_TO_1)

# The height and width of the image, the filter, the stride and the dilation.
WINDOWS = [
    ((5, 6), (1, 1), (1, 1), (1, 1)),
    ((6, 7), (3, 3), (2, 2), (1, 1)),
    ((7, 6), (2, 4), (3, 1), (1, 1)),
    ((9, 8), (3, 2), (1, 2), (2, 3)),
    ((1, 11), (1, 5), (1, 4), (1, 2)),
    ((2, 3), (5, 4), (1, 1), (1, 1)),
    ((3, 3), (2, 2), (1, 1), (7, 5)),
]


def _slides(*, dilates: bool) -> Any:
    """The image, the filter, the output and the options."""
    for ((image, taps, stride, dilation), padding), activation in zip(
        product(WINDOWS, (SAME, VALID)), cycle(ACTIVATIONS)
    ):
        reach = np.multiply(np.subtract(taps, 1), dilation if dilates else 1)
        size = -(-(np.array(image) - reach * (padding == VALID)) // stride)
        options = {"padding": padding, "strideH": stride[0], "strideW": stride[1]}
        options["fusedActivationFunction"] = activation
        if dilates:
            options |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
        if size.min() > 0:
            yield image, taps, size.tolist(), options


def _bias(b: Builder, case: int, given: Value, weights: Value, count: int) -> list[Value]:
    """Left out, of 32 bits, or as usual."""
    return [] if case % 4 == 3 else [b.bias(given, weights, count, "int32" * (case % 4 == 2))]


def convolutions(b: Builder) -> None:
    for case, (image, taps, size, options) in enumerate(_slides(dilates=True)):
        batches, depth, groups = 1 + case % 2, (3, 1, 4)[case % 3], 1 + (case % 5 == 4)
        x = b.input((batches, *image, depth * groups))
        w = b.weights((3 * groups, *taps, depth), 0 if case % 3 else None)
        y = b.activation((batches, *size, 3 * groups), 2)
        b.output(
            b.layer("CONV_2D", [x, w, *_bias(b, case, x, w, 3 * groups)], y, "Conv2D", **options)
        )

        multiplier = 1 + case % 3
        channels = x.shape[3] * multiplier
        w = b.weights((1, *taps, channels), 3)
        y = b.activation((batches, *size, channels), 2)
        inputs = [x, w, *_bias(b, case if b.dtype == "int8" else 0, x, w, channels)]
        options |= {"depthMultiplier": multiplier}
        b.output(b.layer("DEPTHWISE_CONV_2D", inputs, y, "DepthwiseConv2D", **options))


def transposed_convolutions(b: Builder) -> None:
    for case, (image, taps, size, options) in enumerate(_slides(dilates=False)):
        x, w = b.input((1 + case % 2, *size, 3)), b.weights((2, *taps, 3), 0)
        y = b.activation((x.shape[0], *image, 2), 2)
        inputs = [b.integers(y.shape), w, x, *_bias(b, 3 * (case % 3 == 1), x, w, 2)]
        b.output(b.layer("TRANSPOSE_CONV", inputs, y, "TransposeConv", **options))


def poolings(b: Builder) -> None:
    for case, (image, taps, size, options) in enumerate(_slides(dilates=False)):
        x = b.input((1 + case % 2, *image, 1 + case % 3), 8)
        options |= {"filterHeight": taps[0], "filterWidth": taps[1]}
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
            b.output(
                b.layer(name, [x], b.like(x, (x.shape[0], *size, x.shape[3])), "Pool2D", **options)
            )


def dense(b: Builder) -> None:
    shapes = [((1, 17), 17), ((3, 8), 8), ((2, 3, 5), 5), ((1, 2, 3, 4), 12), ((1, 1), 1)]
    for case, ((shape, depth), axis) in enumerate(product(shapes, (None, 0))):
        x, w, keeps = b.input(shape), b.weights((7, depth), axis), len(shape) == 3
        y = b.activation((*shape[:-1], 7) if keeps else (np.prod(shape) // depth, 7), 2)
        options = {"fusedActivationFunction": ACTIVATIONS[case % 5], "keepNumDims": keeps}
        inputs = [x, w, *(_bias(b, case, x, w, 7) or [None])]
        b.output(b.layer("FULLY_CONNECTED", inputs, y, "FullyConnected", **options))
    batches = [((), ()), ((2,), ()), ((2, 1), (3,)), ((3,), (3,))]
    for (adj_x, adj_y), (left, right) in zip(
        product((False, True), repeat=2), batches, strict=True
    ):
        x = b.input((*left, *((5, 3) if adj_x else (3, 5))))
        y = b.input((*right, *((4, 5) if adj_y else (5, 4))))
        made = b.activation((*np.broadcast_shapes(left, right), 3, 4), 2)
        b.output(b.layer("BATCH_MATMUL", [x, y], made, "BatchMatMul", adjX=adj_x, adjY=adj_y))


def last_bits(b: Builder) -> None:
    """Sums so near to a tie that a scale worked out in float32 rounds many the other way."""
    for name, shape in (("FULLY_CONNECTED", (1,)), ("CONV_2D", (1, 1, 1))) * (b.dtype == "int8"):
        x, y = b.input((*shape, 1)), b.activation((*shape, 200))
        w = b.tensor((200, *x.shape[1:]), "int8", [b.rng.uniform(1, 2) / 2**23], data=[0] * 200)
        given, weight, made = (float(np.float32(each.scales[0])) for each in (x, w, y))
        ties = np.round(np.arange(-99.5, 100) * made / (given * weight)) + b.rng.integers(
            -2, 3, 200
        )
        bias = b.tensor([200], "int32", [given * weight], data=ties)
        options = {"strideH": 1, "strideW": 1} if name == "CONV_2D" else {}
        b.output(
            b.layer(name, [x, w, bias], y, "Conv2D" if options else "FullyConnected", **options)
        )


def svdf(b: Builder) -> None:
    """Its input is int8 whatever its state is."""
    narrow, state_type = "float32" if b.dtype == "float32" else "int8", b.dtype
    for batches, rank, memory, activation in ((1, 1, 4, RELU), (2, 3, 5, NONE), (3, 2, 1, RELU)):
        x, filters = b.input(b.activation((batches, 6), dtype=narrow)), 4 * rank
        state = b.activation((batches, filters * memory), 4, is_variable=True)
        features, times = b.weights((filters, 6)), b.weights((filters, memory), dtype=state_type)
        inputs = [x, features, times, b.bias(state, times, 4, "int32"), state]
        y = b.activation((batches, 4), 3, narrow)
        b.output(b.layer("SVDF", inputs, y, "SVDF", rank=rank, fusedActivationFunction=activation))


def lstm_layer(b: Builder, x: Value, units: int, power: int = -12, **options: Any) -> Value:
    batches, is_float = x.shape[bool(options.get("timeMajor"))], b.dtype == "float32"
    hidden = b.activation((batches, units), is_variable=True)
    scales = () if is_float else [2.0**power]
    cell = b.tensor((batches, units), "float32" if is_float else "int16", scales, is_variable=True)
    weights = [b.weights((units, depth)) for depth in (x.shape[2], units) for _ in range(4)]
    biases = [b.bias(x, each, units) for each in weights[:4]]
    inputs = [x, *weights, *[None] * 3, *biases, None, None, hidden, cell, *[None] * 4]
    y, kind = b.like(hidden, (*x.shape[:2], units)), "UnidirectionalSequenceLSTM"
    options["fusedActivationFunction"] = TANH
    return b.layer("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, y, kind, **options)


def lstm(b: Builder) -> None:
    b.output(lstm_layer(b, b.input((1, 1, 5), 4), 3))
    b.output(lstm_layer(b, b.input((2, 6, 3), 12), 4, -11, cellClip=0.75))
    b.output(lstm_layer(b, b.input((5, 3, 4), 4), 4, -15, timeMajor=True))


def variables(b: Builder) -> None:
    """A ring buffer as streaming convolutions keep one, and a variable that CALL_ONCE sets."""

    def handle(name: str) -> Value:
        return b.layer("VAR_HANDLE", [], b.tensor((), "resource"), "VarHandle", sharedName=name)

    b.operator("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
    x = b.input((1, 2, 3))
    for name in ("set", "unset"):
        ring = handle(name)
        old = b.layer("READ_VARIABLE", [ring], b.like(x, (1, 5, 3)))
        both = b.layer("CONCATENATION", [old, x], b.like(x, (1, 7, 3)), "Concatenation", axis=1)
        limits = map(b.integers, ([0, 2, 0], [1, 7, 3], [1, 1, 1]))
        new = b.layer("STRIDED_SLICE", [both, *limits], b.like(old), "StridedSlice")
        b.operator("ASSIGN_VARIABLE", [ring, new], [])
        b.output(both)
    b.add_subgraph()
    b.operator("ASSIGN_VARIABLE", [handle("set"), b.like(old, data=np.arange(15))], [])


FAMILIES = [
    convolutions,
    transposed_convolutions,
    poolings,
    dense,
    last_bits,
    svdf,
    lstm,
    variables,
]
