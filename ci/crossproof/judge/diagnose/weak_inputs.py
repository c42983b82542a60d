"""Warns of cases that would pass even if the model were broken."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossproof.config.project import Tolerance
from crossproof.judge.compare import output_label, wrong_positions
from crossproof.records import Call
from crossproof.tensors.layers import Network
from crossproof.tensors.spec import Array, OutputSpec, is_float, widened

_SEVERAL = 4
_SEVERAL_LABELS = 64
SATURATED_SHARE = 0.98
FLOAT_LIMITS = (-1, 0, 1, 6)
_SQUASHING = ("sigmoid", "logistic", "softmax", "tanh", "clip", "clamp")


@dataclass(frozen=True)
class SetOutputs:
    """What the reference gave for one input set."""

    name: str
    is_generated: bool
    calls: Sequence[Call]
    tolerances: Sequence[Sequence[Tolerance]]
    """For each call, then each output."""


def weak_input_warnings(
    sets: Sequence[SetOutputs],
    specs: Sequence[OutputSpec],
    network: Network,
    *,
    has_all_sets: bool,
    inputs_vary: bool,
) -> dict[str, list[str]]:
    """By input set. A shard, or a run of one case, may not have all of a model's sets."""
    warnings: dict[str, list[str]] = {each.name: [] for each in sets}
    for index, spec in enumerate(specs):
        is_squashed = _is_squashed(network, index)
        outputs = {
            each.name: [
                _Output(call[index], spec, tolerances[index], is_squashed)
                for call, tolerances in zip(each.calls, each.tolerances, strict=True)
                if index < len(call) and _has_numbers(call[index])
            ]
            for each in sets
        }
        outputs = {name: calls for name, calls in outputs.items() if calls}
        weaknesses = {name: [each.weakness for each in calls] for name, calls in outputs.items()}
        found = {name: texts[0] for name, texts in weaknesses.items() if all(texts)}
        every = [each for calls in outputs.values() for each in calls]
        if has_all_sets and inputs_vary and not found and _never_changes(every):
            text = "is the same for every input set, so it would pass if the inputs were ignored."
            found = dict.fromkeys(outputs, text)
        elif not (has_all_sets and len(found) == len(outputs)):
            # While another set exercises the output, only a recording that does not is news.
            recorded = {each.name for each in sets if not each.is_generated}
            found = {
                n: text
                for n, text in found.items()
                if n in recorded and outputs[n][0].tensor.size > 1
            }
        for name, weakness in found.items():
            warnings[name].append(f"output {output_label(index, spec)} {weakness}")
    return warnings


def is_squashing(operator: str) -> bool:
    return any(name in operator.lower() for name in _SQUASHING)


def _is_squashed(network: Network, index: int) -> bool:
    number = network.outputs[index] if index < len(network.outputs) else None
    return any(is_squashing(each.operator) for each in network.layers if number in each.writes)


class _Output:
    """One output of one call."""

    def __init__(
        self, tensor: Array, spec: OutputSpec, tolerance: Tolerance, is_squashed: bool
    ) -> None:
        self.tensor = tensor
        self._spec = spec
        self._tolerance = tolerance
        self._is_squashed = is_squashed
        self._is_float = is_float(spec.dtype)
        # Classes, indices, flags and shapes: that they repeat is no surprise.
        self._is_label = not self._is_float and spec.step is None

    @property
    def weakness(self) -> str:
        tensor = self.tensor
        values = widened(tensor.ravel())
        if not self._is_label and values.any() and self.would_pass(np.zeros_like(tensor)):
            return (
                f"is so small (at most {abs(values).max():.2g}) that all zeros would pass. "
                "Tighten `tolerance`, or use larger inputs."
            )
        if tensor.size < (_SEVERAL_LABELS if self._is_label else _SEVERAL):
            return ""
        if self.would_pass(np.full_like(tensor, tensor.flat[0])):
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
            return both_ends and bool(pinned.mean() >= SATURATED_SHARE)
        if np.isin(values, FLOAT_LIMITS).all() and not self._is_squashed:
            return False  # A mask, a sign or a one-hot code, which can be nothing else.
        ends = [x for x in FLOAT_LIMITS if min(abs(values.min() - x), abs(values.max() - x)) < 1e-3]
        if len(ends) < 2:
            return False
        nearest = np.where(values < sum(ends) / 2, ends[0], ends[1]).astype(tensor.dtype)
        free = wrong_positions(nearest, tensor.ravel(), self._tolerance, self._spec.step)
        return free.size <= (1 - SATURATED_SHARE) * tensor.size

    @property
    def may_repeat(self) -> bool:
        """Whether it is a few labels or a flag, which other inputs may well give too."""
        if self._is_float:
            return self.tensor.size == 1 and float(widened(self.tensor).item()).is_integer()
        return self.tensor.size < (_SEVERAL_LABELS if self._is_label else _SEVERAL)

    def would_pass(self, actual: Array) -> bool:
        if (actual.dtype, actual.shape) != (self.tensor.dtype, self.tensor.shape):
            return False
        return not wrong_positions(actual, self.tensor, self._tolerance, self._spec.step).size


def _never_changes(outputs: Sequence[_Output]) -> bool:
    if len(outputs) < 2 or outputs[0].may_repeat:
        return False
    return all(each.would_pass(outputs[0].tensor) for each in outputs[1:])


def _has_numbers(tensor: Array) -> bool:
    """The verdict has its own words for an output that is all NaN."""
    return tensor.size > 0 and not np.isnan(widened(tensor)).all()
