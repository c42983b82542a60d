"""Inputs whose values come from a file, and are compiled into the image."""

from collections.abc import Mapping
from pathlib import Path

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.config.project import Constant
from crossproof.tensors.spec import Array, InputSpec, Signature
from crossproof.tensors.tensor_files import read_named

_BYTES_PER_LINE = 64


def file_of(constant: Constant) -> Path:
    """A front end runs in the project's folder."""
    return Path(constant.file).expanduser().absolute()


def load(constants: Mapping[str, Constant], signature: Signature) -> dict[int, Array]:
    """By the input's position, in order."""
    names = [spec.name for spec in signature.inputs if spec.name]
    for name in constants:
        if name not in names:
            remedy = choices_remedy(name, names) if names else "Give the input that `name`."
            raise UsageError(f"`constants` has '{name}', which names no input.", remedy)
    return {
        index: read_named(file_of(constant), constant.tensor or spec.name, spec)
        for index, spec in enumerate(signature.inputs)
        if (constant := constants.get(spec.name))
    }


def pointer(index: int, spec: InputSpec) -> str:
    return f"(void *)(crossproof_constant_{index} + {spec.alignment or 0})"


def definition(index: int, spec: InputSpec, tensor: Array) -> str:
    """As a string, which compiles many times faster than a list of numbers."""
    lead = spec.alignment or 0  # So that its address is an odd multiple.
    data, aligned = bytes(lead) + tensor.tobytes(), max(2 * lead, 16)
    rows = (data[start : start + _BYTES_PER_LINE] for start in range(0, len(data), _BYTES_PER_LINE))
    text = "".join('\n    "\\x' + row.hex(" ").replace(" ", "\\x") + '"' for row in rows) or '""'
    name = f"crossproof_constant_{index}"
    return f"\nstatic const char {name}[] __attribute__((aligned({aligned}))) ={text};\n"
