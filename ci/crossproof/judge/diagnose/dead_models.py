"""Recognises a model that no input brings to life, so that nearly any code would agree with it."""

from collections.abc import Iterable, Sequence

import numpy as np

from crossproof.formats.traces import Trace
from crossproof.judge.diagnose.weak_inputs import FLOAT_LIMITS, SATURATED_SHARE, is_squashing
from crossproof.records import Call
from crossproof.tensors.layers import Network
from crossproof.tensors.spec import Array, Signature, is_float, widened

# Their results are flags, indices or constants by definition, which may well be zero.
_FLAGS_AND_CONSTANTS = (
    *(
        "argm",
        "arg_m",
        "and",
        "or",
        "not",
        "xor",
        "equal",
        "greater",
        "less",
        "isnan",
        "isinf",
        "sign",
    ),
    *("constant", "eyelike", "shape", "size", "hardmax", "nonzero", "optionalhas"),
    *("zeros", "ones", "full", "logical", "eq.", "ne.", "gt.", "ge.", "lt.", "le.", "any"),
)


def why_outputs_are_dead(calls: Sequence[Call], signature: Signature, network: Network) -> str:
    """What the outputs are, if they are that on every call. Empty for a live model."""
    if not (calls and any(spec.size for spec in signature.inputs)):
        return ""
    kinds = []
    for index in range(min(map(len, calls))):
        tensors = [call[index] for call in calls if call[index].size]
        operator = _writer(network, index)
        if tensors and operator is not None and not operator.startswith(_FLAGS_AND_CONSTANTS):
            kinds.append(_deadness(tensors, is_squashed=is_squashing(operator)))
    return " or ".join(dict.fromkeys(kinds)) if all(kinds) else ""


def are_layers_dead(traces: Iterable[Trace]) -> bool:
    by_number: dict[int, list[Array]] = {}
    for trace in traces:
        for number, tensor in trace:
            by_number.setdefault(number, []).append(tensor)
    return all(_deadness(tensors, is_squashed=True) for tensors in by_number.values())


def _writer(network: Network, index: int) -> str | None:
    """Its operator: empty if the graph is not known, and None if the graph fixes the output."""
    if index in network.fixed:
        return None
    if index >= len(network.outputs):
        return ""
    writers = (each for each in network.layers if network.outputs[index] in each.writes)
    return next((each.operator.lower().rpartition("::")[2] for each in writers), None)


def _deadness(tensors: Sequence[Array], *, is_squashed: bool) -> str:
    values = np.concatenate([widened(each.ravel()) for each in tensors])
    numbers = values[np.isfinite(values)]
    if not numbers.any():
        kinds = ["zeros"] * bool(numbers.size) + ["not finite"] * (numbers.size < values.size)
        return " or ".join(kinds) or "empty"
    dtype = tensors[0].dtype
    # Silence gives zeros, however saturated a model is.
    sounding = np.concatenate([widened(each.ravel()) for each in tensors if each.any()])
    if is_float(dtype.name):
        # Without a squashing operator, a mixture of these is a mask or a sign.
        is_even = numbers.min() == numbers.max()
        is_pinned = (is_squashed or is_even) and np.isin(numbers, FLOAT_LIMITS).all()
    elif dtype.kind == "i":
        limits = np.iinfo(dtype)
        at_limits = np.isin(sounding, (limits.min, limits.min + 1, limits.max))
        is_pinned = at_limits.mean() >= SATURATED_SHARE
    else:  # A mixture of 0 and 255 is a mask.
        is_pinned = dtype.kind == "u" and (sounding == np.iinfo(dtype).max).all()
    return "saturated" if is_pinned else ""
