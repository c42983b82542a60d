"""Operators that only move or choose elements, which therefore run on the integers as they are."""

from dataclasses import replace

import numpy as np
from onnx import NodeProto

from crossproof.frontends.onnx import graphs
from crossproof.frontends.onnx.graphs import REARRANGING, Index, attribute, input_at
from crossproof.frontends.onnx.qdq.builder import IntegerOperator, NodeWriter
from crossproof.frontends.onnx.qdq.elementwise import every_value, lookup, table_of
from crossproof.frontends.onnx.qdq.operands import Operand, bytes_behind, require
from crossproof.tensors.spec import Array

# ONNX Runtime has the two that are left out only in float.
MOVING = (REARRANGING | {"Concat", "MaxPool", "Pad", "Resize"}) - {"DepthToSpace", "SpaceToDepth"}


def movement(
    node: NodeProto, index: Index, result: Operand, moved: str, opset: int
) -> IntegerOperator:
    """`moved` is the one of its outputs that is quantised to `result`."""
    _check(node, index, opset)
    count = len(node.input) if node.op_type == "Concat" else 1
    sources = [bytes_behind(name, index) for name in node.input[:count]]
    tables = [
        None
        if each.has_format_of(result) and result.limits == (0, 255)
        else table_of(every_value(each), result)
        for each in sources
    ]

    def add(write: NodeWriter) -> None:
        names = [write.name_of(each) for each in sources]
        for at, (source, table) in enumerate(zip(sources, tables, strict=True)):
            if table is not None:
                names[at] = write.fresh(f"{source.name} requantised")
                converted = replace(result, name=names[at], shape=source.shape)
                write.declare(converted)
                lookup(source, table, converted)(write)
        if node.op_type == "Split":
            write("Slice", names[0], *_bounds(node, index, moved))
        else:
            # This graph's own node, whose other inputs may have been folded.
            write.nodes.append(NodeProto())
            write.nodes[-1].CopyFrom(write.index.producers[moved])
            inputs = [*names, *write.nodes[-1].input[count:]]
            if node.op_type == "Pad":
                fill = table_of(np.zeros(()), result)
                inputs[2:3] = [write.name_of(np.asarray(fill))]
            graphs.replace(write.nodes[-1].input, inputs)
        graphs.replace(write.nodes[-1].output, [result.name])

    return add


def _check(node: NodeProto, index: Index, opset: int) -> None:
    match node.op_type:
        case "MaxPool":
            require(opset >= 12 and not any(node.output[1:]))
        case "Resize":
            require(attribute(node, "mode", b"nearest") == b"nearest")
            require(attribute(node, "coordinate_transformation_mode") != b"tf_crop_and_resize")
        case "Pad":
            fill = index.constant(node.input[2]) if input_at(node, 2) else np.zeros(())
            require(opset >= 11 and fill is not None and not fill.any())
        case "Split":
            require(all(name in index.shapes for name in node.output))


def _bounds(split: NodeProto, index: Index, part: str) -> list[Array]:
    """Each part has a QuantizeLinear of its own, so is a Slice of its own."""
    axis, outputs = attribute(split, "axis", 0), list(split.output)
    start = sum(index.shapes[name][axis] for name in outputs[: outputs.index(part)])
    return [np.array([each], np.int64) for each in (start, start + index.shapes[part][axis], axis)]
