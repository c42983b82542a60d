"""The schema of `crossproof.yaml`."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from crossproof.base.schema import Count, Flags, Many, Names, Schema, Seconds, Size, with_fields
from crossproof.config.checks import Waiver
from crossproof.config.ci import Ci
from crossproof.config.docker import Docker
from crossproof.config.metrics import METRICS
from crossproof.config.signature import DeclaredSignature
from crossproof.config.standalone import Standalone
from crossproof.tensors.spec import MAX_CALLS

ExpectedFailure = Literal["mismatch", "fault", "timeout", "over-budget", "build-error", "error"]
ToolchainChoice = Literal["auto", "licensed", "open"]

GENERATED_INPUTS = ("ones", "random", "edges")

_MACRO = re.compile(r"[A-Za-z_$][\w${}.-]*(\([^)]*\))?(=.*)?")


class Tolerance(Schema):
    """The error allowed. A float passes if |actual - expected| <= atol + rtol * |expected|."""

    rtol: NonNegativeFloat | None = None
    atol: NonNegativeFloat | None = None
    steps: NonNegativeInt = 0
    """How far a quantised output may be off."""


@with_fields({name: Size if metric.in_bytes else Count for name, metric in METRICS.items()})
class Budget(Schema):
    """The most that a case may use of each metric."""


class Xfail(Schema):
    target: Annotated[Names, Field(min_length=1)]
    status: ExpectedFailure
    reason: Annotated[str, Field(min_length=1)]
    toolchain: Literal["licensed", "open"] | None = None
    inputs: Many[str] = ()


class Reference(Schema):
    """Replaces a model's usual reference."""

    source: str | None = None
    """Another file for the same runner, built for the host."""
    function: str | None = None
    sources: Many[str] | None = None
    """In place of the model's extra sources."""
    flags: Flags | None = None
    """In place of those that it takes from the model."""
    runner: str | None = None
    outputs: dict[str, Many[str]] | None = None
    """Stored outputs for each input set, by the set's name."""

    @model_validator(mode="after")
    def _one_kind(self) -> "Reference":
        has_list = self.sources is not None or self.flags is not None
        if bool(self.source or self.function or self.runner or has_list) == bool(self.outputs):
            raise ValueError(
                "give `outputs`, or else `source`, `function`, `sources`, `flags` or `runner`"
            )
        return self


def _defines_as_mapping(value: Any) -> Any:
    if isinstance(value, str):
        value = [value]
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        return value
    defines: dict[str, str | None] = {}
    for item in value:
        name, equals, text = item.partition("=")
        if re.match(r"\w*,? +[A-Za-z_]\w*=(?!=)", text):
            raise ValueError(f"'{item}' looks like several. Write a list, like [A=1, B=2]")
        if defines.setdefault(name, text if equals else None) != (text if equals else None):
            raise ValueError(f"{name} is given two values. Keep one of them")
    return defines


def _macro_names(defines: dict[str, str | None]) -> dict[str, str | None]:
    """With only a warning, a compiler takes the rest of a bad name for the value."""
    for name in defines:
        if not _MACRO.fullmatch(name):
            raise ValueError(f"{name!r} cannot name a macro. Write [A=1, B] or {{A: 1, B: null}}")
    return defines


Defines = Annotated[
    dict[str, str | None], BeforeValidator(_defines_as_mapping), AfterValidator(_macro_names)
]

Variables = dict[Annotated[str, Field(pattern=r"^[A-Za-z_][\w.-]*$")], Many[str]]


class Make(Schema):
    """A command that writes a model's file, in every run."""

    run: Annotated[tuple[str, ...], Field(min_length=1)]
    variables: Variables = Field(default_factory=dict)
    timeout: Seconds = 3600

    @model_validator(mode="before")
    @classmethod
    def _from_bare_command(cls, value: Any) -> Any:
        return {"run": value} if isinstance(value, list | tuple | str) else value


class Constant(Schema):
    """Where the fixed value of an input is."""

    file: Annotated[str, Field(min_length=1)]
    tensor: str | None = None
    """Its name in the file, if that is not the input's."""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_file(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str) else value


def _as_range(written: Any) -> Any:
    return written if isinstance(written, list | tuple | dict) else (written, written)


Range = Annotated[tuple[float, float], BeforeValidator(_as_range)]


class Model(Schema):
    path: Annotated[str, Field(min_length=1)]
    name: str | None = None
    runner: Names = ()
    make: Make | None = None
    sweep: dict[str, str] = Field(default_factory=dict)
    """This model's value of each variable. In the file each has a list: see `config/sweep.py`."""
    inputs: Annotated[Many[str], Field(min_length=1)] | None = None
    ranges: dict[str, Range] = Field(default_factory=dict)
    """Bounds for `random` and `edges`, by an input's name or position. One value pins it."""
    state: dict[str, str] = Field(default_factory=dict)
    """For an input, the output that feeds it on the next call. Both by name or position."""
    calls: Annotated[int, Field(ge=1, le=MAX_CALLS)] | None = None
    """For each generated input set."""
    tolerance: Tolerance = Tolerance()
    budget: Budget = Budget()
    xfail: Many[Xfail] = ()
    waive: Many[Waiver] = ()
    timeout: Seconds | None = None
    reference: Reference | None = None
    sources: Many[str] = ()
    include_dirs: Many[str] = ()
    defines: Defines = Field(default_factory=dict)
    flags: Flags = ()
    files: Many[str] = ()
    """Of the project, which it may open while it runs, at the same relative paths."""
    standalone: Standalone | None = None
    """Changes to its runner's."""

    # The rest is read by runners. Each lists the keys that it takes.
    function: str | None = None
    signature: DeclaredSignature | None = None
    constants: dict[str, Constant] = Field(default_factory=dict)
    """By the name of an input in `signature`."""
    dims: dict[str, PositiveInt] = Field(default_factory=dict)
    """Dynamic dimensions, by their name or as `INPUT:AXIS`."""
    options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value


RUNNER_KEYS = frozenset({"function", "signature", "constants", "dims", "options", "standalone"})


class Definitions(Schema):
    """The project's own targets, toolchains and runners: each a mapping, or a path to one."""

    targets: dict[str, Any] = Field(default_factory=dict)
    toolchains: dict[str, Any] = Field(default_factory=dict)
    runners: dict[str, Any] = Field(default_factory=dict)


class Project(Schema):
    targets: Annotated[Names, Field(min_length=1)] | None = None
    inputs: Annotated[Many[str], Field(min_length=1)] = GENERATED_INPUTS
    seed: NonNegativeInt = 0
    toolchain: ToolchainChoice = "auto"
    cycle_accurate: bool = False
    """Whether to count cycles, on the targets whose simulator can."""
    timeout: Seconds = 60
    durations: Annotated[str, Field(min_length=1)] | None = None
    """The file of recorded durations that balances shards."""
    models: Many[Model] = ()
    define: Definitions = Definitions()
    ci: Ci = Ci()
    docker: Docker = Docker()
