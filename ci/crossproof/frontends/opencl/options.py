"""The schema of an OpenCL model's `options`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from crossproof.base.schema import Many, Schema, Size

_Extent = Annotated[int, Field(gt=0, lt=1 << 40)]
_Offset = Annotated[int, Field(ge=0, lt=1 << 40)]
_Number = Annotated[int, Field(ge=-(1 << 63), lt=1 << 64)] | float


class Scalar(Schema):
    value: Annotated[Many[_Number], Field(min_length=1, max_length=16)]
    type: Annotated[str, Field(pattern=r"^[a-z]+\d*$")] | None = None
    """The OpenCL C type behind a parameter's typedef."""


def _as_scalar(written: Any) -> Any:
    return written if isinstance(written, dict) else {"value": written}


class Options(Schema):
    global_size: Annotated[Many[_Extent], Field(max_length=3)] = ()
    """By default, one work item for each element of the first output."""
    local_size: Many[_Extent] = ()
    global_offset: Many[_Offset] = ()
    scalars: dict[str, Annotated[Scalar, BeforeValidator(_as_scalar)]] = Field(default_factory=dict)
    local_memory: dict[str, Annotated[Size, Field(gt=0, lt=1 << 40)]] = Field(default_factory=dict)
    zeroed: Many[str] = ()
    """Outputs that start as zeros, by name or position."""
    in_place: dict[str, str] = Field(default_factory=dict)
    """For an output, the input that it starts as. That input has no parameter of its own."""
    allow: Many[Literal["data-races", "uninitialized"]] = ()
