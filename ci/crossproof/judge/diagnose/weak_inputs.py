"""Warns of cases that would pass even if the model were broken."""

from collections.abc import Mapping, Sequence

import numpy as np

from crossproof.config.project import Tolerance
from crossproof.judge.compare import output_label, widened, wrong_positions
from crossproof.tensors.layers import Network
from crossproof.tensors.spec import Array, OutputSpec, is_float

ONES = "ones"

_SEVERAL = 4
_SEVERAL_LABELS = 64
_SATURATED_SHARE = 0.98
_FLOAT_LIMITS = (-1, 0, 1, 6)
_SQUASHING = ("sigmoid", "softmax", "tanh", "clip", "clamp")


def weak_input_warnings(
    expected: Mapping[str, Sequence[Array]],
    specs: Sequence[OutputSpec],
    tolerance: Tolerance,
    network: Network,
    *,
    has_all_sets: bool,
    inputs_vary: bool,
) -> dict[str, list[str]]:
    """By input set. A shard, or a run of one case, may not have all of a model's sets."""
    warnings: dict[str, list[str]] = {name: [] for name in expected}
    for index, spec in enumerate(specs):
        tensors = {name: each[index] for name, each in expected.items() if index < len(each)}
        output = _Output(spec, tolerance, _is_squashed(network, index))
        for name, weakness in output.weaknesses(tensors, has_all_sets, inputs_vary).items():
            warnings[name].append(f"output {output_label(index, spec)} {weakness}")
    return warnings


def _is_squashed(network: Network, index: int) -> bool:
    number = network.outputs[index] if index < len(network.outputs) else None
    writers = (layer.operator.lower() for layer in network.layers if number in layer.writes)
    return any(name in operator for operator in writers for name in _SQUASHING)


class _Output:
    def __init__(self, spec: OutputSpec, tolerance: Tolerance, is_squashed: bool) -> None:
        self._spec = spec
        self._tolerance = tolerance
        self._is_squashed = is_squashed
        self._is_float = is_float(spec.dtype)
        # Classes, indices, flags and shapes: that they repeat is no surprise.
        self._is_label = not self._is_float and spec.step is None

    def weaknesses(
        self, tensors: Mapping[str, Array], has_all_sets: bool, inputs_vary: bool
    ) -> dict[str, str]:
        tensors = {name: each for name, each in tensors.items() if _has_numbers(each)}
        found = {name: text for name, each in tensors.items() if (text := self._weakness(each))}
        is_comparable = has_all_sets and inputs_vary and len(tensors) > 1
        if is_comparable and not found and self._never_changes(tensors):
            text = "is the same for every input set, so it would pass if the inputs were ignored."
            return dict.fromkeys(tensors, text)
        if has_all_sets and len(found) == len(tensors):
            return found
        # Equal inputs give equal outputs in many sound models, and one small number proves little.
        # Neither is news while another set exercises the output.
        return {
            name: text for name, text in found.items() if name != ONES and tensors[name].size > 1
        }

    def _weakness(self, tensor: Array) -> str:
        values = widened(tensor.ravel())
        if not self._is_label and values.any() and self._would_pass(np.zeros_like(tensor), tensor):
            return (
                f"is so small (at most {abs(values).max():.2g}) that all zeros would pass. "
                "Tighten `tolerance`, or use larger inputs."
            )
        if tensor.size < (_SEVERAL_LABELS if self._is_label else _SEVERAL):
            return ""
        if self._would_pass(np.full_like(tensor, tensor.flat[0]), tensor):
            return (
                f"is {values[0]:.6g} everywhere, so a wrong index or layout would pass. "
                "Add inputs that make it vary."
            )
        if not self._is_label and self._is_saturated(tensor, values):
            return (
                f"is saturated at {values.min():.3g} and {values.max():.3g}, which hides errors in "
                "the layers before it. Add milder inputs, with `ranges` or a file."
            )
        return ""

    def _is_saturated(self, tensor: Array, values: Array) -> bool:
        if not self._is_float:
            limits = np.iinfo(tensor.dtype) if tensor.dtype != np.bool_ else None
            pinned = np.isin(tensor, (limits.min, limits.max) if limits else ())
            both_ends = limits is not None and values.max() == limits.max
            return both_ends and bool(pinned.mean() >= _SATURATED_SHARE)
        if np.isin(values, _FLOAT_LIMITS).all() and not self._is_squashed:
            return False  # A mask, a sign or a one-hot code, which can be nothing else.
        ends = [
            x for x in _FLOAT_LIMITS if min(abs(values.min() - x), abs(values.max() - x)) < 1e-3
        ]
        if len(ends) < 2:
            return False
        nearest = np.where(values < sum(ends) / 2, ends[0], ends[1]).astype(tensor.dtype)
        free = wrong_positions(nearest, tensor.ravel(), self._tolerance, self._spec.step)
        return free.size <= (1 - _SATURATED_SHARE) * tensor.size

    def _never_changes(self, tensors: Mapping[str, Array]) -> bool:
        first, *rest = tensors.values()
        may_repeat = not self._is_float and first.size < (
            _SEVERAL_LABELS if self._is_label else _SEVERAL
        )
        is_flag = self._is_float and first.size == 1 and float(widened(first).item()).is_integer()
        return not (may_repeat or is_flag) and all(self._would_pass(first, each) for each in rest)

    def _would_pass(self, actual: Array, expected: Array) -> bool:
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return False
        return not wrong_positions(actual, expected, self._tolerance, self._spec.step).size


def _has_numbers(tensor: Array) -> bool:
    """The verdict has its own words for an output that is all NaN."""
    return tensor.size > 0 and not np.isnan(widened(tensor)).all()
