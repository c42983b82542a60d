"""Picks the layer to blame for a mismatch, and finds a wrong layer that no output shows.

The first tensor that differs is seldom it: two machines round differently from the first layer on,
and a quantised value at a tie moves by a whole step. The layer to blame is the first whose error
is far more than its inputs' errors explain, and goes on to reach an output.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from crossproof.base.wording import counted, indented
from crossproof.formats.results import LayerError
from crossproof.judge.diagnose.layer_errors import TensorError
from crossproof.tensors.layers import Network

_JUMP = 20
"""How many times larger than its inputs' error a layer's must be."""
_MARGINAL_EXCESS = 10
_MARGINAL_IN_A_SAMPLE = 0.01
_OVERSHADOWING_JUMP = 100
_OTHERS_NAMED = 2
_MAX_LAYERS_LISTED = 512


@dataclass(frozen=True)
class Divergence:
    """What a comparison of layers found, in words and for the report."""

    lines: tuple[str, ...]
    blames_a_layer: bool = False
    layers: tuple[LayerError, ...] = ()


@dataclass(frozen=True, eq=False)
class _Step:
    error: TensorError
    inherited: float
    """The largest relative error among its inputs."""
    inherited_excess: float
    inherits_nan: bool

    @property
    def growth(self) -> float:
        if math.isinf(self.inherited) or not self.error.relative:
            return 0
        return self.error.relative / self.inherited if self.inherited else math.inf

    @property
    def is_tie(self) -> bool:
        """Once the inputs are visibly off, any share of values may round the other way."""
        error = self.error
        if error.layer and error.layer.is_exact and not self.inherited:
            return False
        if error.excess > 1 and (error.is_unstable or (error.decides and self.inherited)):
            return True
        return error.one_step and (error.few or self.inherited_excess > 1)

    @property
    def is_wrong(self) -> bool:
        return self.error.excess > 1 and not self.is_tie

    @property
    def is_jump(self) -> bool:
        is_first = self.inherited_excess < 1 / _MARGINAL_EXCESS
        return self.is_wrong and (is_first or self.growth > _JUMP)

    @property
    def is_faulty(self) -> bool:
        """Wrong beyond doubt, even if the outputs agree.

        After a tie or a NaN, correct layers may differ by any amount. And with no nudged run, a
        steep function cannot be told from a small fault.
        """
        is_large = self.error.excess > _MARGINAL_EXCESS and self.growth > _JUMP
        is_clear = is_large or not self.error.may_be_steep
        return self.is_jump and is_clear and self.inherited_excess <= 1 and not self.inherits_nan

    @property
    def is_marginal(self) -> bool:
        """A sample may have missed the tie that explains it."""
        faint = self.error.sampled and self.error.relative < _MARGINAL_IN_A_SAMPLE
        return faint or self.error.excess < _MARGINAL_EXCESS


def find_masked_fault(errors: Sequence[TensorError], source: str) -> Divergence | None:
    """For a call whose outputs agree."""
    steps = list(_steps(errors))
    if (blamed := next((step for step in steps if step.is_faulty), None)) is None:
        return None
    lines = [
        *_blame(blamed, source),
        "  The outputs agree, because later layers hide this. In another model they would not.",
    ]
    return Divergence(tuple(lines), True, _listed(steps, blamed))


def tie_behind(errors: Sequence[TensorError]) -> TensorError | None:
    """Where a rounding tie makes the first difference, if one does."""
    steps = list(_steps(errors))
    first = next((step for step in steps if step.error.excess > 1), None)
    if first is None or not first.is_tie or any(step.is_faulty for step in steps):
        return None
    # From the very same inputs, only a quantiser may fairly round the other way.
    return first.error if first.inherited or first.error.one_step else None


def find_divergence(errors: Sequence[TensorError], network: Network, source: str) -> Divergence:
    steps = list(_steps(errors))
    felt = _reaching_an_output(errors, network)
    relevant = [step for step in steps if step.error.number in felt] or steps
    ties = [step for step in relevant if step.is_tie]
    if jumps := [step for step in relevant if step.is_jump]:
        blamed = next(step for step in jumps if not _is_overshadowed(step, jumps))
        lines = _blame(blamed, source) + _asides(blamed, steps, jumps, ties)
    elif ties:
        blamed = ties[0]
        lines = [
            f"First difference from {source}: {blamed.error.title}, {_tipped(blamed)}.",
            *indented(blamed.error.lines),
            "  A value at a rounding tie does that, and no later layer adds a fault of its own.",
            "  If that is acceptable, allow for it in `tolerance`.",
        ]
    elif gradual := next((step for step in relevant if step.is_wrong), None):
        blamed = gradual
        lines = [
            f"No one layer is at fault: the difference from {source} builds up, and passes the "
            f"tolerance at {blamed.error.title}.",
            *indented(blamed.error.lines),
        ]
    elif faint := [s for s in relevant if s.growth > _JUMP and not s.error.is_noise]:
        blamed = faint[0]
        lines = _blame(blamed, source)
    else:
        return Divergence((_all_agree(errors, network, source),), layers=_listed(steps, None))
    if any(step.error.sampled for step in steps[: steps.index(blamed)]):
        lines.append(
            "  Earlier tensors were sampled, so a fault in a few elements could hide there."
        )
    return Divergence(tuple(lines), True, _listed(steps, blamed))


def _tipped(tie: _Step) -> str:
    return "by one step" if tie.error.one_step else "where rounding tips a choice"


def _steps(errors: Sequence[TensorError]) -> Iterator[_Step]:
    latest: dict[int, TensorError] = {}
    worst_so_far = (0.0, 0.0)
    for error in errors:
        inherited, inputs = worst_so_far, list(islice(reversed(latest.values()), 1))
        if error.layer and all(number in latest for number in error.layer.reads):
            inputs = [latest[number] for number in error.layer.reads]
            inherited = (
                max((each.relative for each in inputs), default=0),
                max((each.excess for each in inputs), default=0),
            )
        yield _Step(error, *inherited, any(each.has_nan for each in inputs))
        latest[error.number] = error
        worst_so_far = (max(worst_so_far[0], error.relative), max(worst_so_far[1], error.excess))


def _reaching_an_output(errors: Sequence[TensorError], network: Network) -> set[int]:
    """Leaves out a difference that is masked, sliced off or never read. Empty if not known."""
    agreeing = {each.number for each in errors} - {e.number for e in errors if not e.is_noise}
    felt = {number for number in network.outputs if number is not None} - agreeing
    for layer in reversed(network.layers):
        if felt.intersection(layer.writes):
            felt |= set(layer.reads) - agreeing
    return felt


def _is_overshadowed(step: _Step, jumps: Sequence[_Step]) -> bool:
    later = jumps[jumps.index(step) + 1 :]
    threshold = _OVERSHADOWING_JUMP * step.error.relative
    return step.is_marginal and any(each.error.relative > threshold for each in later)


def _blame(step: _Step, source: str) -> list[str]:
    error = step.error
    before = "Its inputs" if error.layer else "The tensors before it"
    if not step.inherited:
        inputs = f"{before} match exactly."
    elif step.inherited_excess <= 1:
        inputs = f"{before} match to within rounding."
    else:
        inputs = f"{before} differ a little, and its error is {step.growth:,.0f} times theirs."
    return [
        f"First wrong {'layer' if error.layer else 'step'}: {error.title}.",
        *indented([*error.lines, f"{inputs} Layers were compared with {source}."]),
    ]


def _asides(
    blamed: _Step, steps: Sequence[_Step], jumps: Sequence[_Step], ties: Sequence[_Step]
) -> list[str]:
    lines = []
    if ties and steps.index(ties[0]) < steps.index(blamed):
        lines.append(f"Earlier, {ties[0].error.title} is off by one step, as at a rounding tie.")
    titles = dict.fromkeys(step.error.title for step in jumps)
    if others := [title for title in titles if title != blamed.error.title]:
        rest = f", and {len(others) - _OTHERS_NAMED} more" * (len(others) > _OTHERS_NAMED)
        lines.append(f"The error also jumps at {' and '.join(others[:_OTHERS_NAMED])}{rest}.")
    return indented(lines)


def _all_agree(errors: Sequence[TensorError], network: Network, source: str) -> str:
    compared = f"{counted(len(errors), 'traced tensor')} compared with {source}"
    if any(error.sampled for error in errors):
        return f"No difference shows in {compared}, but large ones were only sampled."
    if network.outputs and {error.number for error in errors}.issuperset(network.outputs):
        return (
            f"No layer adds more than rounding error ({compared}). Either the tolerance is tighter "
            "than rounding allows, or an output is damaged after it is computed."
        )
    return f"No difference shows in {compared}, so the fault comes after the last of them."


def _listed(steps: Sequence[_Step], blamed: _Step | None) -> tuple[LayerError, ...]:
    at = steps.index(blamed) if blamed else len(steps)
    start = max(0, min(at - _MAX_LAYERS_LISTED // 2, len(steps) - _MAX_LAYERS_LISTED))
    listed = []
    for index, step in enumerate(steps[start : start + _MAX_LAYERS_LISTED], start):
        error, layer = step.error, step.error.layer
        listed.append(
            LayerError(
                name=(layer.name or f"layer {layer.number}") if layer else error.title,
                operator=layer.operator if layer else "",
                max_abs_error=error.largest if math.isfinite(error.largest) else None,
                diverges=index == at or (index > at and error.excess > 1),
            )
        )
    return tuple(listed)
