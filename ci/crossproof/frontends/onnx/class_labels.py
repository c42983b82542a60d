"""Gives a scikit-learn classifier the outputs that firmware would take from it.

Its exporter wraps the scores in a dictionary for each row, and may give the label as text.
"""

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper

from crossproof.frontends.onnx.graphs import attribute, replace

_NAMES = "classlabels_strings"


def number_classes(graph: GraphProto) -> None:
    """The scores become a plain tensor, and a class's name becomes its position."""
    has_names = any(attribute(node, _NAMES) for node in graph.node)
    retyped: dict[str, int] = {}
    for node in (each for each in graph.node if each.domain == "ai.onnx.ml"):
        if node.op_type == "ZipMap":
            node.op_type, node.domain = "Identity", ""
            del node.attribute[:]
            retyped |= dict.fromkeys(node.output, TensorProto.FLOAT)
        elif names := attribute(node, _NAMES):
            key = f"classlabels_int{'64' * (node.op_type == 'TreeEnsembleClassifier')}s"
            kept = (each for each in node.attribute if each.name != _NAMES)
            replace(node.attribute, [*kept, helper.make_attribute(key, list(range(len(names))))])
    if has_names:
        _without_text(graph)
        texts = (e for e in graph.output if e.type.tensor_type.elem_type == TensorProto.STRING)
        retyped |= {each.name: TensorProto.INT64 for each in texts}
    for output in graph.output:
        if output.name in retyped:
            output.CopyFrom(helper.make_tensor_value_info(output.name, retyped[output.name], None))
    if retyped:
        del graph.value_info[:]


def _without_text(graph: GraphProto) -> None:
    for tensor in graph.initializer:
        if tensor.data_type == TensorProto.STRING:
            positions = np.arange(len(tensor.string_data), dtype=np.int64).reshape(tensor.dims)
            tensor.CopyFrom(numpy_helper.from_array(positions, tensor.name))
    for node in graph.node:
        for item in node.attribute:
            if (node.op_type, item.name, item.i) == ("Cast", "to", TensorProto.STRING):
                item.i = TensorProto.INT64
