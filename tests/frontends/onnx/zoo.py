"""A project of awkward but sound models, all of which must pass on every target."""

import numpy as np
import onnx
from onnxruntime import quantization

from crossproof.tensors.spec import DTYPE_CODES, numpy_dtype
from tests.frontends.onnx.making import parse, with_external_weights

EXACT = {"tolerance": {"rtol": 0, "atol": 0}}
_TEXT_TYPES = {"float32": "float", "float64": "double"}


def write_zoo(folder):
    """Returns the config's `models`."""
    entries = [{"path": with_external_weights(folder).name}]
    for name, model, settings in _models(folder):
        onnx.save(model, folder / f"{name}.onnx")
        entries.append({"path": f"{name}.onnx", **settings})
    return entries


def _models(folder):
    yield "wiring", _wiring(), {}
    yield "types", _every_type(), EXACT
    yield "empty", parse(_EMPTY), {}
    yield "no_inputs", parse("() => (float[2] y) { y = Constant<value=float[2] {1, 2}>() }"), {}
    yield "dynamic", parse(_DYNAMIC), {"dims": {"N": 3, "x:1": 4}}
    yield "ranges", parse(_RANGES, table=_normal(5, 3)), {}
    yield "control", parse(_CONTROL), {}
    yield "float16", parse(_FLOAT16, w=_normal(16, 8).astype(np.float16)), {}
    yield "cast_inside", parse(_CAST_INSIDE), EXACT
    yield "rounding", _rounding(folder), {"inputs": ["edges.npz"], **EXACT}
    # The same integer sums, then the same float multiplication: nothing may differ.
    yield "qoperator", _conv_net(folder, "QOperator", "QInt8"), EXACT
    yield "qoperator_u8s8", _conv_net(folder, "QOperator", "QUInt8"), EXACT
    yield "qdq", _conv_net(folder, "QDQ", "QInt8"), EXACT


_EMPTY = """(float[0,3] none, float[2,3] x) => (float[0,3] a, float[2,3] b, float[1,3] c) {
    a = Relu(none)
    b = Concat<axis=0>(a, x)
    axes = Constant<value_ints=[0]>()
    c = ReduceSum(none, axes)
}"""
# The shape arithmetic of a PyTorch export, with a division that inference cannot follow.
_DYNAMIC = """(float[N,?] x) => (float[?,?,?] y) {
    shape = Shape(x)
    divisors = Constant<value_ints=[1, 2]>()
    halved = Div(shape, divisors)
    two = Constant<value_ints=[2]>()
    to = Concat<axis=0>(halved, two)
    pairs = Reshape(x, to)
    y = Softmax(pairs)
}"""
_RANGES = """(int32[8] ids, int32[32] n, int32[32] d, uint32[32] bits, uint32[32] by, float[32] p)
    => (float[8,3] rows, int32[32] quotient, uint32[32] shifted, float[32] log) {
    wide = Cast<to=7>(ids)
    rows = Gather(table, wide)
    quotient = Div(n, d)
    shifted = BitShift<direction="LEFT">(bits, by)
    log = Log(p)
}"""
_CONTROL = """(float[4] x, bool c) => (float[4] y) {
    twice = acme.Twice(x)
    y = If(c) <
        then_branch = t () => (float[4] r) { r = Neg(twice) },
        else_branch = e () => (float[4] r) { r = Abs(x) }>
}
<domain: "acme", opset_import: ["": 21]> Twice (a) => (b) { n = Neg(a) b = Sub(a, n) }"""
# Doubling is exact, so only the first cast rounds. ONNX Runtime would skip it if it could.
_CAST_INSIDE = """(float[32] x) => (float[32] y) {
    half = Cast<to=10>(x)
    twice = Add(half, half)
    y = Cast<to=1>(twice)
}"""
_FLOAT16 = """(float16[4,16] x) => (float16[4,8] y) {
    product = MatMul(x, w)
    y = Sigmoid(product)
}"""


def _normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def _wiring():
    model = parse(
        """(float[3] "int", float expf, float[3] "a*/b", float[3] "a__b", int8 unused, float[3] w)
        => (float[3] "größe 1", float[3] "größe 1", float[3] "int", float[3] w, float "0") {
            "crossproof_layer" = Add("int", w)
            "NAN" = Sub("a*/b", "a__b")
            ["*/ #error"] "größe 1" = Mul("crossproof_layer", "NAN")
            "0" = Exp(expf)
        }""",
        w=_normal(3),
    )
    model.doc_string = "*/ #error"
    return model


def _every_type():
    """Each type as an input, a large weight of any bits but NaN, and an output."""
    inputs, outputs, nodes, weights = [], [], [], {}
    for dtype in DTYPE_CODES:
        text, size = _TEXT_TYPES.get(dtype, dtype), 100 * numpy_dtype(dtype).itemsize
        raw = np.random.default_rng(0).integers(2 if dtype == "bool" else 256, size=size)
        values = raw.astype(np.uint8).view(numpy_dtype(dtype))
        weights[f"w_{dtype}"] = np.where(values == values, values, values[0])
        inputs.append(f"{text}[5] x_{dtype}")
        outputs.append(f"{text}[105] y_{dtype}")
        nodes.append(f"y_{dtype} = Concat<axis=0>(x_{dtype}, w_{dtype})")
    return parse(
        f"({', '.join(inputs)}) => ({', '.join(outputs)}) {{ {' '.join(nodes)} }}", **weights
    )


def _rounding(folder):
    """Every half float, and floats on and beside the ties between them."""
    bits = np.arange(1 << 16, dtype=np.uint32)
    sample = bits[::7]
    with np.errstate(invalid="ignore"):
        below, above = (
            b.astype(np.uint16).view(np.float16).astype(np.float32) for b in (sample, sample + 1)
        )
        ties = [((below + above) / 2).view(np.uint32), sample << 16 | 0x8000]
    ties.append(np.array([65520, 2.0**-25, 2.0**-14, 65536], np.float32).view(np.uint32))
    x = np.concatenate([near for tie in ties for near in (tie - 1, tie, tie + 1)]).view(np.float32)
    halves = bits.astype(np.uint16).view(np.float16)
    np.savez(folder / "edges.npz", x=x, halves=halves)
    n = len(x)
    return parse(
        f"""(float[{n}] x, float16[65536] halves)
        => (float16[{n}] h, bfloat16[{n}] b, float[{n}] via_h, float[{n}] via_b,
            float[65536] wide) {{
            h = Cast<to=10>(x)
            b = Cast<to=16>(x)
            via_h = Cast<to=1>(h)
            via_b = Cast<to=1>(b)
            wide = Cast<to=1>(halves)
        }}"""
    )


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        images = np.random.default_rng(0).uniform(-1, 1, (8, 1, 3, 16, 16)).astype(np.float32)
        self._batches = ({"x": image} for image in images)

    def get_next(self):
        return next(self._batches, None)


def _conv_net(folder, form, activations):
    model = parse(
        """(float[1,3,16,16] x) => (float[1,160] y) {
            c1 = Conv<pads=[1,1,1,1]>(x, w1, b1)
            r1 = Relu(c1)
            c2 = Conv<pads=[1,1,1,1], strides=[2,2], group=8>(r1, w2)
            r2 = Relu(c2)
            c3 = Conv<pads=[1,1,1,1]>(r2, w3, b3)
            r3 = Relu(c3)
            p3 = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r3)
            c4 = Conv(p3, w4)
            y = Flatten(c4)
        }""",
        w1=_normal(8, 3, 3, 3),
        b1=_normal(8),
        w2=_normal(8, 1, 3, 3),
        w3=_normal(12, 8, 3, 3),
        b3=_normal(12),
        w4=_normal(10, 12, 1, 1),
    )
    del model.opset_import[1:]
    source, result = folder / "float.tmp.onnx", folder / "quantised.tmp.onnx"
    onnx.save(model, source)
    quantization.quantize_static(
        source,
        result,
        _Calibration(),
        quant_format=quantization.QuantFormat[form],
        activation_type=quantization.QuantType[activations],
        per_channel=True,
    )
    return onnx.load(result)
