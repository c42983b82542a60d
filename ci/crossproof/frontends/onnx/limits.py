"""Refuses what the runner cannot take, and names all of it at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import onnx
from onnx import NodeProto, TensorProto, ValueInfoProto

from crossproof.frontends.onnx.classical import is_restated
from crossproof.frontends.onnx.emx.generator import operator_names
from crossproof.frontends.onnx.expansion import has_definition
from crossproof.frontends.onnx.graphs import DTYPE_NAMES, describe_node, true_inputs, with_nested
from crossproof.frontends.serve import Unsupported
from crossproof.tensors.spec import MAX_RANK

_DOMAINS = {"", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training", "com.microsoft"}
_NODES_SHOWN = 3


def check_supported(model: onnx.ModelProto) -> None:
    problems = [*_operator_problems(model), *interface_problems(model.graph)]
    if model.graph.sparse_initializer:
        problems.append("sparse weights are not supported: export the model with dense ones")
    if problems:
        raise Unsupported("\n".join(problems))


def interface_problems(graph: onnx.GraphProto) -> Iterator[str]:
    for role, values in (("input", true_inputs(graph)), ("output", list(graph.output))):
        for value in values:
            if problem := _type_problem(value, must_be_typed=role == "input"):
                yield f"{role} '{value.name}' {problem}"


def _type_problem(value: ValueInfoProto, *, must_be_typed: bool) -> str:
    kind = (value.type.WhichOneof("value") or "tensor_type").removesuffix("_type")
    tensor = value.type.tensor_type
    if kind != "tensor":
        return f"is of type {kind.replace('_', ' ')}; only dense tensors are supported"
    if tensor.elem_type not in DTYPE_NAMES and (tensor.elem_type or must_be_typed):
        names = {code: name.lower() for name, code in TensorProto.DataType.items()}
        return (
            f"has element type {names.get(tensor.elem_type, tensor.elem_type)}; only bool, "
            "integers of 8 to 64 bits and floats of 16 to 64 bits are supported"
        )
    if len(tensor.shape.dim) > MAX_RANK:
        return f"has rank {len(tensor.shape.dim)}; the most supported is {MAX_RANK}"
    if must_be_typed and not tensor.HasField("shape"):
        return "has no declared rank: export the model with a shape for it"
    return ""


def _operator_problems(model: onnx.ModelProto) -> Iterator[str]:
    functions = {(function.domain, function.name): function for function in model.functions}

    def lacking(top: NodeProto, callers: Sequence[tuple[str, str]]) -> Iterator[str]:
        for node in with_nested(top):
            key = (node.domain, node.op_type)
            if key in functions and key not in callers:
                for inner in functions[key].node:
                    yield from lacking(inner, [*callers, key])
            elif not (_is_supported(node) or (node is top and has_definition(node, model))):
                yield f"{node.op_type} (domain {node.domain or 'ai.onnx'})"

    places = defaultdict(list)
    for index, node in enumerate(model.graph.node):
        for operator in dict.fromkeys(lacking(node, ())):
            places[operator].append(describe_node(node, index))
    for operator, nodes in places.items():
        more = f" and {len(nodes) - _NODES_SHOWN} more" if len(nodes) > _NODES_SHOWN else ""
        yield f"unsupported operator {operator} at {', '.join(nodes[:_NODES_SHOWN])}{more}"


def _is_supported(node: NodeProto) -> bool:
    # The generator goes by the name alone, so it would take anyone's own `Relu` for ONNX's.
    domain = "" if node.domain == "ai.onnx" else node.domain
    return is_restated(node) or (domain in _DOMAINS and node.op_type in operator_names())
