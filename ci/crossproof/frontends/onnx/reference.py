"""The `reference` command: computes a model's expected outputs with ONNX Runtime."""

from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import onnx
from onnx import TensorProto, helper

from crossproof.formats.jobs import Referenced, ReferenceJob
from crossproof.frontends.onnx.graphs import (
    Index,
    all_names,
    attribute,
    fresh_name,
    names_defined,
    replace,
    true_inputs,
)
from crossproof.frontends.onnx.loading import load
from crossproof.frontends.onnx.network import tensor_numbers
from crossproof.frontends.onnx.qdq.check import lower_and_check
from crossproof.frontends.onnx.qdq.groups import find_groups, has_groups
from crossproof.frontends.onnx.resolving import resolved
from crossproof.frontends.onnx.saturation import avoid_saturation
from crossproof.frontends.onnx.session import NAME, RuntimeRefusal, Session
from crossproof.frontends.onnx.undefined import first_undefined
from crossproof.frontends.reference_runs import runs_of
from crossproof.frontends.serve import Unsupported, serve
from crossproof.tensors.spec import MAX_RANK


def reference(job: ReferenceJob, folder: Path) -> Referenced:
    # Of `prepare`'s rewriting only the integer operators come here, and they are checked against
    # the original. So a mistake in any of it shows.
    model, weight_files = load(Path(job.path))
    groups = (
        find_groups(model, Index.of(resolved(model, job.settings).graph))
        if has_groups(model)
        else []
    )
    input_names = [value.name for value in true_inputs(model.graph)]
    output_names = [value.name for value in model.graph.output]
    replace(model.graph.output, {value.name: value for value in model.graph.output}.values())
    if job.settings.dims:
        # An exporter's notes on inner shapes often hold only for the size that it traced.
        del model.graph.value_info[:]
    nodes = [deepcopy(node) for node in model.graph.node]
    _keep_casts(model.graph)
    model = avoid_saturation(model)
    check = lower_and_check(model, groups, nodes) if groups else None
    try:
        session = Session(model)
        check_session = check and Session(check.model)
    except RuntimeRefusal as error:
        raise Unsupported(
            f"{NAME}, the reference, cannot load the model: {error}",
            "Give the model stored expected outputs, with `reference: {outputs: ...}`.",
        ) from error

    errors = {}
    for run in runs_of(job, folder):
        feeds = dict(zip(input_names, run.inputs, strict=True))
        try:
            outputs = session.run(feeds, output_names)
            if check and check_session:
                check.verify(check_session, feeds)
        except RuntimeRefusal as error:
            errors[run.name] = f"{NAME} refused these inputs: {error}"
            continue
        tensors = [output for output in outputs if output is not None]
        if len(tensors) == len(outputs):
            run.outputs = tensors
        else:
            errors[run.name] = f"{NAME} gave an output that is not a numeric tensor"
    del session, check_session
    undefined: dict[str, str] = {}
    with suppress(RuntimeRefusal):  # The layers then go uncompared.
        undefined = _examine_layers(job, folder, model, nodes) if job.traces or job.screened else {}
    reads = tuple(map(str, weight_files))
    return Referenced(
        name=NAME,
        follows_calls=True,
        feeds_state=True,
        errors=errors,
        undefined=undefined,
        reads=reads,
    )


def _examine_layers(
    job: ReferenceJob, folder: Path, model: onnx.ModelProto, nodes: list[onnx.NodeProto]
) -> dict[str, str]:
    """Writes the traces, and finds the runs that ONNX leaves undefined.

    In a session of its own: making a tensor an output can change how it is rounded.
    """
    input_names = [value.name for value in true_inputs(model.graph)]
    numbers = tensor_numbers(onnx.GraphProto(node=nodes)) if len(nodes) > 1 else {}
    computed = names_defined(model.graph)
    numbers = {name: number for name, number in numbers.items() if name in computed}
    listed = {value.name for value in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in numbers if n not in listed)
    session = Session(model) if numbers else None
    undefined, screened = {}, set(job.screened)
    for run in runs_of(job, folder):
        if not (run.wants_trace or run.name in screened):
            continue
        values = dict(zip(input_names, run.inputs, strict=True))
        with suppress(RuntimeRefusal):
            tensors = session.run(values, list(numbers)) if session else []
            values |= {
                name: each for name, each in zip(numbers, tensors, strict=True) if each is not None
            }
            run.trace = [
                (number, values[name])
                for name, number in numbers.items()
                if name in values and values[name].ndim <= MAX_RANK
            ]
        if run.name in screened and (why := first_undefined(nodes, values)):
            undefined[run.name] = why
    return undefined


def _keep_casts(graph: onnx.GraphProto) -> None:
    """Cast to float16, back, and to float16 again, which by ONNX's rules changes nothing.

    Even unoptimised, ONNX Runtime drops a cast to float16 before a node that it runs in float32.
    """
    taken = all_names(graph)
    nodes = []
    for node in graph.node:
        nodes.append(node)
        if node.op_type == "Cast" and attribute(node, "to") == TensorProto.FLOAT16:
            result = node.output[0]
            narrow, wide = fresh_name(result, taken), fresh_name(result, taken)
            node.output[0] = narrow
            nodes += [
                helper.make_node("Cast", [narrow], [wide], to=TensorProto.FLOAT),
                helper.make_node("Cast", [wide], [result], to=TensorProto.FLOAT16),
            ]
    if len(nodes) > len(graph.node):
        replace(graph.node, nodes)


if __name__ == "__main__":
    serve(ReferenceJob, reference)
