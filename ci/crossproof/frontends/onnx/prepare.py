"""The `prepare` command: describes an ONNX model, and turns it into C."""

import re
from collections.abc import Iterator
from pathlib import Path

import onnx

from crossproof.base.wording import at_most, counted
from crossproof.formats.jobs import LayerReference, Prepared, PrepareJob
from crossproof.frontends.onnx.data_dependent_shapes import data_dependent_nodes
from crossproof.frontends.onnx.emx.generator import Generated, GeneratorRefusal, generate
from crossproof.frontends.onnx.engine import HALF_HEADER, INTEGER_HEADER, write_engine
from crossproof.frontends.onnx.expansion import expand_operators
from crossproof.frontends.onnx.fixed_outputs import fixed_outputs
from crossproof.frontends.onnx.graphs import Index, describe_node
from crossproof.frontends.onnx.halves import widen_halves
from crossproof.frontends.onnx.limits import check_supported, interface_problems
from crossproof.frontends.onnx.loading import load
from crossproof.frontends.onnx.names import separate_node_names
from crossproof.frontends.onnx.network import (
    network_of,
    rounds_to_float32,
    tensor_numbers,
    with_integer_layers,
    with_memory,
    without_tensors,
)
from crossproof.frontends.onnx.qdq.groups import find_groups
from crossproof.frontends.onnx.qdq.lowering import layers_in_float, lower_for_target
from crossproof.frontends.onnx.quantisation import output_step
from crossproof.frontends.onnx.ranges import input_ranges
from crossproof.frontends.onnx.recurrent import restate_for_generator
from crossproof.frontends.onnx.resizing import restate_resizes
from crossproof.frontends.onnx.resolving import check_sizes, resolved
from crossproof.frontends.onnx.shapes import FIXED_SHAPES
from crossproof.frontends.onnx.structure import (
    isolate_outputs,
    rename_for_c,
    store_empty_results,
)
from crossproof.frontends.onnx.weights import fold_moved_weights
from crossproof.frontends.serve import Unsupported, serve
from crossproof.tensors.spec import (
    InputSpec,
    OutputSpec,
    Signature,
)

_NAMED = 20
_RANDOM_OPERATORS = frozenset({"Bernoulli", "RandomUniform", "RandomUniformLike"})


def prepare(job: PrepareJob, folder: Path) -> Prepared:
    source, weight_files = load(Path(job.path))
    check_supported(source)
    model = resolved(source, job.settings)
    if problems := list(interface_problems(model.graph)):
        raise Unsupported("\n".join(problems))
    check_sizes(model.graph, [value.name for value in model.graph.output])
    signature = signature_of(model.graph)
    warnings = list(_warnings(model.graph))
    network = network_of(source.graph).model_copy(
        update={
            "fixed": fixed_outputs(model.graph),
            "rounds_to_float32": rounds_to_float32(model.graph),
        }
    )

    groups = find_groups(source, Index.of(model.graph))
    if groups:
        lower_for_target(model.graph, groups, source.graph)
        network = with_integer_layers(network, source.graph, model.graph, groups)
    warnings += _left_in_float(model.graph, source.graph)
    network = without_tensors(network, source.graph, fold_moved_weights(model))
    model, expanded = expand_operators(model)
    warnings += (
        f"{operator} is built from ONNX's definition of it in simpler operators, because "
        "emx-onnx-cgen lacks it or gets this form of it wrong."
        for operator in expanded
    )
    store_empty_results(model.graph)
    restate_resizes(model.graph)
    restate_for_generator(model)
    isolate_outputs(model.graph)
    halves = widen_halves(model)
    if halves and any(spec.dtype in ("float32", "float64") for spec in signature.outputs):
        warnings.append(
            "it uses 16-bit floats but has wider outputs, whose default tolerance may be too "
            "tight for it. If so, set `tolerance` to suit the 16-bit type."
        )
    generated = None
    if model.graph.output:
        generated, old_names = _generate(model, source)
        stored = "".join(f"\n{each.symbol} = {{" for each in generated.weights)
        network = with_memory(network, generated.arena, generated.code + stored, old_names)
    headers = [HALF_HEADER] * bool(halves) + [INTEGER_HEADER] * bool(groups)
    return Prepared(
        signature=signature,
        sources=write_engine(folder, signature, generated, headers),
        reads=tuple(map(str, weight_files)),
        warnings=tuple(warnings),
        network=network,
        layer_reference=LayerReference(by="command", name="ONNX Runtime"),
        traces_uncounted=True,
    )


def signature_of(graph: onnx.GraphProto) -> Signature:
    index, ranges = Index.of(graph), input_ranges(graph)
    inputs = [
        InputSpec(
            name=name, dtype=index.dtype(name), shape=index.shapes[name], range=ranges.get(name)
        )
        for name in (value.name for value in graph.input)
    ]
    outputs = [
        OutputSpec(
            name=name,
            dtype=index.dtype(name),
            shape=index.shapes[name],
            step=output_step(name, index),
        )
        for name in (value.name for value in graph.output)
    ]
    return Signature(inputs=tuple(inputs), outputs=tuple(outputs))


def _left_in_float(graph: onnx.GraphProto, source: onnx.GraphProto) -> Iterator[str]:
    layers = [(source.node[at], at) for at in layers_in_float(graph)]
    if names := [f"{node.op_type} at {describe_node(node, at)}" for node, at in layers]:
        yield (
            f"this quantised (QDQ) model has {counted(len(names), 'layer')} computed in float, "
            f"whose figures are not those of integer kernels: {', '.join(at_most(_NAMED, names))}."
        )


def _warnings(graph: onnx.GraphProto) -> Iterator[str]:
    shaping = {name: node.op_type for node, name in data_dependent_nodes(graph)}
    for source, operator in shaping.items():
        yield (
            f"the values of input '{source}' set the shape that {operator} gives, and the C is "
            "fixed to the shape that the model declares. Use recorded inputs that give it."
        )
    for operator in sorted({node.op_type for node in graph.node} & _RANDOM_OPERATORS):
        yield f"{operator} draws different numbers on the target and in the reference."


def _generate(model: onnx.ModelProto, source: onnx.ModelProto) -> tuple[Generated, dict[str, str]]:
    """Also the name that each tensor had, by its name in the C."""
    numbers = tensor_numbers(source.graph) if len(source.graph.node) > 1 else {}
    plain = Index.of(model.graph).types  # Neither sequences nor optionals.
    dependent = next(data_dependent_nodes(model.graph), None)
    separate_node_names(model)
    old_names = rename_for_c(model.graph)
    traced = {
        new: numbers[old] for new, old in old_names.items() if old in numbers and old in plain
    }
    try:
        return generate(model, traced), old_names
    except GeneratorRefusal as error:
        reason = re.sub(r"\bt\d+_\w*", lambda found: old_names.get(found[0], found[0]), str(error))
        if "requires static shapes" in reason and dependent:
            node, name = dependent
            reason = (
                f"it needs fixed shapes, and the values of input '{name}' "
                f"set the shape that {node.op_type} gives"
            )
        what, remedy = "the model", ""
        if error.layer is not None:
            node = source.graph.node[error.layer]
            remedy = FIXED_SHAPES if node.op_type == "If" else ""
            what = (
                f"{node.op_type} (domain {node.domain or 'ai.onnx'}) "
                f"at {describe_node(node, error.layer)}"
            )
        raise Unsupported(f"emx-onnx-cgen cannot generate {what}: {reason}", remedy) from error


if __name__ == "__main__":
    serve(PrepareJob, prepare)
