"""Inputs and outputs that come with a model: ONNX's test folders, and a bundled program's."""

import re
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.plan.cases import InputSet
from crossproof.tensors.bundled_program import is_bundled, read_bundled

_DATA_SET = re.compile(r"test_data_set_(\d+)")


def own_input_sets(model: Path, *, is_made: bool) -> tuple[InputSet, ...]:
    """Each one's file or folder holds its expected outputs too."""
    if not is_bundled(model):
        return tuple(InputSet(folder.name, folder) for folder in data_sets(model))
    if is_made:  # How many cases it will have is not known yet.
        return (InputSet("test_cases", model),)
    bundled = read_bundled(model)
    if bundled.tested_methods and not bundled.cases:
        raise UsageError(
            f"{shown(model)} has test cases for {', '.join(bundled.tested_methods)}, and none for "
            "its first method, which is the one that runs.",
            "Export that method alone. Or give the model `inputs`, to test the first.",
        )
    cases = range(len(bundled.cases))
    return tuple(InputSet(f"test_case_{case}", model, case) for case in cases)


def data_sets(model: Path) -> list[Path]:
    """The `test_data_set_N` folders that belong to `model`, in order."""
    if model.suffix.lower() != ".onnx":
        return []
    numbered = [
        (int(match[1]), folder)
        for folder in model.parent.glob("test_data_set_*")
        if (match := _DATA_SET.fullmatch(folder.name)) and folder.is_dir()
    ]
    if numbered and model.stem != "model" and len(list(model.parent.glob("*.onnx"))) > 1:
        return []
    return [folder for _, folder in sorted(numbered)]
