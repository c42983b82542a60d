"""Reads `options: {kernels: {OPERATOR: FUNCTION}}`, which the stand-in runtimes and `tflm` share.

Every way for a kernel to go unused is an error, since the model would pass on the built-in one.
"""

import re
from collections.abc import Collection
from typing import Any

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.config.project import Model


def read_kernels(
    settings: Model,
    reader: str,
    operators: Collection[str],
    example: str,
    other_options: Collection[str] = (),
) -> dict[str, Any]:
    """`operators` are those that the model calls."""
    known = ["kernels", *other_options]
    for key in sorted(settings.options.keys() - set(known)):
        raise UsageError(f"The {reader} has no option '{key}'.", choices_remedy(key, known))
    kernels = settings.options.get("kernels", {})
    if not isinstance(kernels, dict):
        raise UsageError("`kernels` must map operators to C functions.", f"Write {example}.")
    for operator in map(str, kernels):
        if operator not in operators:
            raise UsageError(
                f"`kernels` names '{operator}', which the model never calls.",
                choices_remedy(operator, operators),
            )
    return {str(name): kernels[name] for name in sorted(kernels, key=str)}


def kernels_in(
    settings: Model, runner: str, operators: Collection[str], example: str
) -> dict[str, Any]:
    """For a stand-in runtime, whose only other code is the model's `sources`."""
    kernels = read_kernels(settings, f"{runner} runner", operators, example)
    if settings.sources and not kernels:
        raise UsageError(
            "The model has `sources` but no `kernels`, so its own code would never run.",
            f"Say which operator each function computes: {example}.",
        )
    if kernels and not settings.sources:
        raise UsageError(
            "The model has `kernels` but no `sources`.", "List the C files that define them."
        )
    return kernels


def check_function(operator: str, function: object, reserved_prefixes: tuple[str, ...]) -> str:
    if not (isinstance(function, str) and re.fullmatch(r"[A-Za-z_]\w*", function, re.ASCII)):
        raise UsageError(
            f"The kernel for {operator} must be a C function's name, not {function!r}."
        )
    if function.startswith(reserved_prefixes):
        raise UsageError(
            f"The kernel for {operator} is named '{function}', which could be built-in code.",
            f"Choose a name that starts with none of {', '.join(reserved_prefixes)}.",
        )
    return function
