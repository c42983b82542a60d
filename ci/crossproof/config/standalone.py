"""The schema of `standalone`: how to run and judge a program that has its own `main`."""

from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from crossproof.base.schema import Many, Schema
from crossproof.config.patterns import Pattern, groups_of

_APPENDED = ("files", "require", "forbid")
_FEW = Field(max_length=64)


def _captures_numbers(pattern: str) -> str:
    groups = groups_of(pattern)
    if groups.count("") != 1 or not set(groups) <= {"", "output", "index"}:
        raise ValueError(
            "put one pair of parentheses round the numbers. Other groups are written (?:...), "
            "(?P<output>...) or (?P<index>...)"
        )
    return pattern


def _counts_plainly(pattern: str) -> str:
    if not set(groups_of(pattern)) <= {"count"}:
        raise ValueError(
            "write a number of tests as (?P<count>\\d+), and any other group as (?:...)"
        )
    return pattern


def _numbers_outputs(pattern: str) -> str:
    if not set(groups_of(pattern)) <= {"output"}:
        raise ValueError(
            "write the output's number as (?P<output>\\d+), and any other group as (?:...)"
        )
    return pattern


def _is_float_format(text: str) -> str:
    head, _, digits = text[:-1].partition(".")
    if head != "%" or text[-1] not in "efg" or not (digits or "0").isdecimal() or len(digits) > 2:
        raise ValueError(f"'{text}' is not a format such as %f, %.4f, %g or %.8e")
    return text


class ConsoleRules(Schema):
    """What its printout must be like. These travel in bundles."""

    require: Annotated[Many[Pattern], _FEW] = ()
    """Patterns that it must print."""
    forbid: Annotated[Many[Pattern], _FEW] = ()
    """Patterns that it must not print."""
    test_pattern: Annotated[Pattern, AfterValidator(_counts_plainly)] | None = None
    """Matches once for each test that passed, or captures their `count`."""
    min_tests: PositiveInt | None = None
    """The fewest tests that will do."""
    outputs: Annotated[Many[Annotated[Pattern, AfterValidator(_captures_numbers)]], _FEW] = ()
    """A pattern for each output's numbers in turn, unless it captures the `output`'s number."""
    output_header: Annotated[Pattern, AfterValidator(_numbers_outputs)] | None = None
    """In place of those: matches the line before each output, which has one number a line."""
    partial: bool = False
    """Whether it may pass with some elements unprinted, or printed too coarsely to check."""
    float_format: Annotated[str, AfterValidator(_is_float_format)] | None = None
    """Such as `%.4f`. By default the precision is worked out from the digits."""
    truncates: bool = False
    """Whether it drops digits without rounding."""

    @property
    def is_test_executable(self) -> bool:
        return not (self.outputs or self.output_header)

    @model_validator(mode="after")
    def _reads_outputs_one_way(self) -> Self:
        if self.outputs and self.output_header:
            raise ValueError("give only one of `outputs` and `output_header`")
        return self


class Standalone(ConsoleRules):
    """How to run and judge [a program with its own `main`](standalone.md)."""

    arguments: Many[str] = ()
    """Its command line. `${model}`, `${input.NAME}` and `${inputs}` name files, and an input's has
    raw little-endian bytes in row-major order. Spaces and empty arguments work.
    """
    files: Many[str] = ()
    """Files, folders and globs that it finds at the same relative paths."""
    inputs: Many[str] = ()
    """The input sets that it can take. By default all if it reads them, or else `ones`."""

    @property
    def reads_inputs(self) -> bool:
        return self._uses("${input.") or self._uses("${inputs}")

    @property
    def reads_model(self) -> bool:
        return self._uses("${model}")

    @property
    def rules(self) -> ConsoleRules:
        return ConsoleRules(**{key: getattr(self, key) for key in ConsoleRules.model_fields})

    def _uses(self, placeholder: str) -> bool:
        return any(placeholder in each.replace("$$", "") for each in self.arguments)

    def adjusted(self, changes: "Standalone | None") -> "Standalone":
        """With a model's own keys folded in."""
        if changes is None:
            return self
        update = {key: getattr(changes, key) for key in changes.model_fields_set}
        update |= {key: getattr(self, key) + getattr(changes, key) for key in _APPENDED}
        if changes.outputs or changes.output_header:
            update |= {"outputs": changes.outputs, "output_header": changes.output_header}
        return self.model_copy(update=update)


def _true_as_defaults(written: Any) -> Any:
    if isinstance(written, bool | str):
        with suppress(ValidationError):
            return {} if TypeAdapter(bool).validate_python(written) else None
    return written


OptionalStandalone = Annotated[Standalone | None, BeforeValidator(_true_as_defaults)]
"""`standalone: true` is all that GoogleTest and Unity need."""
