"""The input sets that a config or `--inputs` names."""

from collections.abc import Sequence
from pathlib import Path

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.config.project import GENERATED_INPUTS, Model
from crossproof.plan import paths
from crossproof.plan.cases import InputSet
from crossproof.plan.standalone import ONLY_SET

_SUFFIXES = (".npy", ".npz", ".safetensors")


def find_input_sets(written: Sequence[str], root: Path, place: str) -> tuple[InputSet, ...]:
    found: list[InputSet] = []
    for item in written:
        names = [name.strip().lower() for name in item.split(",")]
        if set(names) <= set(GENERATED_INPUTS):
            found += map(InputSet, names)
        elif "." in item or "*" in item:
            found += [InputSet(path.stem, path) for path in paths.find(item, root, "input", place)]
        else:
            raise UsageError(
                f"{place}: unknown input set '{item}'.",
                f"{choices_remedy(item, GENERATED_INPUTS)} Or a .npy, .npz or .safetensors file.",
            )
    by_name: dict[str, InputSet] = {}
    for input_set in found:
        if by_name.setdefault(input_set.name, input_set) != input_set:
            raise UsageError(
                f"{place}: two input sets are both called '{input_set.name}'.",
                "A file's name names its set. Rename one.",
            )
    return tuple(by_name.values())


def set_name(written: str) -> str:
    """Elsewhere in a config, a set is given by its name or as `inputs` has it."""
    path = Path(written.replace("\\", "/"))
    return path.stem if path.suffix.lower() in _SUFFIXES else path.name


def check_xfails(settings: Model, input_sets: Sequence[InputSet], place: str) -> None:
    known = [each.name for each in input_sets]
    for written in (name for xfail in settings.xfail for name in xfail.inputs):
        if set_name(written) not in (*known, *GENERATED_INPUTS, ONLY_SET.name):
            raise UsageError(
                f"{place}: an xfail names the input set '{written}', which the model lacks.",
                choices_remedy(written, known),
            )
