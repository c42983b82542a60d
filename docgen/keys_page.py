"""docs/reference/keys.md."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, assert_never

from pydantic import BaseModel

from crossproof.base.schema import format_size
from crossproof.config import project, recipe
from crossproof.config.ci import Ci
from crossproof.config.docker import Docker
from crossproof.config.launcher import Launcher
from crossproof.config.runner import Runner
from crossproof.config.signature import DeclaredSignature
from crossproof.config.standalone import Standalone
from crossproof.config.target import Target, TargetToolchain
from crossproof.github.yaml_text import inline_yaml
from docgen import markdown
from docgen.forms import NULL, Choice, Either, Form, Keys, ListOf, MapOf, Scalar, options_of
from docgen.markdown import code, series
from docgen.reading import Key, keys_of, summary_of

_INTRODUCTION = """\
These are the keys of `crossproof.yaml` and of definitions. [Configuration](configuration.md) says
how values are written. A type is followed by its default in brackets, unless that is empty.
`a.b` is the key `b` inside `a` or its items, and `NAME` is a key that you choose."""

_SECTIONS: dict[type[BaseModel], str] = {
    project.Project: "## Project",
    project.Model: "## Model",
    project.Budget: "### Budget",
    DeclaredSignature: "## Signature",
    Standalone: "## Standalone",
    Ci: "## CI",
    Docker: "## Docker",
    Target: "## Target",
    TargetToolchain: "### Target toolchain",
    recipe.Recipe: "## Toolchain recipe",
    recipe.ArchiveSource: "### Archive source",
    recipe.AptSource: "### Apt source",
    recipe.CondaSource: "### Conda source",
    recipe.PypiSource: "### PyPI source",
    Launcher: "## Launcher",
    Runner: "## Runner",
}
"""The keys of any other schema follow the key that holds it."""

_Told = dict[tuple[type, str], str]
"""For each key that has a row, by its class and name, the place of that row."""


def text() -> str:
    blocks = [_INTRODUCTION]
    told: _Told = {
        (key.owner, key.name): _link(schema) for schema in _SECTIONS for key in keys_of(schema)
    }
    for schema, heading in _SECTIONS.items():
        rows = [row for key in keys_of(schema) for row in _rows(key, "", told)]
        blocks += [
            heading,
            summary_of(schema),
            markdown.table(("Key", "Type", "Meaning"), _joined(rows)),
        ]
    return markdown.page("Keys", "schemas' docstrings", filter(None, blocks))


def _joined(rows: list[tuple[str, str, str]]) -> Iterator[tuple[str, ...]]:
    """Neighbours that differ only in their key share a row."""
    for rest, alike in groupby(rows, key=lambda row: row[1:]):
        yield ", ".join(row[0] for row in alike), *rest


def _rows(key: Key, prefix: str, told: _Told) -> Iterator[tuple[str, str, str]]:
    path, meaning = prefix + key.name, key.meaning
    holder = f"{path}.NAME" if isinstance(key.form, MapOf) else path
    inside: list[Key] = []
    for nested in _nested(key.form):
        if nested.bare_key:
            meaning += f" A bare value is `{nested.bare_key}`."
        if nested.schema in _SECTIONS:
            continue
        keys = keys_of(nested.schema)
        inside += (each for each in keys if (each.owner, each.name) not in told)
        if again := [each for each in keys if each not in inside]:
            place = told[again[0].owner, again[0].name]
            is_all = len(again) == list(told.values()).count(place)
            names = "the keys" if is_all else code(each.name for each in again)
            meaning += f" It takes {names} of {place}."
        told |= {(each.owner, each.name): f"`{holder}`" for each in inside}
    yield f"`{path}`", _type(key.form) + _default(key), meaning
    for each in inside:
        yield from _rows(each, f"{holder}.", told)


def _nested(form: Form) -> list[Keys]:
    found: list[Keys] = []
    for each in options_of(form):
        match each:
            case Keys():
                found.append(each)
            case ListOf(item=inner) | MapOf(value=inner):
                found += (keys for keys in _nested(inner) if keys not in found)
    return found


def _link(schema: type[BaseModel]) -> str:
    title = _SECTIONS[schema].lstrip("# ")
    return f"[{title}](#{title.lower().replace(' ', '-')})"


def _type(form: Form) -> str:
    match form:
        case Scalar(word):
            return word
        case Choice(values):
            return code(values, "or")
        case Keys(schema):
            return _link(schema) if schema in _SECTIONS else "mapping"
        case ListOf(item, fewest=2, most=2):
            return f"two {_type(item)}s"
        case ListOf(item):
            return _holding("list", item)
        case MapOf(Choice() as key, value):
            return f"{_holding('mapping', value)} by {_type(key)}"
        case MapOf(value=value):
            return _holding("mapping", value)
        case Either(options):
            return series(dict.fromkeys(_type(each) for each in options if each != NULL), "or")
        case _:
            assert_never(form)


def _holding(container: str, item: Form) -> str:
    """Text goes without saying, and so does a mapping whose keys follow."""
    inner = _type(item)
    if set(inner.split(" or ")) <= {"text", "anything", "mapping", "list"}:
        return container
    return f"{container} of {inner}{'s' if inner.isalpha() else ''}"


def _default(key: Key) -> str:
    if key.is_required:
        return " (required)"
    if key.default is None:
        return ""
    return f" (`{format_size(key.default) if _type(key.form) == 'size' else _yaml(key.default)}`)"


def _yaml(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(inline_yaml, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
