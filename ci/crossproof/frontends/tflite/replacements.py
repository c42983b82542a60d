"""A model's own kernels: `options: {kernels: {OPERATOR: FUNCTION}}`, or with `scratch`."""

from collections.abc import Collection
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.base.schema import Size
from crossproof.config.project import Model
from crossproof.frontends.own_kernels import check_function, kernels_in
from crossproof.tensors.spec import MAX_TENSOR_BYTES

EXAMPLE = "options: {kernels: {CONV_2D: my_conv}}"
_RESERVED_PREFIXES = ("tflite_", "crossproof_")


@dataclass(frozen=True)
class Replacement:
    function: str
    scratch: int = 0
    """In bytes."""


def replacements(settings: Model, operators: Collection[str]) -> dict[str, Replacement]:
    found = {}
    for operator, written in kernels_in(settings, "tflite", operators, EXAMPLE).items():
        if operator.endswith("_VARIABLE"):
            raise UsageError(f"{operator} is a copy, with no kernel to replace.", "Leave it out.")
        keys = written if isinstance(written, dict) else {"function": written}
        for key in sorted(map(str, keys.keys() - {"function", "scratch"})):
            remedy = choices_remedy(key, ["function", "scratch"])
            raise UsageError(f"The kernel for {operator} has no key '{key}'.", remedy)
        function = check_function(operator, keys.get("function"), _RESERVED_PREFIXES)
        try:
            scratch = TypeAdapter(Size).validate_python(keys.get("scratch", 0))
        except ValidationError:
            scratch = None
        if scratch is None or scratch > MAX_TENSOR_BYTES:
            raise UsageError(
                f"The `scratch` for {operator} is {keys['scratch']!r}.",
                "Give a size of at most 1 GiB, such as 2048 or 2 KiB.",
            )
        found[operator] = Replacement(function, scratch)
    return found
