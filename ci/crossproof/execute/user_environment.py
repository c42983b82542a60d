"""The little of the user's environment that their own commands get."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from crossproof.base import templates
from crossproof.base.errors import UsageError
from crossproof.base.redaction.secrets import names_in, placeholder
from crossproof.execute.step import Filled

# What it takes to find programs, and for Python to find its packages.
_PASSED_ON = (
    "HOME",
    "LD_LIBRARY_PATH",
    "PATH",
    "PYTHONHOME",
    "PYTHONPATH",
    "PYTHONUSERBASE",
    "VIRTUAL_ENV",
)


def passed_on(names: Iterable[str] = _PASSED_ON) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def passed_on_with(*more: Mapping[str, str]) -> dict[str, str]:
    """A later value wins, but library paths add up: this Python may need the user's to start."""
    tables, libraries = (passed_on(), *more), "LD_LIBRARY_PATH"
    env = {name: value for table in tables for name, value in table.items()}
    if folders := [table[libraries] for table in reversed(tables) if table.get(libraries)]:
        env[libraries] = os.pathsep.join(folders)
    return env


def expand_with_environment(written: Iterable[str], variables: templates.Variables) -> list[str]:
    """As `templates.expand_all`, and `${env.NAME}` is an environment variable."""
    written = list(written)
    names = [name for each in written for name in names_in(each)]
    if unset := [name for name in names if not os.environ.get(name)]:
        raise UsageError(
            f"The environment variable {unset[0]} is not set, and a definition uses it.",
            f"Set it, or replace ${{env.{unset[0]}}} with a value.",
        )
    if not names:
        return templates.expand_all(written, variables)
    words, shown = (
        templates.expand_all(written, {**variables, **{f"env.{n}": value_of(n) for n in names}})
        for value_of in (os.environ.__getitem__, placeholder)
    )
    return [
        word if word == without else Filled.of(word, without)
        for word, without in zip(words, shown, strict=True)
    ]


def joined(
    variables: Mapping[str, Sequence[str]],
    expand: Callable[[Iterable[str]], list[str]],
    separator: str = " ",
) -> dict[str, str]:
    """A definition's `variables`, each as one string."""
    return {name: separator.join(expand(items)) for name, items in variables.items()}
