"""Makes each input set's file."""

from dataclasses import dataclass
from pathlib import Path

from crossproof import records
from crossproof.base.errors import UsageError
from crossproof.base.hashing import short_hash
from crossproof.formats.results import Failure
from crossproof.plan.cases import InputSet, Program
from crossproof.tensors import generated
from crossproof.tensors.spec import Array, Signature
from crossproof.tensors.tensor_files import read_tensors


@dataclass(frozen=True)
class Stimulus:
    """A program on one input set. Every target is given the same one."""

    program: Program
    input_set: InputSet

    def folder(self, work: Path) -> Path:
        return work / "references" / self.program.key

    @property
    def inputs_name(self) -> str:
        return f"inputs-{short_hash(self.input_set.name)}.bin"

    @property
    def expected_name(self) -> str:
        return f"expected-{short_hash(self.input_set.name)}.bin"

    def inputs_path(self, work: Path) -> Path:
        return self.folder(work) / self.inputs_name

    def expected_path(self, work: Path) -> Path:
        return self.folder(work) / self.expected_name

    def trace_path(self, work: Path) -> Path:
        return self.expected_path(work).with_suffix(".trace")


def write_inputs(work: Path, stimulus: Stimulus, signature: Signature, seed: int) -> Path | Failure:
    try:
        tensors = _tensors(stimulus, signature, seed)
    except UsageError as error:
        return Failure.from_error(error, f"{stimulus.program.model.shown_path}: ")
    path = stimulus.inputs_path(work)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(records.encode(tensors))
    return path


def _tensors(stimulus: Stimulus, signature: Signature, seed: int) -> list[Array]:
    if stimulus.input_set.file:
        return read_tensors([stimulus.input_set.file], signature.inputs, "input")
    if stimulus.input_set.name == "ones":
        return generated.ones(signature.inputs)
    return generated.random(signature.inputs, seed, stimulus.program.model.settings.ranges)
