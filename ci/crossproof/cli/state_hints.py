"""Finds the inputs and outputs of a model file that look like state, for `init` to suggest."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from crossproof.base import locations
from crossproof.base.errors import CrossproofError
from crossproof.base.progress import Progress
from crossproof.config.catalog import Catalog
from crossproof.execute.local import LocalExecutor
from crossproof.frontends.pte.method import read_method
from crossproof.frontends.pte.signature import signature_of
from crossproof.frontends.tflite.reader import read_model
from crossproof.frontends.tflite.schema import load_schema
from crossproof.store.store import Store

_STATEFUL = re.compile(r"state|cache|hidden|cell|mem", re.IGNORECASE)
_DECORATION = re.compile(r"in(put)?|out(put)?|new|next|prev|past|present|old|n|0", re.IGNORECASE)


class Port(NamedTuple):
    name: str
    dtype: object
    shape: Sequence[int | None]
    """None for a dynamic dimension."""

    def fits(self, other: "Port") -> bool:
        if self.dtype != other.dtype or len(self.shape) != len(other.shape):
            return False
        return all(a == b or None in (a, b) for a, b in zip(self.shape, other.shape, strict=True))


Ports = tuple[list[Port], list[Port]]


def suggested_state(path: Path, catalog: Catalog) -> dict[str, str]:
    """Empty for a file that cannot be read, which `test` will explain."""
    readers = {".onnx": _onnx_ports, ".pte": _pte_ports, ".tflite": _tflite_ports}
    try:
        reader = readers.get(path.suffix.lower())
        return likely_pairs(*reader(path, catalog)) if reader else {}
    except (CrossproofError, OSError):
        return {}


def likely_pairs(inputs: Sequence[Port], outputs: Sequence[Port]) -> dict[str, str]:
    """By their names, and then in order. One input must be left to be the signal."""
    found: dict[str, str] = {}
    for by_name in (True, False):
        for index, given in enumerate(inputs):
            # The first input is nearly always the signal, and a filter's output has its shape.
            if given.name in found or not (index or _STATEFUL.search(given.name)):
                continue
            free = [
                each for each in outputs if each.fits(given) and each.name not in found.values()
            ]
            if by_name:
                free = [each for each in free if _stem(each.name) == _stem(given.name) != []]
            else:
                free = [each for each in free if each != outputs[0]]
            if free:
                found[given.name] = free[0].name
    ordered = {each.name: found[each.name] for each in inputs if each.name in found}
    return ordered if len(ordered) < len(inputs) else {}


def _stem(name: str) -> list[str]:
    """So that `h0` meets `hn`, `state` meets `stateN`, and `cache_in` meets `new_cache`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", re.sub(r"^([hc])n$", r"\1", name))
    return [each.lower() for each in words if not _DECORATION.fullmatch(each)]


def _onnx_ports(path: Path, _: Catalog) -> Ports:
    # Only now, since importing onnx is slow.
    from crossproof.frontends.onnx.graphs import true_inputs
    from crossproof.frontends.onnx.loading import load

    graph = load(path)[0].graph
    inputs, outputs = (
        [
            Port(
                each.name,
                kind.elem_type,
                [dim.dim_value if dim.dim_value > 0 else None for dim in kind.shape.dim],
            )
            for each in values
            if isinstance(each.name, str) and (kind := each.type.tensor_type).elem_type
        ]
        for values in (true_inputs(graph), graph.output)
    )
    return inputs, outputs


def _pte_ports(path: Path, _: Catalog) -> Ports:
    signature = signature_of(read_method(path))
    inputs, outputs = (
        [Port(each.name or str(index), each.dtype, each.shape) for index, each in enumerate(specs)]
        for specs in (signature.inputs, signature.outputs)
    )
    return inputs, outputs


def _tflite_ports(path: Path, catalog: Catalog) -> Ports:
    store = Store(locations.home(), LocalExecutor(), Progress())
    schema = store.ensure("tflite-schema", catalog.recipes["tflite-schema"])
    model = read_model(path, load_schema(Path(schema.paths["module"])))
    inputs, outputs = (
        [Port(model.aliases.get(each) or each.name, each.dtype, each.shape) for each in tensors]
        for tensors in (model.subgraphs[0].inputs, model.subgraphs[0].outputs)
    )
    return inputs, outputs
