"""A signature as a config declares it: the tensors, and how a function takes them."""

import math
import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from crossproof.base.errors import choices_remedy
from crossproof.base.schema import Many, Schema
from crossproof.tensors.spec import InputSpec, OutputSpec, Signature, TensorSpec

NULL = "NULL"

_CALL_KEYS = ("arguments", "success", "by_value", "returned")
_C_NAME = re.compile(r"&?(::)?[A-Za-z_]\w*(::[A-Za-z_]\w*)*", re.ASCII)
_INTEGER = re.compile(r"([+-]?(?:0x[0-9a-f]{1,20}|\d{1,40}))u?l{0,2}", re.ASCII)
_REAL = re.compile(r"([+-]?(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[+-]?\d+)?)f?", re.ASCII)


def number_in(text: str) -> int | float | None:
    """Its value, if it is a number as C or YAML writes one."""
    if integer := _INTEGER.fullmatch(text.lower()):
        if re.match(r"[+-]?0\d", text):
            raise ValueError(f"C would read {text} as octal. Write it with no leading zero")
        return int(integer[1], 0)
    real = _REAL.fullmatch(text.lower())
    return float(real[1]) if real else None


def _check_value(text: str) -> None:
    number = number_in(text)
    if number is None and not _C_NAME.fullmatch(text):
        raise ValueError(f"'{text[:80]}' is neither a number nor a name")
    if isinstance(number, int) and not -(2**63) <= number < 2**64:
        raise ValueError(f"no C integer holds {text}")
    if isinstance(number, float) and math.isinf(number):
        raise ValueError(f"no C double holds {text}")


def _as_text(value: Any) -> Any:
    """YAML takes NULL for no value. Python gives numbers."""
    if isinstance(value, bool) or value in ("True", "False"):
        return str(value).lower()
    if value is None or value == "nullptr":
        return NULL
    return str(value) if isinstance(value, int | float) else value


def _status(text: str) -> str:
    if text in (NULL, "") or text[0] == "&" or isinstance(number_in(text), float):
        raise ValueError("give a whole number, or a C name such as ARM_MATH_SUCCESS")
    _check_value(text)
    return text


_Text = Annotated[str, BeforeValidator(_as_text)]


class _WithCallKeys(Schema):
    @model_serializer(mode="wrap")
    def _without_unused(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A `prepare` command may answer with the signature that its job has."""
        return {key: v for key, v in handler(self).items() if v or key not in _CALL_KEYS}


def _check_scalar(spec: TensorSpec, key: str) -> None:
    if math.prod(spec.shape) != 1:
        raise ValueError(f"`{key}` is for one number. Give it `shape: []`")
    if spec.alignment:
        raise ValueError(f"with `{key}` the function sees no address. Remove `alignment`")
    if spec.dtype in ("float16", "bfloat16"):
        raise ValueError(f"`{key}` cannot take {spec.dtype}, which is no standard C type")


class DeclaredInput(InputSpec, _WithCallKeys):
    by_value: bool = False
    """Whether a scalar is passed itself, and not its address."""

    @model_validator(mode="after")
    def _can_be_passed(self) -> Self:
        if self.by_value:
            _check_scalar(self, "by_value")
        return self


class DeclaredOutput(OutputSpec, _WithCallKeys):
    returned: bool = False
    """Whether this scalar is the function's return value."""

    @model_validator(mode="after")
    def _can_be_returned(self) -> Self:
        if self.returned:
            _check_scalar(self, "returned")
        return self


class DeclaredSignature(Signature, _WithCallKeys):
    """A model's tensors, and how [a C function](c.md) takes them."""

    inputs: Many[DeclaredInput] = ()
    """The tensors that it reads."""
    outputs: Annotated[Many[DeclaredOutput], Field(min_length=1)]
    """The tensors that it writes."""
    arguments: Many[_Text] = ()
    """Tensors' names and fixed values, in the parameters' order. By default the inputs, then the
    outputs.
    """
    success: Annotated[_Text, AfterValidator(_status)] = ""
    """The value that the function must return."""

    @property
    def passed(self) -> tuple[TensorSpec, ...]:
        """The tensors that are arguments."""
        return (*self.inputs, *(each for each in self.outputs if not each.returned))

    @property
    def call_keys(self) -> list[str]:
        """Those in use that only a runner of functions can act on."""
        parts = (self, *self.inputs, *self.outputs)
        return [key for key in _CALL_KEYS if any(getattr(each, key, None) for each in parts)]

    @model_validator(mode="after")
    def _is_one_call(self) -> Self:
        returned = [each.name for each in self.outputs if each.returned]
        if len(returned) + bool(self.success) > 1:
            raise ValueError("a function returns one value. Keep one `returned` or `success`")
        if returned and returned[0] in self.arguments:
            raise ValueError(f"'{returned[0]}' is `returned`. Take it out of `arguments`")
        if self.arguments:
            self._check_arguments()
        return self

    def _check_arguments(self) -> None:
        names = [each.name for each in self.passed]
        if not all(names):
            raise ValueError("`arguments` takes tensors by name. Give each one a `name`")
        others = [each for each in self.arguments if each not in names]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two tensors are called '{name}'. Rename one")
            if name not in self.arguments:
                raise ValueError(f"`arguments` lacks the tensor '{name}'. Add it in its place")
        for text in others:
            if text[:1] in ("&", "*") and text[1:] in names:
                raise ValueError(
                    f"`arguments` has '{text}'. Write '{text[1:]}': a tensor is passed by "
                    "address, unless it has `by_value: true`"
                )
            try:
                _check_value(text)
            except ValueError as error:
                tensors = choices_remedy(text, names).replace("Choose from", "The tensors are")
                raise ValueError(f"in `arguments`, {error}. {tensors}") from error
