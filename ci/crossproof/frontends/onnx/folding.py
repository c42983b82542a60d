"""Works out the integer arithmetic on shapes that ONNX's inference does not follow.

No node gives way to its result. Only the operands that set a shape are redirected to constants, so
a value that is also data, or an output, is still computed on the target.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, helper, numpy_helper

from crossproof.frontends.onnx.data_dependent_shapes import shape_operands
from crossproof.frontends.onnx.graphs import (
    Index,
    all_names,
    attribute,
    fresh_name,
    input_at,
    replace,
    with_nested,
)
from crossproof.tensors.spec import Array

_MOST_ELEMENTS = 64
# None of these gives many more elements than it takes.
_FOLDED = frozenset(
    {
        *("Abs", "Add", "Div", "Max", "Min", "Mod", "Mul", "Neg", "ReduceProd", "Sub"),
        *("And", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Not", "Or", "Where"),
        *("Cast", "Concat", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Unsqueeze"),
        "Transpose",
    }
)
# The position of the input that is their result's shape.
_FILLING = {"ConstantOfShape": 0, "Expand": 1}


def fold_shape_arithmetic(model: onnx.ModelProto) -> bool:
    """Store each operand that sets a shape, and replace each `If` that shapes decide by its branch.

    Returns whether anything changed. If so, inference may now get further.
    """
    graph, index = model.graph, Index.of(model.graph)
    computed = _computed_values(model, index)
    taken = all_names(graph)
    stored: dict[str, str] = {}
    for node in (nested for top in graph.node for nested in with_nested(top)):
        for position in shape_operands(node):
            if (name := input_at(node, position)) in computed:
                if name not in stored:
                    stored[name] = fresh_name(f"{name}_folded", taken)
                    graph.initializer.append(numpy_helper.from_array(computed[name], stored[name]))
                node.input[position] = stored[name]

    nodes: list[NodeProto] = []
    decided = False
    for node in graph.node:
        name = input_at(node, 0) if node.op_type == "If" else ""
        condition = computed.get(name, index.constant(name))
        if condition is not None and condition.size == 1:
            nodes += _chosen_branch(node, bool(condition.item()), graph)
            decided = True
        else:
            nodes.append(node)
    replace(graph.node, nodes)
    return bool(stored) or decided


def _computed_values(model: onnx.ModelProto, index: Index) -> dict[str, Array]:
    """The small integer results that no input's values affect."""
    opsets = {each.domain: each.version for each in model.opset_import}
    known = {
        name: value
        for name, tensor in index.stored.items()
        if math.prod(tensor.dims) <= _MOST_ELEMENTS
        and _is_foldable(value := numpy_helper.to_array(tensor))
    }
    for node in model.graph.node:
        if (result := _result(node, index, known, opsets)) is not None:
            known[node.output[0]] = result
    return {name: value for name, value in known.items() if name not in index.stored}


def _is_foldable(value: Array) -> bool:
    return value.dtype.kind in "biu" and value.size <= _MOST_ELEMENTS


def _result(
    node: NodeProto, index: Index, known: Mapping[str, Array], opsets: dict[str, int]
) -> Array | None:
    if node.domain:
        return None
    if node.op_type in ("Shape", "Size"):
        if (shape := index.shapes.get(node.input[0])) is None:
            return None
        dims = shape[attribute(node, "start") : attribute(node, "end")]
        return np.array(dims if node.op_type == "Shape" else math.prod(dims), np.int64)
    operands = set(node.input) - {""}
    if node.op_type not in (*_FOLDED, *_FILLING) or not operands <= known.keys():
        return None
    wanted = known.get(input_at(node, _FILLING[node.op_type])) if node.op_type in _FILLING else None
    if wanted is not None and math.prod(wanted.ravel().tolist()) > _MOST_ELEMENTS:
        return None
    from onnx.reference import ReferenceEvaluator

    graph = helper.make_graph(
        [node], "folded", [], [helper.make_empty_tensor_value_info(node.output[0])]
    )
    try:
        with np.errstate(all="raise"):
            evaluator = ReferenceEvaluator(graph, opsets)
            (result,) = evaluator.run(None, {name: known[name] for name in operands})
    except Exception:  # Any at all, for a node that is invalid. Inference or the run will say so.
        return None
    return np.asarray(result) if _is_foldable(np.asarray(result)) else None


def _chosen_branch(node: NodeProto, condition: bool, outer: GraphProto) -> Iterator[NodeProto]:
    """No other graph may have the names of its values."""
    branch: GraphProto = attribute(node, "then_branch" if condition else "else_branch")
    outer.initializer.extend(branch.initializer)
    yield from branch.node
    for value, name in zip(branch.output, node.output, strict=True):
        if name:
            yield helper.make_node("Identity", [value.name], [name], node.name)
