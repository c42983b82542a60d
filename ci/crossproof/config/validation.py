"""Checks YAML data against a schema, and words the errors for the person who wrote it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.config.yaml_file import Items, Table

S = TypeVar("S", bound=BaseModel)
Location = Sequence[str | int]

_MAX_ERRORS_SHOWN = 10
_SYNONYMS = {
    "rom": "flash",
    "sram": "ram",
    "abs": "atol",
    "rel": "rtol",
    "atol": "tolerance",
    "rtol": "tolerance",
}
_PLAIN_WORDS = {
    "tuple_type": "should be a list, like [1, 2]",
    "dict_type": "should be a mapping, like {key: value}",
    "model_type": "should be a mapping, like {key: value}",
    "string_type": "should be one piece of text",
    "int_parsing": "should be a whole number",
    "float_parsing": "should be a number",
    "too_short": "should not be empty",
}


def validate(schema: type[S], data: Table, fallback_place: str, within: Location = ()) -> S:
    """`within` is where `data` is in its file, if it is only a part."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        details = _without_consequences(error.errors())
        lines = [
            f"{place_of(data, detail['loc'], fallback_place)}: {_explain(schema, detail, within)}"
            for detail in details[:_MAX_ERRORS_SHOWN]
        ]
        raise UsageError("\n".join(lines), "`crossproof docs keys` describes every key.") from error


def place_of(data: Any, location: Location, fallback: str) -> str:
    """The `file:line` of the deepest part of `location` that the data has."""
    place = fallback
    for part in location:
        if isinstance(data, Table) and isinstance(part, str) and part in data:
            place, data = data.places.get(part, place), data[part]
        elif isinstance(data, Items) and isinstance(part, int) and part < len(data):
            place, data = data.places[part], data[part]
    return place


def _without_consequences(details: list[ErrorDetails]) -> list[ErrorDetails]:
    """Drop a list that is only too short for a bad item, or a key only missing for a typo."""

    def follows(detail: ErrorDetails, other: ErrorDetails) -> bool:
        location = detail["loc"]
        if detail["type"] == "missing":
            return other["type"] == "extra_forbidden" and other["loc"][:-1] == location[:-1]
        return other["loc"] != location and other["loc"][: len(location)] == location

    details = details[: 10 * _MAX_ERRORS_SHOWN]
    return [item for item in details if not any(follows(item, other) for other in details)]


def _explain(schema: type[BaseModel], detail: ErrorDetails, within: Location) -> str:
    location = (*within, *detail["loc"])
    if detail["type"] == "extra_forbidden":
        key, inside = str(location[-1]), _dotted(location[:-1])
        remedy = _typo_in(key) or _nearest(key, _keys_at(schema, detail["loc"][:-1]))
        return f"unknown key {key!r}{f' in {inside}' if inside else ''}. {remedy}"
    if detail["type"] == "missing":
        return f"{_dotted(location)} is missing."
    if detail["type"] == "value_error":
        problem = detail["msg"].removeprefix("Value error, ").rstrip(".")
        return f"{_dotted(location)}: {problem}."
    if detail["input"] is None:
        return f"{_dotted(location)} has no value."
    if detail["type"] in ("too_long", "string_too_long"):
        unit = "items" if detail["type"] == "too_long" else "characters"
        return f"{_dotted(location)} may have only {detail['ctx']['max_length']:,} {unit}."
    problem = _PLAIN_WORDS.get(detail["type"], re.sub("^(Input|String) ", "", detail["msg"]))
    given = f", not {detail['input'][:80]!r}" if isinstance(detail["input"], str) else ""
    keys = _keys_at(schema, detail["loc"]) if detail["type"] == "model_type" else set()
    listed = f" Its keys are: {', '.join(sorted(keys))}." if keys else ""
    return f"{_dotted(location)} {problem}{given}.{listed}"


def _nearest(key: str, known: set[str]) -> str:
    """By spelling, `rom` is nearest to `ram`, which is another memory."""
    meant = _SYNONYMS.get(key.lower(), "")
    return choices_remedy(meant if meant in known else key, known)


def _typo_in(key: str) -> str:
    """Inside braces, these typos make a key out of what was meant for a value."""
    if key[:1].isdigit():
        return "A comma ends a value. Write numbers like 0.001 and 264000, and lists like [4, 2]."
    return "Put a space after the colon." if ":" in key else ""


def _dotted(location: Location) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return "".join(parts).removeprefix(".")


def _keys_at(schema: type[BaseModel], location: Location) -> set[str]:
    schemas = [schema]
    for part in location:
        fields = [each.model_fields[str(part)] for each in schemas if part in each.model_fields]
        if fields:
            schemas = [inner for field in fields for inner in _schemas_in(field.annotation)]
    return {field.alias or key for each in schemas for key, field in each.model_fields.items()}


def _schemas_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _schemas_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
