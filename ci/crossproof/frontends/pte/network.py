"""A method's layers, by the numbers that the `pte` runner uses in faults and traces."""

from collections.abc import Iterator, Mapping

from crossproof.frontends.pte.method import Method, TensorList
from crossproof.tensors.layers import Layer, Network


def network_of(method: Method, kernels: Mapping[str, str]) -> Network:
    """`kernels` has the model's own function for each operator that it replaces."""
    layers = []
    written: set[int] = set()
    for number, layer in enumerate(method.layers):
        kernel = kernels.get(layer.operator)
        layers.append(
            Layer(
                number=number,
                operator=layer.operator,
                reads=tuple(sorted(written.intersection(_tensors(method, layer.arguments)))),
                writes=layer.results,
                note=f"your kernel {kernel}" if kernel else "",
            )
        )
        written.update(layer.results)
    outputs = tuple(each if each in written else None for each in method.outputs)
    return Network(layers=tuple(layers), outputs=outputs)


def _tensors(method: Method, arguments: tuple[int, ...]) -> Iterator[int]:
    for each in arguments:
        value = method.values[each]
        yield from value.ids if isinstance(value, TensorList) else (each,)
