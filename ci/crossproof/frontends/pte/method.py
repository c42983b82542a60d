"""The first method of a .pte file, as plain values. runners/pte/schema.h names the fields."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crossproof.base.errors import UsageError
from crossproof.frontends.pte.pte_file import PteFile, item, open_container, too_new
from crossproof.tensors.bundled_program import SCALAR_TYPES, is_bundled, read_bundled
from crossproof.tensors.flatbuffer import Corrupt, FlatTable
from crossproof.tensors.spec import Array, numpy_dtype

_INT, _BOOL, _DOUBLE, _TENSOR, _STRING = range(2, 7)
_TENSOR_LIST, _OPTIONAL_TENSOR_LIST = 10, 11
_KERNEL_CALL, _DELEGATE_CALL, _LAST_INSTRUCTION = 1, 2, 5
_UNBOUNDED = 2


@dataclass(frozen=True)
class Tensor:
    scalar_type: int
    shape: tuple[int, ...]
    """The upper bound, if it is dynamic."""
    row_major: bool
    unbounded: bool
    place: tuple[int, int] | None
    """The planned buffer and offset."""
    constant: Array | None

    @property
    def dtype(self) -> str | None:
        return SCALAR_TYPES.get(self.scalar_type)


@dataclass(frozen=True)
class TensorList:
    ids: tuple[int, ...]
    """-1 is None."""


Value = Tensor | TensorList | int | float | str | None
"""A list of numbers, which nothing here needs, is read as None."""


@dataclass(frozen=True)
class KernelCall:
    operator: str
    """Such as `aten::relu.out`. Empty for a delegate call and for control flow."""
    arguments: tuple[int, ...] = ()
    """Positions in the method's `values`, as are the results. A trace numbers tensors so too."""
    results: tuple[int, ...] = ()
    delegate: str = ""


@dataclass(frozen=True)
class Method:
    name: str
    values: tuple[Value, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    layers: tuple[KernelCall, ...]
    """Indexed by `crossproof_layer`."""
    delegates: tuple[str, ...]
    has_control_flow: bool

    @property
    def operators(self) -> set[str]:
        return {layer.operator for layer in self.layers} - {""}


def read_method(path: Path) -> Method:
    try:
        data = read_bundled(path).program if is_bundled(path) else path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path.name}: {error.strerror}.") from error
    return parse_method(data, path.name)


def parse_method(data: bytes, name: str) -> Method:
    try:
        return _method(open_container(data, name), name)
    except Corrupt as error:
        raise UsageError(
            f"{name} is truncated or corrupt: {error}.", "Export or copy it again."
        ) from error


def _method(container: PteFile, name: str) -> Method:
    table = container.first_method
    values = tuple(
        _value(*_union(each, _OPTIONAL_TENSOR_LIST, "value", name), container)
        for each in table.children(2)
    )
    operators = [".".join(filter(None, (op.text(0), op.text(1)))) for op in table.children(6)]
    instructions = [
        _union(each, _LAST_INSTRUCTION, "instruction", name)
        for chain in table.children(5)
        for each in chain.children(2)
    ]
    delegates = tuple(delegate.text(0) for delegate in table.children(7))
    return Method(
        name=table.text(0),
        values=values,
        inputs=_ids(table.integers(3, "i"), values),
        outputs=_ids(table.integers(4, "i"), values),
        layers=tuple(
            _layer(body, operators, values) if tag == _KERNEL_CALL else _other(tag, body, delegates)
            for tag, body in instructions
        ),
        delegates=delegates,
        has_control_flow=any(tag > _DELEGATE_CALL for tag, _ in instructions),
    )


def _union(table: FlatTable, last_tag: int, kind: str, name: str) -> tuple[int, FlatTable]:
    tag, body = table.integer(0, "B"), table.child(1)
    if not tag or body is None:
        raise Corrupt(f"one {kind} is missing")
    if tag > last_tag:
        raise too_new(name, f"an unknown kind of {kind}")
    return tag, body


def _ids(ids: tuple[int, ...], values: tuple[Value, ...]) -> tuple[int, ...]:
    for each in ids:
        item(values, each)
    return ids


def _value(tag: int, body: FlatTable, container: PteFile) -> Value:
    if tag == _TENSOR:
        return _tensor(body, container)
    if tag in (_TENSOR_LIST, _OPTIONAL_TENSOR_LIST):
        return TensorList(body.integers(0, "i"))
    if tag in (_INT, _BOOL):
        return body.integer(0, "q" if tag == _INT else "?")
    if tag == _DOUBLE:
        return body.real(0)
    return body.text(0) if tag == _STRING else None


def _tensor(table: FlatTable, container: PteFile) -> Tensor:
    scalar_type = table.integer(0, "B")
    shape, order = table.integers(2, "i"), table.integers(3, "B")
    if min(shape, default=0) < 0 or sorted(order) != list(range(len(shape))):
        raise Corrupt("a tensor has an impossible shape or dim order")
    long_axes = [axis for axis in order if shape[axis] > 1]
    stored, place, extra = table.integer(5, "I"), table.child(6), table.child(9)
    external = extra is not None and extra.integer(2, "B")
    constant = None
    if stored and not place and not external and scalar_type in SCALAR_TYPES:
        dtype = numpy_dtype(SCALAR_TYPES[scalar_type])
        constant = np.frombuffer(
            container.constant(stored, math.prod(shape) * dtype.itemsize), dtype
        )
    return Tensor(
        scalar_type=scalar_type,
        shape=shape,
        row_major=long_axes == sorted(long_axes) or 0 in shape,
        unbounded=table.integer(8, "B") >= _UNBOUNDED,
        place=(place.integer(0, "I"), place.integer(1, "I")) if place else None,
        constant=constant,
    )


def _other(tag: int, body: FlatTable, delegates: tuple[str, ...]) -> KernelCall:
    is_delegate = tag == _DELEGATE_CALL
    return KernelCall("", delegate=item(delegates, body.integer(0, "i")) if is_delegate else "")


def _layer(call: FlatTable, operators: list[str], values: tuple[Value, ...]) -> KernelCall:
    """The last of a call's values is what it returns: one tensor, or a list of them."""
    ids = _ids(call.integers(1, "i"), values)
    returned = values[item(ids, len(ids) - 1)]
    results = _ids(returned.ids, values) if isinstance(returned, TensorList) else ids[-1:]
    return KernelCall(item(operators, call.integer(0, "i")), ids[:-1], results)
