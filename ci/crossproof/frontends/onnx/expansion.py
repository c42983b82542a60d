"""Replaces an operator by ONNX's own definition of it, where the generator's would not do."""

from collections.abc import Callable
from typing import Any

import onnx
from onnx import FunctionProto, NodeProto, TypeProto, helper, inliner

from crossproof.frontends.onnx.emx.generator import operator_names
from crossproof.frontends.onnx.graphs import Index, attribute, input_at, with_nested
from crossproof.frontends.onnx.names import separate_value_names
from crossproof.frontends.onnx.shapes import resolve_shapes
from crossproof.frontends.serve import Unsupported

_DOMAIN = "crossproof.expanded"
_NONPAD_KV_SEQLEN = 6

Form = Callable[[NodeProto, Index], bool]


def _with_any(*names: str) -> Form:
    return lambda node, _: any(item.name in names for item in node.attribute)


def _attention(node: NodeProto, index: Index) -> bool:
    windowed = _with_any("left_window_size", "right_window_size")(node, index)
    return windowed or bool(input_at(node, _NONPAD_KV_SEQLEN) and attribute(node, "is_causal"))


# The forms of its own operators that the generator refuses, or computes wrongly.
_MISHANDLED: dict[str, Form] = {
    "Attention": _attention,
    "CausalConvWithState": _with_any("dilation"),
    "Gemm": lambda node, index: len(index.shapes.get(node.input[0], (1, 1))) != 2,
    "HammingWindow": lambda node, _: True,
    "LinearAttention": lambda node, _: (
        attribute(node, "v_num_heads") is not None or len(node.output) > 2
    ),
    "MeanVarianceNormalization": _with_any("epsilon"),
    "SpaceToDepth": lambda node, _: attribute(node, "mode") == b"CRD",
}


def has_definition(node: NodeProto, model: onnx.ModelProto) -> bool:
    return _definition_of(node, model) is not None


def expand_operators(model: onnx.ModelProto) -> tuple[onnx.ModelProto, list[str]]:
    """The model with such operators expanded, and their names. Its shapes are and stay resolved.

    Nodes inside a subgraph are left alone.
    """
    operators: set[str] = set()
    # A definition may use another such operator.
    while bodies := _bodies(model):
        operators.update(model.graph.node[position].op_type for position in bodies)
        outputs = list(model.graph.output)
        model = resolve_shapes(_inlined(model, bodies), resized=False)
        for before, after in zip(outputs, model.graph.output, strict=True):
            # The signature is already fixed, and the engine passes bare pointers.
            if before.type != after.type:
                raise Unsupported(
                    f"ONNX's definition of {', '.join(sorted(operators))} gives output "
                    f"'{after.name}' another type or shape than the model does"
                )
    return model, sorted(operators)


def _bodies(model: onnx.ModelProto) -> dict[int, FunctionProto]:
    index = Index.of(model.graph)
    return {
        position: body
        for position, node in enumerate(model.graph.node)
        if _needs_expanding(node, index) and (body := _body(node, model, index))
    }


def _inlined(model: onnx.ModelProto, bodies: dict[int, FunctionProto]) -> onnx.ModelProto:
    calling = onnx.ModelProto()
    calling.CopyFrom(model)
    for position, body in bodies.items():
        call = calling.graph.node[position]
        call.domain, call.op_type = body.domain, body.name = _DOMAIN, f"node{position}"
        given = {item.name for item in call.attribute}
        call.attribute.extend(item for item in body.attribute_proto if item.name not in given)
        # The name carries the layer's number.
        for inner in (nested for top in body.node for nested in with_nested(top)):
            inner.name = f"{call.name}_{inner.op_type}"
        calling.functions.append(body)
    calling.opset_import.append(helper.make_opsetid(_DOMAIN, 1))
    expanded = inliner.inline_local_functions(calling)
    expanded.ClearField("opset_import")
    expanded.opset_import.extend(model.opset_import)
    separate_value_names(expanded.graph)
    return expanded


def _needs_expanding(node: NodeProto, index: Index) -> bool:
    if form := _MISHANDLED.get(node.op_type):
        return form(node, index)
    return node.op_type not in operator_names()


def _definition_of(node: NodeProto, model: onnx.ModelProto) -> tuple[Any, int] | None:
    """The schema of a standard operator that has a body, and the opset of the body to use."""
    standard = ("", "ai.onnx")
    opset = max((each.version for each in model.opset_import if each.domain in standard), default=0)
    # A later opset may define it otherwise. Protobuf gives bytes for a name that is not UTF-8.
    if not (0 < opset <= onnx.defs.onnx_opset_version() and isinstance(node.op_type, str)):
        return None
    if node.domain not in standard or not onnx.defs.has(node.op_type, opset):
        return None
    schema: Any = onnx.defs.get_schema(node.op_type, opset)  # Its stub omits the bodies.
    versions = (*schema.function_opset_versions, *schema.context_dependent_function_opset_versions)
    usable = [version for version in versions if version <= opset]
    return (schema, max(usable)) if usable else None


def _body(node: NodeProto, model: onnx.ModelProto, index: Index) -> FunctionProto | None:
    definition = _definition_of(node, model)
    if not definition or not index.types.keys() >= set(node.input) - {""}:
        return None
    schema, version = definition
    if version in schema.function_opset_versions:
        encoded = schema.get_function_with_opset_version(version)
    else:
        encoded = schema.get_context_dependent_function_with_opset_version(
            version,
            node.SerializeToString(),
            [_type_of(name, index).SerializeToString() for name in node.input],
        )
    body = FunctionProto.FromString(encoded)
    if not body.node:
        return None
    # The inliner passes over a function with other opsets than the model's.
    body.ClearField("opset_import")
    body.opset_import.extend(model.opset_import)
    body.attribute_proto.extend(
        item.default_value for item in schema.attributes.values() if item.default_value.name
    )
    return body


def _type_of(name: str, index: Index) -> TypeProto:
    if not name:
        return TypeProto()
    return helper.make_tensor_type_proto(index.types[name], index.shapes.get(name))
