"""The sweep's elementwise operators, reductions and resizing."""

from itertools import cycle, product

import numpy as np
from builder import Builder, Value
from sweep_layers import ACTIVATIONS

BROADCASTS = [
    ((2, 3, 4, 5), (2, 3, 4, 5)),
    ((2, 3, 4, 5), (5,)),
    ((2, 1, 4, 1), (1, 3, 1, 5)),
    ((), (3, 7)),
    ((1, 4, 4, 3), (1, 1, 1, 3)),
    ((2, 1, 2, 3, 2), (2, 1, 3, 1)),
]
MANY = (2, 700)
"""Enough elements to meet nearly every int8."""


def binary(b: Builder) -> None:
    for (left, right), activation in zip(BROADCASTS, cycle(ACTIVATIONS)):
        x, y, shape = b.input(left, 3), b.input(right, 7), np.broadcast_shapes(left, right)
        for name in ("ADD", "SUB", "MUL"):
            made = b.activation(shape, 12)
            b.output(b.layer(name, [x, y], made, name.title(), fusedActivationFunction=activation))
        b.output(b.layer("SQUARED_DIFFERENCE", [x, y], b.activation(shape, 90)))
        twin = b.input(b.like(x, right))
        b.output(*(b.layer(name, [x, twin], b.like(x, shape)) for name in ("MAXIMUM", "MINIMUM")))
        if shape == left:
            slopes = b.quantised(b.rng.normal(0, 0.5, right))
            b.output(b.layer("PRELU", [x, slopes], b.activation(shape, 3)))
        if b.dtype == "float32":
            divisors = b.quantised(b.rng.uniform(1, 2, right))
            b.output(b.layer("DIV", [x, divisors], b.like(x, shape), "Div"))
    b.output(b.layer("MUL", [x, x], b.activation(x.shape, 9), "Mul"))
    count = b.input(b.tensor((2, 3), "int32"))
    b.output(b.layer("ADD", [count, b.integers([1, -2, 3])], b.like(count), "Add"))


def _fixed(b: Builder, x: Value, scale: float, zero_point: int) -> Value:
    """The output that an operator must have: this in int8, and Q0.15 in int16."""
    scales = {"int8": [scale], "int16": [2**-15], "float32": []}[b.dtype]
    return b.tensor(x.shape, b.dtype, scales, zero_point * (b.dtype == "int8"))


def exponentials(b: Builder) -> None:
    inputs = [b.input(MANY, reach) for reach in (0.3, 3, 12, 40)]
    if b.dtype == "int16":
        inputs += [b.input(b.tensor(MANY, "int16", [2.0**power])) for power in (-11, -12, -13)]
    for x in inputs:
        b.output(b.layer("LOGISTIC", [x], _fixed(b, x, 1 / 256, -128)))
        b.output(b.layer("TANH", [x], _fixed(b, x, 1 / 128, 0)))
    for shape, reach, beta in (
        ((90, 9), 6, 1),
        ((2, 3, 1), 1, 1),
        ((40, 4), 90, 0.3),
        ((2, 400), 9, 2),
    ):
        x = b.input(shape, reach)
        b.output(b.layer("SOFTMAX", [x], _fixed(b, x, 1 / 256, -128), "Softmax", beta=beta))
        if b.dtype == "int8":
            wide = b.tensor(shape, "int16", [2**-16], -32768)
            b.output(b.layer("SOFTMAX", [x], wide, "Softmax", beta=beta))
        if b.dtype == "float32":
            b.output(b.layer("LOG_SOFTMAX", [x], b.like(x)))


def activations(b: Builder) -> None:
    for reach, alpha in ((0.2, 0.2), (2, -0.7), (9, 1.5), (50, 0.01)):
        x = b.input(MANY, reach)
        b.output(b.layer("RELU6", [x], b.like(x)))
        b.output(b.layer("LEAKY_RELU", [x], b.activation(MANY, reach), "LeakyRelu", alpha=alpha))
        for name in ("RELU", "ABS", *(() if b.dtype == "int16" else ("ELU", "HARD_SWISH"))):
            b.output(b.layer(name, [x], b.activation(MANY, 0.7 * reach)))


def functions(b: Builder) -> None:
    if b.dtype == "float32":
        x = b.input((3, 11))
        for name in ("NEG", "SQUARE", "SIN", "COS", "FLOOR", "CEIL", "ROUND"):
            b.output(b.layer(name, [x], b.like(x)))
        positive = b.layer("EXP", [b.layer("SIN", [x], b.like(x))], b.like(x))
        b.output(*(b.layer(name, [positive], b.like(x)) for name in ("SQRT", "RSQRT", "LOG")))


def conversions(b: Builder) -> None:
    x = b.input(MANY, 2)
    targets = {
        "int8": ("int8", "uint8", "int16"),
        "int16": ("int8", "int16"),
        "float32": ("int8", "int16"),
    }
    for dtype, reach in product(targets[b.dtype], (0.5, 5)):
        made = b.layer("QUANTIZE", [x], b.activation(MANY, reach, dtype))
        b.output(b.layer("DEQUANTIZE", [made], b.tensor(MANY, "float32")))
    if b.dtype != "float32":
        wide = b.layer("QUANTIZE", [x], b.tensor(MANY, "int32", [1e-6]))
        b.output(b.layer("QUANTIZE", [wide], b.activation(MANY, 2)))


def reductions(b: Builder) -> None:
    x = b.input((2, 5, 3, 7))
    for axes, keeps in zip(([1, 2], [-1], [0, 2], [3, 1, 1], [0, 1, 2, 3]), cycle((True, False))):
        shape = np.zeros(x.shape).sum(tuple({each % 4 for each in axes}), keepdims=keeps).shape
        made = {"MEAN": b.activation(shape, 0.5), "SUM": b.activation(shape, 9)}
        if b.dtype != "int16":
            made |= {name: b.like(x, shape) for name in ("REDUCE_MAX", "REDUCE_MIN")}
        for name, y in made.items():
            b.output(b.layer(name, [x, b.integers(axes)], y, "Reducer", keepDims=keeps))
    for axis, name in product((0, 1, -1) * (b.dtype != "int16"), ("Max", "Min")):
        y = b.tensor(np.zeros(x.shape).sum(axis).shape, "int32")
        b.output(
            b.layer(f"ARG_{name.upper()}", [x, b.integers([axis])], y, f"Arg{name}", outputType=2)
        )


def resizing(b: Builder) -> None:
    x = b.input((2, 4, 5, 2))
    modes = [(False, False), (True, False), (False, True)]
    for size, (corners, centres) in product(((8, 10), (3, 13), (1, 2), (82, 3), (2, 55)), modes):
        kinds = {"RESIZE_NEAREST_NEIGHBOR": "ResizeNearestNeighbor"}
        if b.dtype != "int16":
            kinds["RESIZE_BILINEAR"] = "ResizeBilinear"
        for name, kind in kinds.items():
            y, options = (
                b.like(x, (2, *size, 2)),
                {"alignCorners": corners, "halfPixelCenters": centres},
            )
            b.output(b.layer(name, [x, b.integers(size)], y, kind, **options))


FAMILIES = [binary, exponentials, activations, functions, conversions, reductions, resizing]
