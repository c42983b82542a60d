"""Schemas for the keys that crossproof reads and takes out before it checks the rest."""

from pydantic import Field, PositiveInt

from crossproof.base.schema import Many, Schema
from crossproof.config.project import Xfail


class Span(Schema):
    first: int = Field(alias="from")
    """The first value of a range."""
    to: int
    """Its last value."""
    step: PositiveInt = 1
    """The distance between its values."""


Sweep = dict[str, Many[str | Span]]


class SweptXfail(Xfail):
    sweep: Sweep = Field(default_factory=dict)
    """Only for these values of the model's sweep."""


class Definition(Schema):
    extends: Many[str] = ()
    """The definitions to start from, by name or as YAML files."""
