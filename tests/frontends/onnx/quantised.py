"""Small QDQ models, each of many groups that read the same quantised inputs."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


class Qdq:
    """`dtype` is that of the activations."""

    def __init__(self, dtype, opset=19):
        self.dtype, self.opset, self.draw = np.dtype(dtype), opset, np.random.default_rng(1)
        self.nodes, self.stored, self.inputs, self.outputs = [], [], [], []

    def constant(self, value, dtype=None):
        self.stored.append(
            numpy_helper.from_array(np.asarray(value, dtype), f"c{len(self.stored)}")
        )
        return self.stored[-1].name

    def __call__(self, operator, *inputs, results=1, **attributes):
        names = [f"{operator}{len(self.nodes)}_{each}" for each in range(results)]
        given = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, given, names, **attributes))
        return names if results > 1 else names[0]

    def format(self, scale, zero):
        middle = 128 * (self.dtype == np.uint8)
        return np.float32(scale), self.dtype.type(zero + middle)

    def requantised(self, name, scale=0.01, zero=-9):
        pair = self.format(scale, zero)
        return self("DequantizeLinear", self("QuantizeLinear", name, *pair), *pair)

    def input(self, *shape, scale=0.01, zero=-9):
        name = f"x{len(self.inputs)}"
        self.inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return self.requantised(name, scale, zero)

    def weights(self, *shape, axis=None, dtype="int8", is_float=False):
        count, limits = (() if axis is None else (shape[axis],)), np.iinfo(dtype)
        scales = self.draw.uniform(0.002, 0.006, count).astype(np.float32)
        zeros = self.draw.integers(100, 150, count) if dtype == "uint8" else np.zeros(count)
        pair, named = (scales, zeros.astype(dtype)), {} if axis is None else {"axis": axis}
        values = self.draw.integers(limits.min, limits.max + 1, shape).astype(dtype)
        if is_float:
            values = self("QuantizeLinear", self.floats(*shape), *pair, **named)
        return self("DequantizeLinear", values, *pair, **named)

    def floats(self, *shape):
        return self.draw.uniform(-0.5, 0.5, shape).astype(np.float32)

    def bias(self, count):
        values = self.draw.integers(-9000, 9000, count).astype(np.int32)
        return self("DequantizeLinear", values, np.float32(4e-5))

    def output(self, name, scale=0.02, zero=3):
        self.outputs.append(self("QuantizeLinear", name, *self.format(scale, zero)))

    def model(self):
        code = helper.np_dtype_to_tensor_dtype(self.dtype)
        outputs = [helper.make_tensor_value_info(name, code, None) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "qdq", self.inputs, outputs, self.stored)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)])


def products(q):
    image, line, rows = q.input(2, 4, 7, 6), q.input(1, 3, 11), q.input(2, 3, 9)
    matrix = q.input(3, 9, scale=0.007, zero=20)
    for shape, attributes in [
        ((5, 4, 3, 3), {"pads": [1, 0, 2, 1], "strides": [2, 1]}),
        ((6, 2, 2, 3), {"group": 2, "dilations": [2, 1], "pads": [3, 3, 3, 3]}),
        ((8, 1, 3, 2), {"group": 4, "auto_pad": "SAME_UPPER", "strides": [2, 2]}),
        ((3, 4, 2, 2), {"auto_pad": "SAME_LOWER"}),
        ((3, 4, 1, 1), {"auto_pad": "VALID", "strides": [4, 4]}),
    ]:
        q.output(q("Conv", image, q.weights(*shape, axis=0), q.bias(shape[0]), **attributes))
    q.output(q("Relu", q("Conv", image, q.weights(3, 4, 3, 3, axis=0, dtype="uint8"))))
    trained = q("Conv", line, q.weights(4, 3, 3, axis=0, is_float=True), q.floats(4), pads=[2, 0])
    q.output(q("Clip", trained, np.float32(-0.25), np.float32(0.5)))
    q.output(q("Gemm", matrix, q.weights(5, 9, axis=0), q.bias(5), transB=1))
    q.output(q("Gemm", matrix, q.weights(9, 5, dtype="uint8"), q.floats(1, 5)))
    q.output(q("Add", q.bias(4), q("MatMul", rows, q.weights(9, 4, axis=1))))
    q.output(q("MatMul", rows, q.input(2, 9, 5, zero=30)))


def elementwise(q):
    x, y = q.input(2, 3, 4, 5), q.input(3, 1, 5, scale=0.023, zero=40)
    for operator in ("Add", "Sub", "Mul"):
        q.output(q(operator, x, y))
        q.output(q("Relu", q(operator, q.weights(4, 1), x)), scale=0.005)
    q.output(q("Add", x, x))
    for operator in ("Sigmoid", "Tanh", "LeakyRelu", "HardSwish", "Abs"):
        q.output(q(operator, x), scale=0.004)
    q.output(q("Mul", x, q("Sigmoid", q("Mul", x, np.float32(1.7)))), scale=0.004)
    q.output(y)


def reductions(q):
    x = q.input(2, 3, 7, 6)
    for attributes in [
        {"kernel_shape": [2, 2], "strides": [2, 2]},
        {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]},
        {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1], "count_include_pad": 1},
        {"kernel_shape": [2, 4], "strides": [2, 3], "ceil_mode": 1},
    ]:
        q.output(q("AveragePool", x, **attributes), scale=0.0113, zero=-9)
    q.output(q("AveragePool", q.input(1, 2, 9), kernel_shape=[3]), scale=0.004)
    q.output(q("GlobalAveragePool", x), scale=0.002)
    axes = ([np.array([-2, 1])], {}) if q.opset >= 18 else ([], {"axes": [-2, 1]})
    q.output(q("ReduceMean", x, *axes[0], keepdims=0, **axes[1]), scale=0.002)
    for axis in (-1, 1):
        q.output(q("Softmax", q.input(2, 5, 3, scale=0.008), axis=axis), scale=1 / 256, zero=-128)


def movements(q):
    x, y = q.input(1, 4, 4, 6), q.input(1, 2, 4, 6, scale=0.006, zero=11)
    for scale, zero in ((0.01, -9), (0.017, 5)):
        moved = [
            q("MaxPool", x, kernel_shape=[3, 3], pads=[1, 1, 1, 1], strides=[2, 2]),
            q("Transpose", x, perm=[0, 2, 3, 1]),
            q("Relu", q("Reshape", x, np.array([4, -1]))),
            q("Concat", x, y, axis=1),
            q("Pad", x, np.array([0, 0, 1, 2, 0, 0, 0, 1])),
            q("Resize", x, "", np.array([1, 1, 2, 2], np.float32)),
            q("Gather", x, np.array([3, 0]), axis=2),
            *q("Split", x, np.array([1, 3]), axis=1, results=2),
        ]
        for each in moved:
            q.output(each, scale, zero)


def models():
    for fill, dtype, opset in [
        *(
            (each, dtype, 19)
            for each in (products, elementwise, reductions, movements)
            for dtype in ("int8", "uint8")
        ),
        (reductions, "uint8", 11),
        (products, "int8", 13),
    ]:
        fill(q := Qdq(dtype, opset))
        yield f"{fill.__name__}_{dtype}_{opset}", q.model()
