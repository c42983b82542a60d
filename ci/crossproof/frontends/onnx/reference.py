"""The `reference` command: computes a model's expected outputs with ONNX Runtime."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import onnx
from onnx import TensorProto, helper

from crossproof import records
from crossproof.formats import traces
from crossproof.formats.jobs import Referenced, ReferenceJob
from crossproof.frontends.onnx.graphs import (
    all_names,
    attribute,
    fresh_name,
    replace,
    true_inputs,
)
from crossproof.frontends.onnx.loading import load
from crossproof.frontends.onnx.network import tensor_numbers
from crossproof.frontends.onnx.saturation import avoid_saturation
from crossproof.frontends.onnx.session import NAME, RuntimeRefusal, Session
from crossproof.frontends.serve import Unsupported, serve
from crossproof.tensors.spec import MAX_RANK


def reference(job: ReferenceJob, folder: Path) -> Referenced:
    # None of `prepare`'s rewriting is applied here, so that a mistake in it shows as a mismatch.
    model, weight_files = load(Path(job.path))
    input_names = [value.name for value in true_inputs(model.graph)]
    output_names = [value.name for value in model.graph.output]
    replace(model.graph.output, {value.name: value for value in model.graph.output}.values())
    if job.settings.dims:
        # An exporter's notes on inner shapes often hold only for the size that it traced.
        del model.graph.value_info[:]
    numbers = tensor_numbers(model.graph) if len(model.graph.node) > 1 else {}
    _keep_casts(model.graph)
    model = avoid_saturation(model)
    try:
        session = Session(model)
    except RuntimeRefusal as error:
        raise Unsupported(
            f"{NAME}, the reference, cannot load the model: {error}",
            "Give the model stored expected outputs, with `reference: {outputs: ...}`.",
        ) from error

    errors = {}
    for source, destination in zip(job.inputs, job.outputs, strict=True):
        inputs = records.decode_tensors((folder / source).read_bytes())
        try:
            outputs = session.run(dict(zip(input_names, inputs, strict=True)), output_names)
        except RuntimeRefusal as error:
            errors[destination] = f"{NAME} refused these inputs: {error}"
            continue
        tensors = [output for output in outputs if output is not None]
        if len(tensors) == len(outputs):
            (folder / destination).write_bytes(records.encode(tensors))
        else:
            errors[destination] = f"{NAME} gave an output that is not a numeric tensor"
    del session
    if job.traces and numbers:
        with suppress(RuntimeRefusal):  # A mismatch then goes without its layer.
            _write_traces(job, folder, model, numbers)
    return Referenced(name=NAME, errors=errors, reads=tuple(map(str, weight_files)))


def _write_traces(
    job: ReferenceJob, folder: Path, model: onnx.ModelProto, numbers: Mapping[str, int]
) -> None:
    """In a session of its own: making a tensor an output can change how it is rounded."""
    input_names = [value.name for value in true_inputs(model.graph)]
    listed = {value.name for value in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in numbers if n not in listed)
    session = Session(model)
    for source, destination in zip(job.inputs, job.traces, strict=True):
        inputs = records.decode_tensors((folder / source).read_bytes())
        with suppress(RuntimeRefusal):
            tensors = session.run(dict(zip(input_names, inputs, strict=True)), list(numbers))
            trace = [
                (number, tensor)
                for number, tensor in zip(numbers.values(), tensors, strict=True)
                if tensor is not None and tensor.ndim <= MAX_RANK
            ]
            (folder / destination).write_bytes(traces.encode_within_limit(trace))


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
