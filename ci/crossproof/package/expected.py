"""What a reference is asked, what it gives, and how that is kept for a bundle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from crossproof import records
from crossproof.config.project import Tolerance
from crossproof.formats import traces
from crossproof.formats.bundle.manifest import Atols
from crossproof.formats.jobs import Prepared
from crossproof.judge import tolerance
from crossproof.judge.compare import compare
from crossproof.package.inputs import Feed, Stimulus, write_calls
from crossproof.plan.cases import Program
from crossproof.records import Call
from crossproof.tensors.generated import InputCall, bounds_of
from crossproof.tensors.spec import OutputSpec, is_float


@dataclass(frozen=True)
class Question:
    """What a reference needs to know beside its stimulus."""

    prepared: Prepared
    timeout: float
    """For one call."""
    feed: Feed

    @property
    def calls(self) -> Sequence[InputCall]:
        return self.feed.calls

    @property
    def room_for_layers(self) -> int:
        """In bytes. Once the calls' tensors take this much, the later calls go without."""
        return traces.MAX_SEQUENCE_BYTES if self.feed.is_sequence else traces.MAX_CASE_BYTES

    def with_calls(self, calls: Sequence[InputCall]) -> "Question":
        return replace(self, feed=replace(self.feed, calls=calls))

    @property
    def inputs(self) -> list[Call]:
        return [each.tensors for each in self.calls]

    def nudged(self, stimulus: Stimulus) -> list[list[Call]]:
        """The same calls, nudged one way and then the other. Empty if they hold no float."""
        specs = self.prepared.signature.inputs
        if not any(is_float(spec.dtype) for spec in specs):
            return []
        ranges = stimulus.program.model.settings.ranges
        # Only edges and pinned inputs lie on their bounds.
        bounds = [
            each if stimulus.input_set.is_edges or (each and each[0] == each[1]) else None
            for each in bounds_of(specs, ranges)
        ]
        for index, _ in self.feed.state:
            bounds[index] = None
        return [[tolerance.nudged(call, bounds, way) for call in self.inputs] for way in (1, -1)]


class Computed(NamedTuple):
    """What a reference gave for one call."""

    outputs: Call
    trace: traces.Trace = ()


@dataclass(frozen=True)
class LayerTrace:
    paths: tuple[Path, ...]
    """For some or all of the calls, as in `formats/traces.py`."""
    note: str
    """What computed them. With no paths, why there are none."""


@dataclass(frozen=True)
class Expected:
    """A reference's outputs for one stimulus."""

    path: Path
    """A record stream."""
    source: str
    atols: tuple[Atols, ...] = ()
    trace: LayerTrace | None = None
    printout: Path | None = None
    """Where the reference printed its outputs. `path` then has only the elements that it did."""
    may_forget: bool = False
    """Whether the reference may have begun each call afresh, whatever state the model keeps."""
    is_at_fault: bool = False
    """Whether the model goes wrong on a call of `edges`, which must stay whatever this holds."""
    arena: int | None = None
    """As in Referenced."""

    def read(self) -> list[Call]:
        return records.decode_calls(self.path.read_bytes())

    def agrees_with(
        self, calls: Sequence[Call], specs: Sequence[OutputSpec], written: Tolerance
    ) -> bool:
        """Whether these outputs would pass. `written` is the model's own tolerance."""
        return len(calls) == len(self.atols) and not any(
            compare(
                own, wanted, specs, tolerance.with_atols(written, atols, len(specs))
            ).differences
            for own, wanted, atols in zip(calls, self.read(), self.atols, strict=True)
        )


@dataclass(frozen=True)
class Undefined:
    """In place of Expected, for `edges`: some calls must be left out, and the rest asked again."""

    reasons: Mapping[int, str]
    """By the call's position."""


def shares_numbers(program: Program) -> bool:
    """Whether its reference numbers traced tensors as it does. Another engine has its own."""
    other = program.reference or program
    if program.runner.engine:  # Whose numbers are the file's.
        return (other.runner.engine, other.model.path) == (
            program.runner.engine,
            program.model.path,
        )
    return other.runner_name == program.runner_name


def keep(
    work: Path,
    stimulus: Stimulus,
    question: Question,
    runs: Sequence[Sequence[Computed]],
    source: str,
    layer_source: str = "",
) -> Expected:
    """`runs` has the calls as they were asked, and then both nudged runs, if both came off."""
    paths: list[Path] = []
    atols, room = [], question.room_for_layers
    for index, (inputs, plain) in enumerate(zip(question.inputs, runs[0], strict=True)):
        moved = [run[index] for run in runs[1:]] if len(runs) == 3 else []
        atols.append(_atols(stimulus, question, inputs, plain, moved))
        if plain.trace and room > 0 and len(paths) == index:
            paths.append(stimulus.trace_path(work, index))
            room -= paths[-1].write_bytes(_stored_trace(inputs, plain, moved))
    path = write_calls(stimulus.expected_path(work), [each.outputs for each in runs[0]])
    trace = LayerTrace(tuple(paths), layer_source or source) if paths else None
    return Expected(path, source, tuple(atols), trace)


def _atols(
    stimulus: Stimulus, question: Question, inputs: Call, plain: Computed, moved: Sequence[Computed]
) -> Atols:
    written, answer = stimulus.program.model.settings.tolerance, question.prepared
    size, atols = tolerance.input_scale(inputs), []
    signal = [each for i, each in enumerate(inputs) if i not in dict(question.feed.state)]
    is_nudged = bool(moved) and all(len(each.outputs) == len(plain.outputs) for each in moved)
    for index, (tensor, spec) in enumerate(
        zip(plain.outputs, answer.signature.outputs, strict=False)
    ):
        noise = None
        if is_nudged:
            up, down = (each.outputs[index] for each in moved)
            noise = tolerance.sensitivity(tensor, up, down, size).noise
        atols.append(tolerance.default_atol(tensor, spec, written, signal, noise, answer.network))
    return tuple(atols)


def _stored_trace(inputs: Call, plain: Computed, moved: Sequence[Computed]) -> bytes:
    count, size = traces.folded_size(plain.trace), tolerance.input_scale(inputs)
    numbers = [number for number, _ in plain.trace]
    # A nudge may have taken the model down another branch.
    alike = [each for each in moved if [number for number, _ in each.trace] == numbers]
    kept, *others = ([traces.fold(t, count) for _, t in each.trace] for each in (plain, *alike))
    sensitivities = []
    if len(others) == 2:
        rows = zip(kept, others[0], others[1], strict=True)
        sensitivities = [tolerance.sensitivity(*row, size) for row in rows]
    return traces.encode(list(zip(numbers, kept, strict=True)), count, sensitivities)
