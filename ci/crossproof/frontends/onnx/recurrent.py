"""Restates LSTM, GRU and RNN nodes in the forms that the generator and ONNX Runtime take."""

from collections.abc import Iterator, Mapping, MutableSequence

import onnx
from onnx import NodeProto, helper

from crossproof.frontends.onnx.graphs import (
    all_names,
    all_nodes,
    attribute,
    fresh_name,
    replace,
    subgraphs,
)

_RECURRENT = frozenset({"LSTM", "GRU", "RNN", "DynamicQuantizeLSTM"})

_ACTIVATIONS = {
    name.lower(): name
    for name in (
        *("Affine", "Elu", "HardSigmoid", "LeakyRelu", "Relu", "ScaledTanh", "Sigmoid"),
        *("Softplus", "Softsign", "Tanh", "ThresholdedRelu"),
    )
}
# The activations that take each parameter, with the default of the operator of that name.
_PARAMETERS: Mapping[str, Mapping[str, float]] = {
    "activation_alpha": {
        "Affine": 1.0,
        "Elu": 1.0,
        "HardSigmoid": 0.2,
        "LeakyRelu": 0.01,
        "ScaledTanh": 1.0,
        "ThresholdedRelu": 1.0,
    },
    "activation_beta": {"Affine": 0.0, "HardSigmoid": 0.5, "ScaledTanh": 1.0},
}
_SWAP: tuple[int, ...] = (1, 0, 2)
_BATCH_FIRST_INPUTS = {0: _SWAP, 5: _SWAP, 6: _SWAP}
_BATCH_FIRST_OUTPUTS = {0: (2, 0, 1, 3), 1: _SWAP, 2: _SWAP}


def restate_for_generator(model: onnx.ModelProto) -> None:
    """It wants an alpha and a beta for every activation, even one that takes none."""
    for node in _recurrent_nodes(model):
        _spell_out_activations(node, for_each=True)


def restate_for_runtime(model: onnx.ModelProto) -> None:
    """It has other defaults than ONNX for some activations, and lacks layout 1."""
    nodes = list(_recurrent_nodes(model))
    for node in nodes:
        _spell_out_activations(node, for_each=False)
    if any(attribute(node, "layout") == 1 for node in nodes):
        taken = all_names(model.graph)
        taken |= {name for each in all_nodes(model) for name in (*each.input, *each.output)}
        for body in (model.graph.node, *(function.node for function in model.functions)):
            _put_time_first(body, taken)


def _recurrent_nodes(model: onnx.ModelProto) -> Iterator[NodeProto]:
    return filter(_is_recurrent, all_nodes(model))


def _is_recurrent(node: NodeProto) -> bool:
    """Not where a function's caller sets an attribute, whose value is unknown here."""
    is_known = node.op_type in _RECURRENT and node.domain in ("", "ai.onnx", "com.microsoft")
    return is_known and not any(item.ref_attr_name for item in node.attribute)


def _spell_out_activations(node: NodeProto, *, for_each: bool) -> None:
    written = [each.decode(errors="replace") for each in attribute(node, "activations", ())]
    names = [_ACTIVATIONS.get(each.lower(), each) for each in written]
    if node.op_type == "RNN" and attribute(node, "direction") != b"bidirectional":
        del names[1:]  # ONNX's own default has two.
    changes: dict[str, list[str] | list[float]] = {"activations": names}
    for key, defaults in _PARAMETERS.items():
        # Only an activation that takes the parameter uses a value up.
        left = iter(attribute(node, key, ()))
        changes[key] = [
            next(left, defaults[name]) if name in defaults else 0.0
            for name in names
            if for_each or name in defaults
        ]
    kept = [item for item in node.attribute if item.name not in changes]
    new = [helper.make_attribute(key, values) for key, values in changes.items() if values]
    replace(node.attribute, [*kept, *new])


def _put_time_first(body: MutableSequence[NodeProto], taken: set[str]) -> None:
    nodes: list[NodeProto] = []
    for node in body:
        for inner in subgraphs(node):
            _put_time_first(inner.node, taken)
        after = []
        if _is_recurrent(node) and attribute(node, "layout") == 1:
            replace(node.attribute, (item for item in node.attribute if item.name != "layout"))
            for position, name in enumerate(node.input):
                if name and (order := _BATCH_FIRST_INPUTS.get(position)):
                    node.input[position] = moved = fresh_name(f"{name}_by_time", taken)
                    nodes.append(helper.make_node("Transpose", [name], [moved], perm=order))
            for position, name in enumerate(node.output):
                if name and (order := _BATCH_FIRST_OUTPUTS.get(position)):
                    node.output[position] = moved = fresh_name(f"{name}_by_time", taken)
                    after.append(helper.make_node("Transpose", [moved], [name], perm=order))
        nodes += [node, *after]
    replace(body, nodes)
