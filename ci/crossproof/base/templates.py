"""`${name}` placeholders in targets, recipes and runners."""

import re
from collections.abc import Iterable, Mapping, Sequence

from crossproof.base.errors import UsageError, choices_remedy

Variables = Mapping[str, str | Sequence[str]]

_PLACEHOLDER = re.compile(r"\$\$|\$\{([^}]*)\}")


def escape(text: str) -> str:
    return text.replace("$", "$$")


def expand(template: str, variables: Variables) -> str:
    """Fill in one string. `$$` is a dollar sign, and a value is never expanded again."""

    def replace(match: re.Match[str]) -> str:
        name = match[1]
        if name is None:
            return "$"
        if name not in variables:
            raise UsageError(
                f"Unknown placeholder ${{{name}}} in '{template}'.", choices_remedy(name, variables)
            )
        value = variables[name]
        return value if isinstance(value, str) else " ".join(value)

    return _PLACEHOLDER.sub(replace, template)


def expand_all(templates: Iterable[str], variables: Variables) -> list[str]:
    """Fill in an argument list. An item that is only a list's placeholder becomes its items."""
    arguments: list[str] = []
    for template in templates:
        whole = _PLACEHOLDER.fullmatch(template)
        value = variables.get(whole[1]) if whole and whole[1] else None
        if value is None or isinstance(value, str):
            arguments.append(expand(template, variables))
        else:
            arguments.extend(value)
    return arguments
