"""The forms that a value may take in a YAML file. The page and the JSON Schema both start here."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True)
class Scalar:
    word: str
    """What the page calls it."""
    json: dict[str, Any]
    takes_any_text: bool = False


@dataclass(frozen=True)
class Choice:
    values: tuple[str, ...]


@dataclass(frozen=True)
class ListOf:
    item: "Form"
    takes_one: bool = False
    """Whether one bare value stands for a list of one."""
    fewest: int | None = None
    most: int | None = None


@dataclass(frozen=True)
class MapOf:
    key: "Form"
    value: "Form"


@dataclass(frozen=True)
class Keys:
    """A mapping with the keys of a schema."""

    schema: type[BaseModel]
    bare_key: str | None = None
    """The key whose value may stand for the whole mapping."""


@dataclass(frozen=True)
class Either:
    options: tuple["Form", ...]


Form = Scalar | Choice | ListOf | MapOf | Keys | Either


def either(*forms: Form) -> Form:
    flat = [each for form in forms for each in options_of(form)]
    return Either(tuple(flat)) if len(flat) > 1 else flat[0]


def options_of(form: Form) -> tuple[Form, ...]:
    return form.options if isinstance(form, Either) else (form,)


def any_case(*words: str) -> str:
    return "|".join("".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in w) for w in words)


def _number(word: str, kind: str, pattern: str, **bounds: int) -> Scalar:
    return Scalar(word, {"type": [kind, "string"], "pattern": f"^ *({pattern}) *$", **bounds})


# crossproof reads every scalar as text, and an editor gives each a type. So a number may stand
# where text is wanted, and text where a number is.
_REAL = r"[-+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_HEXADECIMAL = "0[xX][0-9a-fA-F_]+"
_TRUTHS = any_case("true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "0", "1")
_UNIT = f"([kmgKMG][iI]?)?({any_case('b', 'byte', 'bytes')})?"

ANYTHING = Scalar("anything", {}, takes_any_text=True)
NULL = Scalar("null", {"type": "null"})
TEXT = Scalar("text", {"type": ["string", "number", "boolean"]}, takes_any_text=True)
BOOLEAN = Scalar(
    "boolean",
    {"type": ["boolean", "integer", "string"], "pattern": f"^({_TRUTHS})$"}
    | {"minimum": 0, "maximum": 1},
)
INTEGER = _number("integer", "integer", r"[-+]?[0-9][0-9_]*(\.0+)?")
NUMBER = _number("number", "number", _REAL)
SECONDS = _number("seconds", "number", f"{_REAL} *s?", exclusiveMinimum=0)
SIZE = _number("size", "integer", rf"{_HEXADECIMAL}|[0-9_]+(\.[0-9]+)? *{_UNIT}")
COUNT = _number("count", "integer", rf"{_HEXADECIMAL}|[0-9_]+((\.[0-9]+)?[eE]\+?[0-9]+)?")
