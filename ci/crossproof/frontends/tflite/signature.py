"""A model's inputs and outputs, with the ranges and steps that its quantisation implies."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from crossproof.frontends.serve import Unsupported
from crossproof.frontends.tflite.graph import Operator, Tensor, TfliteModel
from crossproof.frontends.tflite.reader import corrupt
from crossproof.tensors.spec import MAX_RANK, MAX_TENSOR_BYTES, InputSpec, OutputSpec, Signature

_RESHAPES = ("RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE")


def signature_of(model: TfliteModel) -> Signature:
    """Its operators must have been lowered, which checks them."""
    graph = model.subgraphs[0]
    if not graph.outputs:
        raise corrupt("it has no output")
    for tensor in (*graph.inputs, *graph.outputs):
        if not tensor.is_plain or len(tensor.shape) > MAX_RANK or tensor.size > MAX_TENSOR_BYTES:
            raise Unsupported(f"Its tensor '{tensor.name}' is {tensor}, which no runner can take.")

    def described(tensor: Tensor) -> dict[str, Any]:
        name = model.aliases.get(tensor) or tensor.name
        return {"name": name, "dtype": tensor.dtype, "shape": tensor.shape}

    inputs = (
        InputSpec(
            **described(each), range=_range(each, graph.operators), zero_point=each.zero_point
        )
        for each in graph.inputs
    )
    outputs = (
        OutputSpec(**described(each), step=_step(each, graph.operators)) for each in graph.outputs
    )
    return Signature(inputs=tuple(inputs), outputs=tuple(outputs))


def _range(tensor: Tensor, operators: Sequence[Operator]) -> tuple[float, float] | None:
    limits = list(_limits(tensor, operators))
    return (max(low for low, _ in limits), min(high for _, high in limits)) if limits else None


def _limits(tensor: Tensor, operators: Sequence[Operator]) -> Iterator[tuple[float, float]]:
    for each in operators:
        position = each.inputs.index(tensor) if tensor in each.inputs and each.outputs else None
        if position == 0 and each.name in _RESHAPES:
            yield from _limits(each.outputs[0], operators)
        elif position == 0 and each.name == "QUANTIZE" and tensor.dtype in ("float32", "int32"):
            output = each.outputs[0]
            if output.is_plain and output.scale:
                unit = output.scale / (tensor.scale or 1)
                info = np.iinfo(output.dtype)
                low, high = (
                    (end - output.zero_point) * unit + tensor.zero_point
                    for end in (info.min, info.max)
                )
                yield low, high
        elif position == 1 and each.name == "GATHER" and (table := each.inputs[0]):
            with suppress(IndexError):
                yield 0, table.shape[each.options.get("axis", 0)] - 1


def _step(tensor: Tensor, operators: Sequence[Operator]) -> float | None:
    if tensor.scale:
        return 1.0
    writers = (each for each in operators if tensor in each.outputs and each.name == "DEQUANTIZE")
    return next((given.scale for each in writers for given in each.given if given.scale), None)
