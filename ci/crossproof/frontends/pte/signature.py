"""A method's inputs and outputs, as the harness sees them."""

import math
from collections.abc import Iterator

from crossproof.frontends.pte.dataflow import index_ranges, output_step
from crossproof.frontends.pte.method import Method, Tensor, Value
from crossproof.frontends.serve import Unsupported
from crossproof.tensors.spec import (
    MAX_RANK,
    MAX_TENSOR_BYTES,
    InputSpec,
    OutputSpec,
    Signature,
    describe,
    numpy_dtype,
)


def signature_of(method: Method) -> Signature:
    """A bounded dynamic shape is taken at its upper bound."""
    if problems := list(interface_problems(method)):
        raise Unsupported("\n".join(problems))
    ranges = index_ranges(method)
    inputs = [
        InputSpec(dtype=dtype, shape=shape, range=ranges.get(each))
        for each, dtype, shape in _types(method, method.inputs)
    ]
    outputs = [
        OutputSpec(dtype=dtype, shape=shape, step=output_step(method, each))
        for each, dtype, shape in _types(method, method.outputs)
    ]
    return Signature(inputs=tuple(inputs), outputs=tuple(outputs))


def interface_problems(method: Method) -> Iterator[str]:
    if not method.outputs:
        yield f"The method '{method.name}' has no output, so there is nothing to compare."
    for role, ids in (("Input", method.inputs), ("Output", method.outputs)):
        for position, each in enumerate(ids):
            if problem := _problem(method.values[each]):
                yield f"{role} {position} of '{method.name}' {problem}"


def _types(method: Method, ids: tuple[int, ...]) -> Iterator[tuple[int, str, tuple[int, ...]]]:
    for each in ids:
        tensor = method.values[each]
        assert isinstance(tensor, Tensor) and tensor.dtype
        yield each, tensor.dtype, tensor.shape


def _problem(value: Value) -> str:
    if not isinstance(value, Tensor):
        return "is not a tensor. Export it as one, or leave it out."
    if value.dtype is None:
        return (
            f"has ScalarType {value.scalar_type}, which cannot be compared. Cast it in the model."
        )
    if value.unbounded:
        return "has an unbounded dynamic shape. Give every dimension a maximum."
    if len(value.shape) > MAX_RANK:
        return f"has rank {len(value.shape)}, over the limit of {MAX_RANK}."
    if not value.row_major:
        return "has a channels-last or permuted dim order. Export with contiguous tensors."
    if math.prod(value.shape) * numpy_dtype(value.dtype).itemsize > MAX_TENSOR_BYTES:
        return f"is {describe(value.dtype, value.shape)}, over the limit of 1 GiB."
    return ""
