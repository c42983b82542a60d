"""The checks that a pass can stand for, and how a model turns one off."""

from collections.abc import Iterable
from typing import Annotated, Literal, get_args

from pydantic import StringConstraints

from crossproof.base.schema import Schema

Check = Literal["outputs", "layers", "calls", "memory", "undefined"]
CHECKS: tuple[Check, ...] = get_args(Check)


class Waiver(Schema):
    check: Check
    """Which one."""
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    """Why."""


def in_order(checks: Iterable[str]) -> tuple[Check, ...]:
    given = set(checks)
    return tuple(check for check in CHECKS if check in given)
