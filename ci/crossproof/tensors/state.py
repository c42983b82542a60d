"""State that a model's caller carries: outputs that are inputs of the next call."""

from collections.abc import Mapping, Sequence

from pydantic import NonNegativeInt

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.tensors.spec import Array, Signature, TensorSpec, describe

StatePairs = tuple[tuple[NonNegativeInt, NonNegativeInt], ...]
"""The position of an input, and of the output that feeds it."""

_ORDER = " Each entry is INPUT: OUTPUT."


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


def _layout(spec: TensorSpec) -> tuple[str, list[int]]:
    return spec.dtype, [each for each in spec.shape if each != 1]
