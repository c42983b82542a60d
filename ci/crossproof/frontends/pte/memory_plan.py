"""Reads the memory plan of a method, as the report draws it."""

import math
from collections.abc import Iterable

from crossproof.frontends.pte.method import Method, Tensor, TensorList
from crossproof.tensors.layers import ArenaPlan, ArenaTensor
from crossproof.tensors.spec import numpy_dtype

_Place = tuple[int, int]


def arena_plan(method: Method) -> ArenaPlan | None:
    """A reshape is a second tensor at the same place, so lifetimes go by place."""
    lives: list[tuple[_Place, ArenaTensor]] = []
    latest: dict[_Place, int] = {}

    def use(ids: Iterable[int], time: int, *, renews: bool) -> None:
        for number in ids:
            value = method.values[number] if 0 <= number < len(method.values) else None
            if isinstance(value, TensorList):
                use((each for each in value.ids if _is_tensor(method, each)), time, renews=renews)
            if not (isinstance(value, Tensor) and value.place and value.dtype):
                continue
            at = latest.get(value.place)
            if at is not None and (not renews or lives[at][1].last == time):
                lives[at] = value.place, lives[at][1].model_copy(update={"last": time})
                continue
            size = math.prod(value.shape) * numpy_dtype(value.dtype).itemsize
            first = time if renews else 0
            name = f"tensor {number}"
            latest[value.place] = len(lives)
            lives.append(
                (value.place, ArenaTensor(name=name, offset=0, size=size, first=first, last=time))
            )

    use(method.inputs, 0, renews=True)
    for time, layer in enumerate(method.layers):
        use((each for each in layer.arguments if each not in layer.results), time, renews=False)
        use(layer.results, time, renews=True)
    use(method.outputs, len(method.layers), renews=False)

    tensors, start = [], 0
    for buffer in sorted({place[0] for place, _ in lives}):
        placed = [(place[1], each) for place, each in lives if place[0] == buffer]
        tensors += [each.model_copy(update={"offset": start + at}) for at, each in placed]
        start += max(at + each.size for at, each in placed)
    steps = tuple(range(len(method.layers)))
    return ArenaPlan(size=start, steps=steps, tensors=tuple(tensors)) if tensors else None


def _is_tensor(method: Method, number: int) -> bool:
    return 0 <= number < len(method.values) and isinstance(method.values[number], Tensor)
