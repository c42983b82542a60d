"""The JSON Schema of `crossproof.yaml`, for editors.

It is to accept all that crossproof does, so it leaves out the rules that join several keys.
"""

import json
from dataclasses import replace
from enum import Enum
from typing import Any, assert_never

from pydantic import BaseModel

from crossproof.cli.editor_schema import with_digest
from crossproof.config.project import Model, Project
from docgen import forms
from docgen.as_written import Definition, Span
from docgen.forms import NULL, TEXT, Choice, Either, Form, Keys, ListOf, MapOf, Scalar, options_of
from docgen.markdown import without_links
from docgen.reading import DEFINITIONS, Key, keys_of

Json = dict[str, Any]

_PLACEHOLDER = {"type": "string", "pattern": r"\$\{"}
_SHARED: dict[str, Form] = {
    "texts": ListOf(TEXT, takes_one=True),
    **{each.word: each for each in (TEXT, forms.BOOLEAN, forms.NUMBER, forms.SECONDS)},
}
"""Written once, and referred to."""


class _Within(Enum):
    PROJECT = ""
    MODEL = "InModel"
    """A sweep's placeholder may stand for any value."""
    DEFINITION = "InDefinition"
    """`extends` may supply any key, `key+` appends, and no value removes."""


def text() -> str:
    writer = _Writer()
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": "Generated. `crossproof init --schema` renews a project's copy.",
        "title": "crossproof.yaml",
        **writer.mapping(Project, _Within.PROJECT),
        "type": ["object", "null"],
        "patternProperties": {"^x-": {"description": "Ignored, as a place for YAML anchors."}},
        "definitions": dict(sorted(writer.definitions.items())),
    }
    return _laid_out(with_digest(schema)) + "\n"


class _Writer:
    def __init__(self) -> None:
        self.definitions: Json = {}

    def mapping(self, schema: type[BaseModel], within: _Within) -> Json:
        keys = keys_of(schema)
        if schema in DEFINITIONS:
            keys = (*keys_of(Definition), *keys)
        properties = {}
        for key in keys:
            properties[key.name] = self._key(key, within)
            lists = [each for each in options_of(_spelt_out(key.form)) if isinstance(each, ListOf)]
            if within is _Within.DEFINITION and lists and key.owner is not Definition:
                properties[f"{key.name}+"] = self._entry(ListOf(lists[0].item, True), within)
        required = [key.name for key in keys if key.is_required]
        made = {"type": "object", "properties": properties, "additionalProperties": False}
        return made | (
            {"required": required} if required and within is not _Within.DEFINITION else {}
        )

    def _key(self, key: Key, within: _Within) -> Json:
        form = key.form
        if key.name == "shape" and isinstance(form, ListOf):
            # A dimension may name a sweep's variables with no braces, as in `N - 3`.
            named = Scalar("", {"type": "string", "pattern": "[A-Za-z_]"})
            form = replace(form, item=forms.either(form.item, named))
        default = {} if key.default is None else {"default": key.default}
        return {"description": without_links(key.meaning), **default, **self._entry(form, within)}

    def _entry(self, form: Form, within: _Within) -> Json:
        """The value of a mapping's key."""
        return self._value(
            forms.either(form, NULL) if within is _Within.DEFINITION else form, within
        )

    def _value(self, form: Form, within: _Within) -> Json:
        name = next((name for name, each in _SHARED.items() if each == form), None)
        if name is None:
            made = self._plain(form, within)
        else:
            self.definitions[name] = self._plain(form, _Within.PROJECT)
            made = {"$ref": f"#/definitions/{name}"}
        is_strict = isinstance(form, Scalar) and not form.takes_any_text and form != NULL
        if within is _Within.MODEL and (is_strict or isinstance(form, Choice)):
            return _any_of(made, _PLACEHOLDER)
        return made

    def _plain(self, form: Form, within: _Within) -> Json:
        match form:
            case Scalar():
                return form.json
            case Choice(values):
                return {"enum": [*values, *(v == "true" for v in values if v in ("true", "false"))]}
            case ListOf(item, takes_one, fewest, most):
                one = self._value(item, within)
                bounds = {name: n for name, n in (("minItems", fewest), ("maxItems", most)) if n}
                listed = {"type": "array", "items": one, **bounds}
                return _any_of(listed, one) if takes_one else listed
            case MapOf(key, value):
                return self._map(key, value, within)
            case Keys(bare_key=str()):
                return self._plain(_spelt_out(form), within)
            case Keys(schema):
                return self._reference(schema, within)
            case Either(options):
                return _any_of(*(self._value(each, within) for each in options))
            case _:
                assert_never(form)

    def _map(self, key: Form, value: Form, within: _Within) -> Json:
        entry = self._entry(value, within)
        if isinstance(key, Choice):
            properties = dict.fromkeys(key.values, entry)
            return {"type": "object", "properties": properties, "additionalProperties": False}
        return {"type": "object", "additionalProperties": entry}

    def _reference(self, schema: type[BaseModel], within: _Within) -> Json:
        if schema in DEFINITIONS:
            within = _Within.DEFINITION
        within = {Model: _Within.MODEL, Span: _Within.PROJECT}.get(schema, within)
        name = schema.__name__ + within.value
        if name not in self.definitions:
            self.definitions[name] = self.mapping(schema, within)
        return {"$ref": f"#/definitions/{name}"}


def _spelt_out(form: Form) -> Form:
    """With the value of a bare key as one more option."""
    options: list[Form] = []
    for each in options_of(form):
        if isinstance(each, Keys) and each.bare_key:
            bare = next(key.form for key in keys_of(each.schema) if key.name == each.bare_key)
            options += [Keys(each.schema), *(o for o in options_of(bare) if o != NULL)]
        else:
            options.append(each)
    return forms.either(*options)


def _any_of(*schemas: Json) -> Json:
    flat = [each for schema in schemas for each in schema.get("anyOf", [schema])]
    return {"anyOf": [each for index, each in enumerate(flat) if each not in flat[:index]]}


def _laid_out(value: Any, indent: str = "") -> str:
    """With a line for each key of the config, so that an upgrade makes a short diff."""
    compact = json.dumps(value)
    is_key = isinstance(value, dict) and isinstance(value.get("description"), str)
    if is_key or not isinstance(value, dict) or '"description": "' not in compact:
        return compact
    inner = indent + "  "
    lines = (f"{inner}{json.dumps(key)}: {_laid_out(each, inner)}" for key, each in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
