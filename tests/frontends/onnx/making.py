"""Makes models from ONNX's text format, and calls the runner's commands on them."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from crossproof import records
from crossproof.config.project import Model
from crossproof.formats.jobs import PrepareJob, ReferenceJob
from crossproof.frontends.onnx.prepare import prepare
from crossproof.frontends.onnx.reference import reference

_HEADER = '<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1, "acme": 1]>'


def parse(text, **weights):
    """`text` is like `(float[2] x) => (float[2] y) { y = Relu(x) }`."""
    model = onnx.parser.parse_model(f"{_HEADER} model {text}")
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(array), name) for name, array in weights.items()
    )
    return model


def saved(folder, model):
    if isinstance(model, Path):
        return model
    path = folder / "model.onnx"
    onnx.save(parse(model) if isinstance(model, str) else model, path)
    return path


def prepared(folder, model, **settings):
    path = str(saved(folder, model))
    return prepare(PrepareJob(path=path, settings=Model(path=path, **settings)), folder)


def referenced(folder, model, *input_sets):
    """The answer, and the outputs that were written, as `out0`, `out1` and so on."""
    path = str(saved(folder, model))
    inputs = tuple(f"in{number}" for number in range(len(input_sets)))
    outputs = tuple(f"out{number}" for number in range(len(input_sets)))
    for name, tensors in zip(inputs, input_sets, strict=True):
        (folder / name).write_bytes(records.encode(tensors))
    job = ReferenceJob(path=path, settings=Model(path=path), inputs=inputs, outputs=outputs)
    answer = reference(job, folder)
    return answer, {
        file.name: records.decode_tensors(file.read_bytes()) for file in folder.glob("out*")
    }


def with_external_weights(folder):
    weights = np.random.default_rng(0).normal(size=(16, 8)).astype(np.float32)
    model = parse(
        "(float[2,16] x) => (float[2,8] y) { p = MatMul(x, w) y = Add(p, b) }",
        w=weights,
        b=weights[0],
    )
    path = folder / "external.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    return path
