"""The `pte` runner's `prepare` command: describes a model, and wires in its own kernels."""

import re
from collections.abc import Iterator, Mapping, Set
from pathlib import Path

from crossproof.base.locations import data_root
from crossproof.base.wording import counted
from crossproof.config.project import Model
from crossproof.formats.jobs import LayerReference, Prepared, PrepareJob
from crossproof.frontends.pte.describe import network_of, unbundled
from crossproof.frontends.pte.method import Method, read_method
from crossproof.frontends.pte.replacements import replacements, table_source
from crossproof.frontends.pte.signature import interface_problems, signature_of
from crossproof.frontends.serve import Unsupported, serve

OPERATOR_LIST = data_root() / "runners" / "pte" / "operators.h"
TABLE_SOURCE = "replacements.c"
_HEAVY_OPERATORS = {f"aten::{name}.out" for name in ("addmm", "bmm", "convolution", "mm")}


def prepare(job: PrepareJob, folder: Path) -> Prepared:
    method = read_method(Path(job.path))
    kernels = replacements(job.settings, method)
    if missing := list(_missing_features(method, built_in_operators() | kernels.keys())):
        raise Unsupported(
            "\n".join([*missing, *interface_problems(method)]),
            "`pte` is a stand-in for ExecuTorch. `runner: executorch` is the official runtime.",
        )
    signature = signature_of(method)
    if kernels:
        (folder / TABLE_SOURCE).write_text(table_source(kernels), encoding="utf-8")
    return Prepared(
        signature=signature,
        sources=(TABLE_SOURCE,) if kernels else (),
        reads=(str(OPERATOR_LIST),),
        warnings=tuple(_warnings(method)),
        model=unbundled(Path(job.path), folder),
        network=network_of(method, kernels),
        layer_reference=_layer_reference(job.settings, kernels),
    )


def _layer_reference(settings: Model, kernels: Mapping[str, str]) -> LayerReference:
    """A replaced kernel cannot vouch for itself, so the built-in one takes its place again."""
    built_in = built_in_operators()
    added = {operator: name for operator, name in kernels.items() if operator not in built_in}
    plain: dict[str, object] = {"options": {"kernels": added}}
    if not added:
        plain |= {"sources": (), "defines": {}, "flags": ()}
    name = f"the built-in kernels{' and the added ones' if added else ''} on the host"
    return LayerReference(settings=settings.model_copy(update=plain), name=name)


def built_in_operators() -> set[str]:
    text = OPERATOR_LIST.read_text(encoding="utf-8")
    return set(re.findall(r'^PTE_OPERATOR\("([^"]+)"', text, re.MULTILINE))


def _missing_features(method: Method, available: Set[str]) -> Iterator[str]:
    if unknown := sorted(method.operators - available):
        yield (
            f"The pte runner has no kernel for {', '.join(unknown)}. Supply each in the model's "
            f'`sources`, with options: {{kernels: {{"{unknown[0]}": my_function}}}}.'
        )
    if delegates := sorted(set(method.delegates)):
        yield (
            f"The pte runner has no backend for the delegate {', '.join(delegates)}. "
            "Export the model without its partitioner."
        )
    if method.has_control_flow:
        yield "The pte runner has no control flow (cond, map, scan, while)."


def _warnings(method: Method) -> Iterator[str]:
    dequantizes = any("::dequantize_per_" in operator for operator in method.operators)
    count = sum(layer.operator in _HEAVY_OPERATORS for layer in method.layers)
    if dequantizes and count:
        yield (
            f"this quantised model has {counted(count, 'layer')} computed in float, "
            "so its memory and instruction figures are not those of integer kernels."
        )


if __name__ == "__main__":
    serve(PrepareJob, prepare)
