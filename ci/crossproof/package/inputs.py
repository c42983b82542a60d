"""Makes the calls of each input set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crossproof import records
from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.base.hashing import short_hash
from crossproof.formats.jobs import Prepared
from crossproof.formats.results import Failure
from crossproof.plan.cases import InputSet, Program
from crossproof.plan.standalone import ONE_CALL_ONLY
from crossproof.tensors import generated
from crossproof.tensors.generated import InputCall
from crossproof.tensors.spec import MAX_TENSOR_BYTES, Array, InputSpec
from crossproof.tensors.state import StatePairs, state_pairs
from crossproof.tensors.tensor_files import read_calls

MAX_INSTRUCTIONS = 500_000_000
"""A case starts no further call once it has run this many."""
_RANDOM_CALLS = 3
_CALLS_WITH_STATE = 8


@dataclass(frozen=True)
class Stimulus:
    """A program on one input set. Every target is given the same one."""

    program: Program
    input_set: InputSet

    def folder(self, work: Path) -> Path:
        return work / "references" / self.program.key

    @property
    def expected_name(self) -> str:
        return f"expected-{short_hash(self.input_set.name)}.bin"

    def inputs_path(self, work: Path) -> Path:
        return self.folder(work) / f"inputs-{short_hash(self.input_set.name)}.bin"

    def expected_path(self, work: Path) -> Path:
        return self.folder(work) / self.expected_name

    def trace_path(self, work: Path, call: int) -> Path:
        return self.expected_path(work).with_suffix(f".{call}.trace")


@dataclass(frozen=True)
class Feed:
    """The calls of one stimulus, and how they hang together."""

    calls: Sequence[InputCall] = ()
    """Until the reference has unrolled them, every call has the first one's state."""
    state: StatePairs = ()
    is_sequence: bool = False
    """Whether they are the frames of a stream, rather than a few repeats."""
    is_as_asked: bool = False
    """Whether the user chose their number, so that none may be left out to save time."""


def feed_for(stimulus: Stimulus, prepared: Prepared, seed: int) -> Feed | Failure:
    try:
        return _feed(stimulus, prepared, seed)
    except UsageError as error:
        return Failure.from_error(error, f"{stimulus.program.model.shown_path}: ")


def _feed(stimulus: Stimulus, prepared: Prepared, seed: int) -> Feed:
    specs, settings = prepared.signature.inputs, stimulus.program.model.settings
    state = state_pairs(settings.state, prepared.signature)
    pins = generated.pinned(specs, settings.ranges)
    implied = {index: generated.at_rest(specs[index]) for index, _ in state} | pins
    count = settings.calls or (_CALLS_WITH_STATE if state or prepared.keeps_state else None)
    repeated = Feed((), state, count is not None, bool(settings.calls or state))
    if file := stimulus.input_set.file:
        recorded, is_sequence = read_calls([file], specs, "input", implied, stimulus.input_set.case)
        _require_pins(file, recorded, pins, specs)
        _require_one_start(file, recorded, state, specs)
        calls = [InputCall([(implied | each)[i] for i in range(len(specs))]) for each in recorded]
        if not is_sequence:
            return replace(repeated, calls=calls * (count or 2))
        if len(calls) > 1 and stimulus.program.is_called_once:
            raise UsageError(f"{shown(file)} holds {len(calls):,} calls.", ONE_CALL_ONLY)
        return Feed(calls, state, is_sequence=True, is_as_asked=True)
    if count and count * sum(each.size for each in specs) > MAX_TENSOR_BYTES:
        raise UsageError(f"The inputs of {count:,} calls are over 1 GiB.", "Ask for fewer `calls`.")
    calls = [
        replace(each, tensors=[implied.get(i, tensor) for i, tensor in enumerate(each.tensors)])
        for each in _generated(stimulus, specs, seed, count)
    ]
    return replace(repeated, calls=calls)


def _generated(
    stimulus: Stimulus, specs: Sequence[InputSpec], seed: int, count: int | None
) -> list[InputCall]:
    """Equal calls show state that is kept by accident, and unequal ones a stale result."""
    ranges = stimulus.program.model.settings.ranges
    if stimulus.input_set.name == "ones":
        return [InputCall(generated.ones(specs))] * (count or 2)
    if stimulus.input_set.is_edges:
        kinds = generated.edges(specs, seed, ranges)
        count = count or len(kinds)
        # In stretches, since state takes a while to reach its own extremes.
        return [kinds[index * min(len(kinds), count) // count] for index in range(count)]
    indices = range(count or _RANDOM_CALLS)
    return [InputCall(generated.random(specs, seed, ranges, index)) for index in indices]


def _require_one_start(
    file: Path, calls: Sequence[Mapping[int, Array]], state: StatePairs, specs: Sequence[InputSpec]
) -> None:
    for index, _ in state:
        if len({call[index].tobytes() for call in calls if index in call}) > 1:
            raise UsageError(
                f"{shown(file)} gives input {specs[index].name or index} a value for each call, "
                "and `state` feeds it from an output.",
                "Save only its first value. To use them all, take it out of `state`.",
            )


def _require_pins(
    file: Path,
    calls: Sequence[Mapping[int, Array]],
    pins: Mapping[int, Array],
    specs: Sequence[InputSpec],
) -> None:
    for index, value in pins.items():
        if any((call.get(index, value) != value).any() for call in calls):
            raise UsageError(
                f"{shown(file)} gives input {specs[index].name or index} another value than "
                f"{value.flat[0]}, at which `ranges` pins it.",
                "Leave it out of the file, or change the pin.",
            )


def write_calls(path: Path, calls: Sequence[records.Call]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(records.encode_calls(calls))
    return path
