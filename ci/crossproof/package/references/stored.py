"""Expected outputs that the project keeps in files."""

import os
from pathlib import Path

from crossproof import records
from crossproof.base.errors import UsageError
from crossproof.formats.results import Failure
from crossproof.package.inputs import Stimulus
from crossproof.package.references.expected import Expected
from crossproof.tensors.spec import Signature
from crossproof.tensors.tensor_files import read_tensors
from crossproof.workspace.workspace import Workspace


def stored(
    workspace: Workspace, root: Path, stimulus: Stimulus, signature: Signature
) -> Expected | Failure:
    model, name = stimulus.program.model, stimulus.input_set.name
    try:
        if not (files := (model.stored_outputs or {}).get(name)):
            raise UsageError(
                f"no outputs are stored for the input set '{name}'.",
                f"Add `{name}: FILE` to `reference.outputs`, or drop that set from `inputs`.",
            )
        tensors = read_tensors(files, signature.outputs, "output")
    except UsageError as error:
        return Failure.from_error(error, f"{model.shown_path}: ")
    stimulus.expected_path(workspace.work).write_bytes(records.encode(tensors))
    names = (os.path.relpath(file, root) for file in files)
    return Expected(stimulus.expected_path(workspace.work), f"stored outputs in {', '.join(names)}")
