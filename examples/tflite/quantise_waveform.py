"""Writes models/waveform_int8.tflite: the weights of waveform_conv1d.onnx, in int8."""

from pathlib import Path

import numpy as np
import onnx
from builder import Builder
from onnx import numpy_helper

MODELS = Path(__file__).parents[1] / "models"
SAMPLES = 64
VALID, RELU = 1, 1
# The most that each layer gives for a wave at full level.
REACHES = (7, 32, 134)


def main() -> None:
    trained = onnx.load(MODELS / "waveform_conv1d.onnx").graph.initializer
    arrays = {each.name: numpy_helper.to_array(each) for each in trained}
    b = Builder("int8")
    samples = b.input(b.tensor((1, SAMPLES), "int8", [1.25 / 127], name="samples"))
    shape = (1, 1, SAMPLES, 1)
    x = b.layer("RESHAPE", [samples, b.integers(shape)], b.like(samples, shape, name="image"))
    for index, (stride, reach) in enumerate(zip((2, 2, 1), REACHES, strict=True)):
        weights = b.quantised(np.moveaxis(arrays[f"weights{index}"], 1, 2)[:, None], axis=0)
        channels, _, taps, _ = weights.shape
        shape, has_relu = (1, 1, (x.shape[2] - taps) // stride + 1, channels), index < 2
        scale, zero_point = (reach / 255, -128) if has_relu else (reach / 127, 0)
        made = b.tensor(shape, "int8", [scale], zero_point, name=f"conv{index}")
        options = {"strideH": 1, "strideW": stride, "fusedActivationFunction": RELU * has_relu}
        inputs = [x, weights, b.bias(x, weights, arrays[f"bias{index}"])]
        x = b.layer("CONV_2D", inputs, made, "Conv2D", padding=VALID, **options)
    x = b.layer("MEAN", [x, b.integers([1, 2])], b.like(x, (1, 4), name="logits"), "Reducer")
    scores = b.tensor((1, 4), "int8", [1 / 256], -128, name="probabilities")
    b.output(x, b.layer("SOFTMAX", [x], scores, "Softmax", beta=1.0))
    b.save(MODELS / "waveform_int8.tflite")


if __name__ == "__main__":
    main()
