"""The base of every validated structure, and the field types that they share."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

T = TypeVar("T")
S = TypeVar("S", bound="Schema")

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}")
"""Of a target, toolchain or runner. It is safe as a file name and as a command's argument."""

MAX_SECONDS = 1_000_000

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmg])i?)?(?:b|bytes?)?")
_POWERS = {None: 0, "k": 1, "m": 2, "g": 3}
_HEXADECIMAL = re.compile(r"0x[0-9a-f]+")
# With no slash, unless it takes a path: so it is not the rest of a folder's name.
_FLAG = re.compile(r"-[ILTW][^\"']*|-[^\"'/]+")
_BEFORE_A_FILE = ("-include", "-imacros", "-I", "-iquote", "-isystem", "-idirafter")


class Schema(BaseModel):
    """A validated structure. It is immutable, and an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def with_fields(types: Mapping[str, Any]) -> Callable[[type[S]], type[S]]:
    """A class decorator that gives a schema an optional field of each of these types."""
    fields: dict[str, Any] = {name: (each | None, None) for name, each in types.items()}
    return lambda base: create_model(
        base.__name__, __base__=base, __module__=base.__module__, __doc__=base.__doc__, **fields
    )


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def parse_size(value: Any) -> Any:
    """Read `4096`, `0x42000`, `264K` or `264 KiB`. As in datasheets, `KB` is 1,024 bytes too."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower().replace("_", "")
    if _HEXADECIMAL.fullmatch(text):
        return int(text, 16)
    if not (match := _SIZE.fullmatch(text)) or ("." in match[1] and not match[2]):
        raise ValueError(f"'{value}' is not a size. Write it like 4096, 0x1000, 264 KiB or 2 MiB")
    if re.search(r"[KMG]i?b\b", value):
        raise ValueError(
            f"'{value}' may mean bits, as in a datasheet. Write bytes with a capital B"
        )
    return int(Decimal(match[1]) * 1024 ** _POWERS[match[2]])


def _parse_count(value: Any) -> Any:
    """Read `1500000`, `1_500_000`, `1.5e6` or `0x100`. `100.000` may mean two things."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower().replace("_", "")
    if _HEXADECIMAL.fullmatch(text):
        return int(text, 16)
    if re.fullmatch(r"\d+|\d+(\.\d+)?e\+?\d\d?", text) and Decimal(text) == int(Decimal(text)):
        return int(Decimal(text))
    raise ValueError(f"'{value}' is not a count. Write it like 1500000, 1_500_000 or 1.5e6")


def _without_seconds_unit(value: Any) -> Any:
    return value.removesuffix("s").strip() if isinstance(value, str) else value


def _not_too_long(seconds: float) -> float:
    if seconds > MAX_SECONDS:
        raise ValueError(f"{seconds:g} is over the limit of {MAX_SECONDS:,} seconds")
    return seconds


def _between_commas(value: Any) -> Any:
    """`hifi4, vision` with no brackets, as on the command line."""
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _separate_flags(written: tuple[str, ...]) -> tuple[str, ...]:
    """A compiler would take `-DA -DB` for one definition, and say nothing."""
    if cut := {"-Wl", "-Wa", "-Wp"}.intersection(written):
        raise ValueError(f"a comma ends {min(cut)} inside brackets. Put quotes round the flag")
    flags: list[str] = []
    for item in written:
        words = item.split()
        follow = (
            _FLAG.fullmatch(word) or (before in _BEFORE_A_FILE and not {*word} & {*"\"'"})
            for before, word in pairwise(words)
        )
        flags += words if len(words) > 1 and words[0].startswith("-") and all(follow) else [item]
    return tuple(flags)


def format_size(size: int) -> str:
    for unit, scale in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if size >= scale:
            return f"{size / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{size} B"


Many = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
"""A list, where one bare value stands for a list of one."""

Names = Annotated[Many[str], BeforeValidator(_between_commas)]
Flags = Annotated[Many[str], AfterValidator(_separate_flags)]
Count = Annotated[int, BeforeValidator(_parse_count), Field(ge=0)]
Seconds = Annotated[
    float, Field(gt=0), BeforeValidator(_without_seconds_unit), AfterValidator(_not_too_long)
]
Size = Annotated[int, BeforeValidator(parse_size), Field(ge=0)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Name = Annotated[str, Field(pattern=f"^{NAME.pattern}$")]


class Extensible(Schema):
    """A later release may add keys."""

    model_config = ConfigDict(extra="ignore")
