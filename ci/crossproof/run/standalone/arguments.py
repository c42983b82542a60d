"""What a standalone program is given: its arguments, and the files that they name."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from crossproof import records
from crossproof.base import templates
from crossproof.plan.cases import Program
from crossproof.plan.guest_files import guest_files
from crossproof.tensors.spec import Signature


@dataclass(frozen=True)
class CommandLine:
    arguments: tuple[str, ...]
    files: dict[str, Path]
    """By the path at which the program finds each."""


def command_line_for(
    program: Program, root: Path, signature: Signature, inputs: Path
) -> CommandLine:
    """`inputs` is a record stream. Each tensor's bytes are written to a file beside it."""
    settings, model = program.standalone, program.model
    assert settings is not None
    given: dict[str, Path] = {}
    model_name = "model" + re.sub(r"[^.\w]", "", model.path.suffix, flags=re.ASCII)
    if settings.reads_model:
        given[model_name] = model.path
    names = [f"input{index}.bin" for index in range(len(signature.inputs))]
    variables: dict[str, str | list[str]] = {"model": model_name, "inputs": names}
    for index, spec in enumerate(signature.inputs):
        variables |= {f"input.{key}": names[index] for key in (str(index), spec.name) if key}
    if settings.reads_inputs:
        folder = Path(tempfile.mkdtemp(dir=inputs.parent))  # Targets are packaged at once.
        for name, tensor in zip(names, records.decode_tensors(inputs.read_bytes()), strict=True):
            given[name] = folder / name
            given[name].write_bytes(tensor.tobytes())
    files = guest_files(program, root, beside=given)
    return CommandLine(tuple(templates.expand_all(settings.arguments, variables)), files | given)
