"""The range that `random` is given for an input, from what the input reaches."""

import numpy as np
import pytest

from crossproof.frontends.onnx.ranges import input_ranges
from crossproof.frontends.onnx.shapes import resolve_shapes
from tests.frontends.onnx.making import parse

WEIGHTS = {
    "table": np.ones((7, 4), np.float32),
    "pair": np.ones(2, np.float32),
    "cube": np.ones((5, 2, 2), np.float32),
    "ints": np.ones(2, np.int32),
    "bytes": np.ones(2, np.uint8),
    "three": np.array(3, np.int64),
    "two": np.array(2, np.float32),
    "half": np.array(0.5, np.float32),
}
POSITIVE = (1 / 64, 1 + 1 / 64)


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("int64[2]", "y = Gather(table, x)", (0, 6)),
        ("int64[2]", "y = Gather<axis=-1>(table, x)", (0, 3)),
        ("float[2]", "i = Cast<to=7>(x) f = Flatten(i) y = Gather(table, f)", (0, 6)),
        ("int64[2]", "i = Sub(x, three) y = Gather(table, i)", (3, 9)),
        ("int64[2]", "a = Gather(table, x) y = Gather(a, x)", (0, 1)),
        ("int64[3,2]", "y = GatherND(table, x)", (0, 3)),
        ("int64[7,4]", "y = ScatterElements<axis=1>(table, x, table)", (0, 3)),
        ("int64[2]", "y = OneHot(x, three, pair)", (0, 2)),
        ("int64[7]", "y = SoftmaxCrossEntropyLoss(table, x)", (0, 3)),
        ("int64[2]", "y = ReverseSequence(cube, x)", (1, 5)),
        ("int32[2]", "y = Div(ints, x)", (1, 100)),
        ("int32[2]", "y = Div(x, ints)", None),
        ("uint8[2]", 'y = BitShift<direction="LEFT">(bytes, x)', (0, 7)),
        ("float[2]", "y = Log(x)", POSITIVE),
        ("float[2]", "y = Sqrt(x)", (0, 1)),
        ("float[2]", "y = Acosh(x)", (1, 2)),
        ("float[2]", "n = Neg(x) y = Sqrt(n)", (-1, 0)),
        ("float[2]", "n = Add(x, two) y = Log(n)", None),
        ("float[2]", "n = Mul(x, x) y = Sqrt(n)", None),
        ("float[2]", "y = Pow(x, half)", POSITIVE),
        ("float[2]", "y = Pow(x, two)", None),
        ("float[2]", "y = BatchNormalization(cube, pair, pair, pair, x)", POSITIVE),
        ("float", "y = QuantizeLinear(pair, x)", POSITIVE),
        ("float[2]", "y = Gather(x, ints)", None),
    ],
)
def test_range(kind, body, expected):
    model = parse(f"({kind} x) => (float[] y) {{ {body} }}", **WEIGHTS)
    model.graph.output[0].ClearField("type")
    assert input_ranges(resolve_shapes(model, resized=False).graph).get("x") == expected
