"""A .tflite model's layers, by the numbers in faults and traces."""

from collections.abc import Mapping, Sequence

from crossproof.frontends.tflite.graph import Operator, Subgraph, Tensor, traced_by
from crossproof.frontends.tflite.schedule import reads
from crossproof.tensors.layers import Layer, Network


def network_of(
    graph: Subgraph, operators: Sequence[Operator], kernels: Mapping[str, str]
) -> Network:
    """`kernels` has the model's own functions, by operator."""
    layers = []
    written: set[Tensor] = set()
    varying = set(graph.inputs)
    for operator in operators:
        given, traced, kernel = reads(operator), traced_by(operator), kernels.get(operator.name)
        if any(each in varying or each.is_variable for each in given):
            varying.update(operator.outputs)
        layers.append(
            Layer(
                number=operator.number,
                operator=operator.name,
                name=short_name(traced[0]) if traced else "",
                reads=tuple(each.number for each in given if each in written),
                writes=tuple(each.number for each in traced),
                note=f"your kernel {kernel}" if kernel else "",
                is_exact=all(each.dtype != "float32" for each in operator.outputs),
            )
        )
        written.update(traced)
    return Network(
        layers=tuple(layers),
        outputs=tuple(each.number if each in written else None for each in graph.outputs),
        fixed=tuple(index for index, each in enumerate(graph.outputs) if each not in varying),
    )


def short_name(tensor: Tensor) -> str:
    """The converter joins the names of all that it has fused with semicolons."""
    return "".join(filter(str.isprintable, tensor.name.partition(";")[0]))[-80:]
