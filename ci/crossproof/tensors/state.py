"""State that a model's caller carries: outputs that are inputs of the next call."""

import re
from collections.abc import Mapping, Sequence

from pydantic import NonNegativeInt

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.tensors.spec import Array, Signature, TensorSpec, describe

StatePairs = tuple[tuple[NonNegativeInt, NonNegativeInt], ...]
"""The position of an input, and of the output that feeds it."""

_ORDER = " Each entry is INPUT: OUTPUT."
_STATEFUL = re.compile(r"state|cache|hidden|cell|mem", re.IGNORECASE)
_DECORATION = re.compile(r"in(put)?|out(put)?|new|next|prev|past|present|old|n|0", re.IGNORECASE)


def state_pairs(written: Mapping[str, str], signature: Signature) -> StatePairs:
    pairs: dict[int, int] = {}
    for fed, feeder in written.items():
        index = position(signature.inputs, fed, "`state` names no input", _ORDER)
        if index in pairs:
            raise UsageError(f"`state` names input {index} twice.", "Keep one of them.")
        pairs[index] = position(signature.outputs, feeder, "`state` names no output", _ORDER)
        given, made = signature.inputs[index], signature.outputs[pairs[index]]
        if _layout(given) != _layout(made):
            raise UsageError(
                f"In `state`, output '{feeder}' is {describe(made.dtype, made.shape)}, and cannot "
                f"feed input '{fed}', which is {describe(given.dtype, given.shape)}.",
                "Pair tensors of one type and shape. `dims` sets a dynamic dimension.",
            )
    return tuple(pairs.items())


def position(specs: Sequence[TensorSpec], name: str, problem: str, advice: str = "") -> int:
    """Of the tensor with this name, or else at this position."""
    names, numbers = [each.name for each in specs], list(map(str, range(len(specs))))
    for known in (names, numbers):
        if name and name in known:
            return known.index(name)
    remedy = choices_remedy(name, filter(None, (*names, *numbers)))
    raise UsageError(f"{problem} '{name}'.", remedy + advice)


def fed(
    inputs: Sequence[Array], earlier_outputs: Sequence[Array], pairs: StatePairs
) -> list[Array]:
    """A call's inputs, with the state that the call before it gave."""
    state = {index: earlier_outputs[output].reshape(inputs[index].shape) for index, output in pairs}
    return [state.get(index, tensor) for index, tensor in enumerate(inputs)]


def likely_state(signature: Signature) -> dict[str, str]:
    """Pairs of one type and shape that their names, or having no rivals, make look like state."""
    found: dict[str, str] = {}
    for index, given in enumerate(signature.inputs):
        free = [
            each.name
            for each in signature.outputs
            if _layout(each) == _layout(given) and each.name and each.name not in found.values()
        ]
        by_name = [each for each in free if _stem(each) == _stem(given.name)]
        twins = sum(_layout(each) == _layout(given) for each in signature.inputs)
        # The first input is nearly always the signal, and a filter's output has its shape.
        if _stem(given.name) and by_name and (index or _STATEFUL.search(given.name)):
            found[given.name] = by_name[0]
        elif index and given.name and len(free) == twins == 1 and given.size > 8:
            found[given.name] = free[0]
    return found if len(found) < len(signature.inputs) else {}


def _stem(name: str) -> list[str]:
    """So that `h0` meets `hn`, `state` `stateN`, and `cache_in` `new_cache`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", re.sub(r"^([hc])n$", r"\1", name))
    return [each.lower() for each in words if not _DECORATION.fullmatch(each)]


def _layout(spec: TensorSpec) -> tuple[str, list[int]]:
    return spec.dtype, [each for each in spec.shape if each != 1]
