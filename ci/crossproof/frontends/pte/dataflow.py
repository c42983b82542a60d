"""Follows values through a method, to find valid indices and quantisation steps."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from crossproof.frontends.pte.method import KernelCall, Method, Tensor, TensorList, Value

# Each element of the result is an element of argument 0.
_MOVES = frozenset(
    {
        "aten::alias_copy.out",
        "aten::clone.out",
        "aten::expand_copy.out",
        "aten::flip.out",
        "aten::permute_copy.out",
        "aten::repeat.out",
        "aten::select_copy.int_out",
        "aten::slice_copy.Tensor_out",
        "aten::split_with_sizes_copy.out",
        "aten::squeeze_copy.dims_out",
        "aten::unsqueeze_copy.out",
        "aten::view_copy.out",
        "dim_order_ops::_clone_dim_order.out",
        "executorch_prim::et_view.default",
    }
)
_CASTS = frozenset({"aten::_to_copy.out", "dim_order_ops::_to_dim_order_copy.out"})
# A backend's own, such as cadence::dequantize_per_tensor_asym8s, take the scale second too.
_QUANTIZE = re.compile(r"\w+::quantize_per_")
_DEQUANTIZE = re.compile(r"\w+::dequantize_per_")


@dataclass(frozen=True)
class Producer:
    """A tensor, and the layer that wrote it. There is none for an input or a constant."""

    id: int
    layer: int | None


def index_ranges(method: Method) -> dict[int, tuple[float, float]]:
    """The valid values of each tensor that ends up as an index, by its position in `values`."""
    lengths: dict[int, int] = {}
    for position, layer in enumerate(method.layers):
        for indices, length in _lookups(method, layer):
            origin = _trace_back(method, indices, position, _MOVES | _CASTS)
            if origin.layer is None and length:
                lengths[origin.id] = min(length, lengths.get(origin.id, length))
    return {each: (0, length - 1) for each, length in lengths.items()}


def output_step(method: Method, output: int) -> float | None:
    """None unless the output is known to be quantised: a step would excuse a wrong label."""
    origin = _trace_back(method, output, len(method.layers), _MOVES)
    if origin.layer is None:
        return None
    layer = method.layers[origin.layer]
    if _QUANTIZE.match(layer.operator):
        return 1
    if not _DEQUANTIZE.match(layer.operator):
        return None
    scale = _argument(method, layer, 1)
    if isinstance(scale, Tensor) and scale.constant is not None and scale.constant.size:
        with np.errstate(invalid="ignore"):
            scale = float(np.abs(scale.constant.astype(np.float64)).min())
    return scale if isinstance(scale, float) and 0 < scale < math.inf else None


def _argument(method: Method, layer: KernelCall, position: int) -> Value:
    return method.values[layer.arguments[position]] if position < len(layer.arguments) else None


def _lookups(method: Method, layer: KernelCall) -> Iterator[tuple[int, int]]:
    """Each tensor of indices, and the length of the axis that it points into."""
    source, second = _argument(method, layer, 0), _argument(method, layer, 1)
    if not isinstance(source, Tensor) or len(layer.arguments) < 3 or not source.shape:
        return
    match layer.operator, second:
        case "aten::embedding.out", Tensor():
            yield layer.arguments[1], source.shape[0]
        case "aten::gather.out" | "aten::index_select.out", int(axis):
            yield layer.arguments[2], source.shape[axis % len(source.shape)]
        case "aten::index.Tensor_out", TensorList(ids):
            for each, length in zip(ids, source.shape, strict=False):
                if 0 <= each < len(method.values) and _is_integer(method.values[each]):
                    yield each, length


def _is_integer(value: Value) -> bool:
    return isinstance(value, Tensor) and value.dtype in ("int32", "int64")


def _trace_back(method: Method, tensor: int, before: int, through: frozenset[str]) -> Producer:
    while True:
        origin = _last_write(method, tensor, before)
        if origin.layer is None:
            return origin
        layer = method.layers[origin.layer]
        if layer.operator not in through or not layer.arguments:
            return origin
        tensor, before = layer.arguments[0], origin.layer


def _last_write(method: Method, tensor: int, before: int) -> Producer:
    """A reshape is a second tensor at the same place, with no layer, so places are compared."""

    def is_same(other: int) -> bool:
        a, b = method.values[tensor], method.values[other]
        if other == tensor or not (isinstance(a, Tensor) and isinstance(b, Tensor)):
            return other == tensor
        sizes = {(each.scalar_type, math.prod(each.shape)) for each in (a, b)}
        return a.place is not None and a.place == b.place and len(sizes) == 1

    for position in reversed(range(before)):
        layer = method.layers[position]
        if not layer.operator:  # A delegate may have written anywhere.
            return Producer(tensor, None if tensor in method.inputs else position)
        if any(map(is_same, layer.results)):
            return Producer(tensor, position)
    return Producer(
        tensor if tensor in method.inputs else next(filter(is_same, method.inputs), tensor), None
    )
