"""Reads the pydantic schemas: each key's form, its default, and the docstring below it."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator
from pydantic.fields import FieldInfo

from crossproof.base.schema import Many
from crossproof.config.metrics import METRICS
from crossproof.config.project import Budget, Definitions, Model
from crossproof.config.recipe import ArchiveSource, Recipe
from crossproof.config.runner import Runner
from crossproof.config.target import Target
from crossproof.tensors.spec import C_NAMES, DTYPE_CODES
from docgen import forms
from docgen.as_written import Sweep, SweptXfail
from docgen.forms import NULL, TEXT, Choice, Form, Keys, ListOf, MapOf, Scalar, either, options_of
from docgen.markdown import code

DEFINITIONS = (Target, Recipe, Runner)

_AS_WRITTEN: dict[tuple[type, str], Any] = {
    (Model, "sweep"): Sweep,
    (Model, "xfail"): Many[SweptXfail],
    (Definitions, "targets"): dict[str, str | Target],
    (Definitions, "toolchains"): dict[str, str | Recipe],
    (Definitions, "runners"): dict[str, str | Runner],
}
_SCALARS: dict[Any, Scalar] = {
    Any: forms.ANYTHING,
    NoneType: NULL,
    str: TEXT,
    bool: forms.BOOLEAN,
    int: forms.INTEGER,
    float: forms.NUMBER,
}
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


class Undescribed(Exception):
    """A key, a flag or a way to write a value that the generator has no words for."""


@dataclass(frozen=True)
class Key:
    name: str
    form: Form
    meaning: str
    is_required: bool
    default: Any
    """None where there is nothing to tell, as for an empty list."""
    owner: type
    """The class that declares it."""


@cache
def keys_of(schema: type[BaseModel]) -> tuple[Key, ...]:
    keys = []
    for name, field in schema.model_fields.items():
        owner = next(each for each in schema.__mro__ if name in inspect.get_annotations(each))
        if not (meaning := _meanings(owner).get(name)):
            raise Undescribed(f"{owner.__name__}.{name} needs a docstring on the line below it.")
        if (schema, name) in _AS_WRITTEN:
            form = _form_of(_AS_WRITTEN[schema, name])
        else:
            form = _refined(_form_of(field.annotation), field.metadata)
        is_told = not (field.is_required() or field.default_factory)
        is_told &= not isinstance(field.default, BaseModel) and field.default not in ((), "")
        default = field.default if is_told else None
        is_required = field.is_required() and (schema, name) != (ArchiveSource, "type")
        keys.append(Key(field.alias or name, form, meaning, is_required, default, owner))
    return tuple(keys)


def summary_of(schema: type) -> str:
    """The first paragraph of its own docstring."""
    return " ".join((schema.__doc__ or "").split("\n\n")[0].split())


@cache
def _meanings(owner: type) -> dict[str, str]:
    if owner is Budget:
        return {
            name: "The most bytes." if each.in_bytes else "The highest count."
            for name, each in METRICS.items()
        }
    (declared,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
    assert isinstance(declared, ast.ClassDef)
    found = {}
    for pair in pairwise(declared.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found


def _form_of(annotation: Any) -> Form:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _refined(_form_of(arguments[0]), arguments[1:])
    if origin in (Union, UnionType):
        return either(*map(_form_of, arguments))
    if origin is Literal:
        return Choice(arguments)
    if origin is dict:
        return MapOf(*map(_form_of, arguments))
    if origin is tuple:
        length = None if arguments[-1] is ... else len(arguments)
        return ListOf(_form_of(arguments[0]), fewest=length, most=length)
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    form: Form = Keys(annotation)
    for validator in annotation.__pydantic_decorators__.model_validators.values():
        if validator.info.mode == "before":
            form = _widened(form, validator.func)
    return form


def _refined(form: Form, metadata: Iterable[Any]) -> Form:
    for each in metadata:
        if isinstance(each, FieldInfo):
            form = _refined(form, each.metadata)
        elif isinstance(each, BeforeValidator):
            form = _widened(form, each.func)
        elif isinstance(each, AfterValidator):
            form = _DTYPE if each.func.__name__ == "_canonical_dtype" else form
        else:
            form = _bounded(form, each)
    return form


def _bounded(form: Form, constraint: object) -> Form:
    if isinstance(form, ListOf):
        fewest = getattr(constraint, "min_length", form.fewest)
        return replace(form, fewest=fewest, most=getattr(constraint, "max_length", form.most))
    if not isinstance(form, Scalar):
        return form
    named = _BOUNDS | {"pattern": "pattern", "min_length": "minLength"}
    given = {json: getattr(constraint, name, None) for name, json in named.items()}
    bounds = {name: value for name, value in given.items() if value is not None}
    is_open = form.takes_any_text and "pattern" not in bounds
    return Scalar(form.word, form.json | bounds, is_open)


def _widened(form: Form, validator: Callable[..., Any]) -> Form:
    """With the other ways to write it that a validator of the raw value allows."""
    if widen := _WIDENINGS.get(validator.__name__):
        return widen(form)
    match options_of(form)[0], validator("text"):
        case Keys(schema), dict(made) if len(made) == 1 and made.keys() <= {*schema.model_fields}:
            return either(Keys(schema, *made), *options_of(form)[1:])
    raise Undescribed(f"Add what {validator.__name__} accepts to _WIDENINGS in {__name__}.")


def _one_or_many(form: Form) -> Form:
    assert isinstance(form, ListOf)
    return replace(form, takes_one=True)


def _events(form: Form) -> Form:
    assert isinstance(form, Keys)
    return either(form, ListOf(Choice(tuple(form.schema.model_fields)), takes_one=True))


# The names are given for completion. The pattern adds C's, and other cases.
_DTYPE = Scalar(
    code(DTYPE_CODES, "or"),
    {
        "anyOf": [
            {"enum": list(DTYPE_CODES)},
            {
                "type": "string",
                "pattern": f"^({forms.any_case(*DTYPE_CODES, *C_NAMES)})(_[tT])?$",
            },
        ]
    },
)
_WIDENINGS: dict[str, Callable[[Form], Form]] = {
    "_archive_by_default": lambda form: form,
    "_as_list": _one_or_many,
    "_as_range": _one_or_many,
    "_as_sha256": lambda _: replace(
        TEXT, json=TEXT.json | {"pattern": f"^({forms.any_case('sha256:')})?[0-9a-fA-F]{{64}}$"}
    ),
    "_as_text": lambda form: either(form, NULL),
    "_between_commas": lambda form: form,
    "_defines_as_mapping": lambda form: either(form, ListOf(TEXT, takes_one=True)),
    "_from_names": _events,
    "_growth_limit": lambda form: form,
    "_parse_count": lambda _: forms.COUNT,
    "_true_as_defaults": lambda form: either(form, forms.BOOLEAN),
    "_without_seconds_unit": lambda _: forms.SECONDS,
    "parse_size": lambda _: forms.SIZE,
}
