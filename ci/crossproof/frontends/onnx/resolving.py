"""From a model as it was saved to a flat copy in which every shape is fixed."""

import math

import onnx

from crossproof.config.project import Model
from crossproof.frontends.onnx.classical import restate_classical
from crossproof.frontends.onnx.graphs import Index
from crossproof.frontends.onnx.shapes import pin_dims, pin_inputs, resolve_shapes
from crossproof.frontends.onnx.structure import flatten
from crossproof.frontends.serve import Unsupported
from crossproof.tensors.spec import MAX_TENSOR_BYTES, describe, numpy_dtype


def resolved(source: onnx.ModelProto, settings: Model) -> onnx.ModelProto:
    model = restate_classical(flatten(source))
    pin_dims(model.graph, settings.dims)
    check_sizes(model.graph, [value.name for value in model.graph.input])
    pin_inputs(model.graph, settings.ranges)
    return resolve_shapes(model, resized=bool(settings.dims))


def check_sizes(graph: onnx.GraphProto, names: list[str]) -> None:
    index = Index.of(graph)
    for name in names:
        dtype, shape = index.dtype(name), index.shapes[name]
        if math.prod(shape) * numpy_dtype(dtype).itemsize > MAX_TENSOR_BYTES:
            raise Unsupported(f"'{name}' is {describe(dtype, shape)}, over the limit of 1 GiB")
