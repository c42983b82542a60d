"""Makes the calls of each input set."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crossproof import records
from crossproof.base.errors import UsageError
from crossproof.base.hashing import short_hash
from crossproof.formats.results import Failure
from crossproof.plan.cases import InputSet, Program
from crossproof.tensors import generated
from crossproof.tensors.generated import InputCall
from crossproof.tensors.spec import Signature
from crossproof.tensors.tensor_files import read_tensors

MAX_INSTRUCTIONS = 500_000_000
"""A case starts no further call once it has run this many."""
_RANDOM_CALLS = 3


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


def calls_for(stimulus: Stimulus, signature: Signature, seed: int) -> list[InputCall] | Failure:
    try:
        return _calls(stimulus, signature, seed)
    except UsageError as error:
        return Failure.from_error(error, f"{stimulus.program.model.shown_path}: ")


def _calls(stimulus: Stimulus, signature: Signature, seed: int) -> list[InputCall]:
    """Equal calls show state that is kept by accident, and unequal ones a stale result."""
    specs, ranges = signature.inputs, stimulus.program.model.settings.ranges
    if stimulus.input_set.file:
        return [InputCall(read_tensors([stimulus.input_set.file], specs, "input"))] * 2
    if stimulus.input_set.name == "ones":
        return [InputCall(generated.ones(specs))] * 2
    if stimulus.input_set.is_edges:
        return generated.edges(specs, seed, ranges)
    return [InputCall(generated.random(specs, seed, ranges, call)) for call in range(_RANDOM_CALLS)]


def write_calls(path: Path, calls: Sequence[records.Call]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(records.encode_calls(calls))
    return path
