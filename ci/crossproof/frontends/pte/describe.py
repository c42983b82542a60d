"""The `prepare` command of `engine: executorch`: a .pte file's signature and layers."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from crossproof.formats.jobs import Prepared, PrepareJob
from crossproof.frontends.pte.memory_plan import arena_plan
from crossproof.frontends.pte.method import Method, TensorList, read_method
from crossproof.frontends.pte.signature import signature_of
from crossproof.frontends.serve import serve
from crossproof.tensors.bundled_program import is_bundled, read_bundled
from crossproof.tensors.layers import Layer, Network

_UNBUNDLED = "program.pte"


def describe(job: PrepareJob, folder: Path) -> Prepared:
    method = read_method(Path(job.path))
    return Prepared(
        signature=signature_of(method),
        model=unbundled(Path(job.path), folder),
        network=network_of(method, {}),
        traces_uncounted=True,
    )


def unbundled(path: Path, folder: Path) -> str | None:
    """Writes a bundled program's .pte file, without the tests that would count as flash."""
    if not is_bundled(path):
        return None
    (folder / _UNBUNDLED).write_bytes(read_bundled(path).program)
    return _UNBUNDLED


def network_of(method: Method, kernels: Mapping[str, str]) -> Network:
    """The layers, by the numbers in faults and traces. `kernels` has the model's own functions."""
    layers = []
    written: set[int] = set()
    for number, layer in enumerate(method.layers):
        kernel = kernels.get(layer.operator)
        layers.append(
            Layer(
                number=number,
                operator=layer.operator or layer.delegate or "control flow",
                reads=tuple(sorted(written.intersection(_tensors(method, layer.arguments)))),
                writes=layer.results,
                note=f"your kernel {kernel}" if kernel else "",
            )
        )
        written.update(layer.results)
    outputs = tuple(each if each in written else None for each in method.outputs)
    return Network(layers=tuple(layers), outputs=outputs, arena=arena_plan(method))


def _tensors(method: Method, arguments: tuple[int, ...]) -> Iterator[int]:
    for each in arguments:
        value = method.values[each]
        yield from value.ids if isinstance(value, TensorList) else (each,)


if __name__ == "__main__":
    serve(PrepareJob, describe)
