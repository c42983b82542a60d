"""Trains the example models, and prints each one's accuracy on data that it has not seen."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper
from onnxruntime import quantization
from sklearn.datasets import load_digits  # type: ignore[import-untyped]
from sklearn.model_selection import train_test_split  # type: ignore[import-untyped]
from training import Array, Conv, train

HERE = Path(__file__).parent
MODELS = HERE / "models"
RECORDED_DIGITS = 10
WAVE_SAMPLES = 64


def main() -> None:
    digits = load_digits()
    images = (digits.images[:, None] / 16).astype(np.float32)
    x, x_test, y, y_test = train_test_split(
        images, digits.target, test_size=0.25, random_state=0, stratify=digits.target
    )
    report(make_digits_mlp(x, y), x_test, y_test)
    report(make_digits_cnn_int8(x, y), x_test, y_test)
    one_of_each = [np.flatnonzero(y_test == digit)[0] for digit in range(RECORDED_DIGITS)]
    np.save(HERE / "recordings" / "digits.npy", x_test[one_of_each])

    rng = np.random.default_rng(0)
    report(make_waveform_conv1d(*waveforms(rng, 3000)), *waveforms(rng, 1000))
    make_noise_gate()


def make_digits_mlp(x: Array, labels: Array) -> Path:
    rng = np.random.default_rng(1)
    # A convolution that covers its whole input is a dense layer.
    layers = [Conv.random(rng, (32, 1, 8, 8)), Conv.random(rng, (10, 32, 1, 1))]
    train(layers, x, labels, rng, epochs=40)
    nodes = [
        node("Flatten", ["image"], "pixels"),
        node("Gemm", ["pixels", "weights0", "bias0"], "dense0", transB=1),
        node("Relu", ["dense0"], "relu0"),
        node("Gemm", ["relu0", "weights1", "bias1"], "dense1", transB=1),
        node("Softmax", ["dense1"], "probabilities"),
        node("ArgMax", ["dense1"], "digit", axis=1, keepdims=0),
    ]
    outputs = [
        floats("probabilities", ["batch", 10]),
        helper.make_tensor_value_info("digit", TensorProto.INT64, ["batch"]),
    ]
    weights = [layer.weights.reshape(len(layer.bias), -1) for layer in layers]
    image = floats("image", ["batch", 1, 8, 8])
    return save(MODELS / "digits_mlp.onnx", nodes, image, outputs, stored(layers, weights))


def make_digits_cnn_int8(x: Array, labels: Array) -> Path:
    rng = np.random.default_rng(2)
    layers = [
        Conv.random(rng, (8, 1, 3, 3), padding=1),
        Conv.random(rng, (16, 8, 3, 3), stride=2, padding=1),
        Conv.random(rng, (16, 16, 3, 3), stride=2, padding=1),
        Conv.random(rng, (10, 16, 2, 2)),
    ]
    train(layers, x, labels, rng, epochs=20)
    nodes = [*convolutions(layers, "image", axes=2), node("Flatten", ["conv3"], "logits")]
    image, logits = floats("image", ["batch", 1, 8, 8]), floats("logits", ["batch", 10])
    weights = stored(layers, [layer.weights for layer in layers])
    path = MODELS / "digits_cnn_int8.onnx"
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            save(Path(folder, "digits_cnn_int8.onnx"), nodes, image, [logits], weights),
            path,
            Calibration(x),
            quant_format=quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            per_channel=True,
        )
    return path


def make_waveform_conv1d(x: Array, labels: Array) -> Path:
    rng = np.random.default_rng(3)
    layers = [
        Conv.random(rng, (8, 1, 1, 7), stride=2),
        Conv.random(rng, (16, 8, 1, 5), stride=2),
        Conv.random(rng, (4, 16, 1, 1)),
    ]
    train(layers, x[:, :, None], labels, rng, epochs=15)
    nodes = [
        *convolutions(layers, "samples", axes=1),
        node("GlobalAveragePool", ["conv2"], "pooled"),
        node("Flatten", ["pooled"], "logits"),
    ]
    samples, logits = floats("samples", ["batch", 1, WAVE_SAMPLES]), floats("logits", ["batch", 4])
    weights = stored(layers, [layer.weights[:, :, 0] for layer in layers])
    return save(MODELS / "waveform_conv1d.onnx", nodes, samples, [logits], weights)


def make_noise_gate() -> Path:
    """One frame of a spectrum in, and the same gated. The caller keeps two kinds of state."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        noise_gate (float[1,16,1] frame, float[1,16,2] frames_in, float[1,1,12] hidden_in)
                => (float[1,16,1] gated, float[1,16,2] frames_out, float[1,1,12] hidden_out)
                <int64[1] one = {1}, int64[1] three = {3}, int64[1] last = {2}> {
            frames = Concat<axis = 2>(frames_in, frame)
            frames_out = Slice(frames, one, three, last)
            features = Conv(frames, taps)
            step = Transpose<perm = [2, 0, 1]>(features)
            steps, hidden_out = GRU<hidden_size = 12>(step, w, r, "", "", hidden_in)
            levels = MatMul(hidden_out, dense)
            gains = Sigmoid(levels)
            column = Transpose<perm = [0, 2, 1]>(gains)
            gated = Mul(frame, column)
        }""")
    rng = np.random.default_rng(4)
    shapes = {"taps": (8, 16, 3), "w": (1, 36, 8), "r": (1, 36, 12), "dense": (12, 16)}
    for name, shape in shapes.items():
        weights = rng.normal(0, 0.3, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weights, name))
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path := MODELS / "noise_gate.onnx")
    return path


def waveforms(rng: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Noisy sine, square and sawtooth waves of any pitch, phase and level, and plain noise."""
    cycles, start, level = rng.uniform((2, 0, 0.4), (6, 1, 1), (count, 3)).T[:, :, None]
    phase = (cycles * np.arange(WAVE_SAMPLES) / WAVE_SAMPLES + start) % 1
    noise = rng.uniform(-1, 1, phase.shape)
    kinds = np.stack([np.sin(2 * np.pi * phase), np.sign(0.5 - phase), 2 * phase - 1, noise])
    labels = rng.integers(len(kinds), size=count)
    waves = level * kinds[labels, np.arange(count)] + rng.normal(0, 0.1, phase.shape)
    return waves[:, None].astype(np.float32), labels


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: Array) -> None:
        self._batches = iter([{"image": images}])

    def get_next(self) -> dict[str, Array] | None:
        return next(self._batches, None)


def convolutions(layers: Sequence[Conv], source: str, axes: int) -> list[NodeProto]:
    nodes = []
    for i, layer in enumerate(layers):
        geometry = {"strides": [layer.stride] * axes, "pads": [layer.padding] * 2 * axes}
        nodes.append(node("Conv", [source, f"weights{i}", f"bias{i}"], f"conv{i}", **geometry))
        source = f"relu{i}"
        nodes.append(node("Relu", [f"conv{i}"], source))
    return nodes[:-1]


def node(operator: str, inputs: Sequence[str], output: str, **attributes: object) -> NodeProto:
    made = helper.make_node(operator, inputs, [output], name=output)
    made.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
    return made


def floats(name: str, shape: Sequence[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def stored(layers: Sequence[Conv], weights: Sequence[Array]) -> list[TensorProto]:
    arrays = {f"weights{i}": array for i, array in enumerate(weights)}
    arrays |= {f"bias{i}": layer.bias for i, layer in enumerate(layers)}
    return [numpy_helper.from_array(a.astype(np.float32), name) for name, a in arrays.items()]


def save(
    path: Path,
    nodes: Sequence[NodeProto],
    source: onnx.ValueInfoProto,
    outputs: Sequence[onnx.ValueInfoProto],
    weights: Sequence[TensorProto],
) -> Path:
    graph = helper.make_graph(nodes, path.stem, [source], outputs, weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)
    return path


def report(path: Path, x: Array, labels: Array) -> None:
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")  # Exact int8 on any x86.
    session = onnxruntime.InferenceSession(path, options)
    scores = session.run(None, {session.get_inputs()[0].name: x})[0]
    right = int((scores.argmax(1) == labels).sum())
    print(f"{path.name}: {right} of {len(x)} ({right / len(x):.1%}), {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
