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
    """Relative. The default [depends on the type](comparing.md)."""
    atol: NonNegativeFloat | None = None
    """Absolute. The default follows the size of the expected values."""
    steps: NonNegativeInt = 0
    """How many quantisation steps an output may be off."""


@with_fields({name: Size if metric.in_bytes else Count for name, metric in METRICS.items()})
class Budget(Schema):
    """The most that a case may use. A limit that the target cannot measure is an `error`."""


class Xfail(Schema):
    target: Annotated[Names, Field(min_length=1)]
    """Where it fails."""
    status: ExpectedFailure
    """How it fails."""
    reason: Annotated[str, Field(min_length=1)]
    """Why."""
    toolchain: Literal["licensed", "open"] | None = None
    """Only with this toolchain."""
    inputs: Many[str] = ()
    """Only on these input sets."""


class Reference(Schema):
    """Replaces a model's usual reference."""

    source: str | None = None
    """Another file, built for the host."""
    function: str | None = None
    """Another function."""
    sources: Many[str] | None = None
    """In place of the model's extra sources."""
    flags: Flags | None = None
    """In place of those that it takes from the model."""
    runner: str | None = None
    """Another runner."""
    outputs: dict[str, Many[str]] | None = None
    """Files of stored outputs, by input set. It excludes the other keys."""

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
    """The program and its arguments."""
    variables: Variables = Field(default_factory=dict)
    """Its environment variables."""
    timeout: Seconds = 3600
    """Its time limit."""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_command(cls, value: Any) -> Any:
        return {"run": value} if isinstance(value, list | tuple | str) else value


class Constant(Schema):
    """Where the fixed value of an input is."""

    file: Annotated[str, Field(min_length=1)]
    """The file of tensors."""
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
    """A file to test, and how to judge it."""

    path: Annotated[str, Field(min_length=1)]
    """A file, glob or folder. With no `name`, a file's entry replaces a glob's match of it."""
    name: str | None = None
    """For case ids. By default the file's stem, with its function or folders if two clash."""
    runner: Names = ()
    """By default it goes by suffix. With several, the model runs with each."""
    make: Make | None = None
    """A command that writes the model's file, in every run."""
    # One value of each variable here. In the file each has a list: see `config/sweep.py`.
    sweep: dict[str, str] = Field(default_factory=dict)
    """Each variable's values. Every combination [makes a model](configuration.md#sweeps)."""
    inputs: Annotated[Many[str], Field(min_length=1)] | None = None
    """In place of the project's."""
    ranges: dict[str, Range] = Field(default_factory=dict)
    """Bounds for `random` and `edges`, by an input's name or position. One value pins the input in
    every set, or starts its state.
    """
    state: dict[str, str] = Field(default_factory=dict)
    """For an input, the output of the same type and size that [feeds it](streaming.md) on the next
    call, both by name or position. It starts at its zero point.
    """
    calls: Annotated[int, Field(ge=1, le=MAX_CALLS)] | None = None
    """For each generated input set, up to 100,000. By default 8 with `state` or a `.tflite` file's
    variables. `ones` and a one-frame file repeat, `random` changes, and each edge lasts a quarter
    of the calls.
    """
    tolerance: Tolerance = Tolerance()
    """A float passes if its error is at most `atol + rtol * abs(expected)`."""
    budget: Budget = Budget()
    """Limits on its cost."""
    xfail: Many[Xfail] = ()
    """Known failures."""
    waive: Many[Waiver] = ()
    """[Checks](checks.md) to turn off."""
    timeout: Seconds | None = None
    """In place of the project's."""
    reference: Reference | None = None
    """What gives the expected outputs, in place of [the usual](comparing.md)."""
    sources: Many[str] = ()
    """More code to build into its runner."""
    include_dirs: Many[str] = ()
    """Folders of headers."""
    defines: Defines = Field(default_factory=dict)
    """Macros."""
    flags: Flags = ()
    """Compiler flags, or OpenCL's build options."""
    files: Many[str] = ()
    """Files, folders and globs that it may open, at the same relative paths."""
    standalone: Standalone | None = None
    """Changes to its runner's."""

    # The rest is read by runners. Each lists the keys that it takes.
    function: str | None = None
    """The C function, or the OpenCL kernel if the file has several."""
    signature: DeclaredSignature | None = None
    """Its tensors, where the file does not give them."""
    constants: dict[str, Constant] = Field(default_factory=dict)
    """Fixed values, such as weights, by the name of a C function's input."""
    dims: dict[str, PositiveInt] = Field(default_factory=dict)
    """Dynamic dimensions, by their name or as `INPUT:AXIS`."""
    options: dict[str, Any] = Field(default_factory=dict)
    """A runner's own settings, such as [`kernels`](pte.md) or [OpenCL's](opencl.md)."""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value


RUNNER_KEYS = frozenset({"function", "signature", "constants", "dims", "options", "standalone"})


class Definitions(Schema):
    """The project's own targets, toolchains and runners: each a mapping, or a path to one."""

    targets: dict[str, Any] = Field(default_factory=dict)
    """By name."""
    toolchains: dict[str, Any] = Field(default_factory=dict)
    """By name."""
    runners: dict[str, Any] = Field(default_factory=dict)
    """By name."""


class Project(Schema):
    """The top level of `crossproof.yaml`."""

    targets: Annotated[Names, Field(min_length=1)] | None = None
    """The [targets](targets.md) to test on. By default `thumbv6m`, `hifi4` and `vision`."""
    inputs: Annotated[Many[str], Field(min_length=1)] = GENERATED_INPUTS
    """Input sets, which are generated ones or files of tensors."""
    seed: NonNegativeInt = 0
    """For `random` and `edges`."""
    toolchain: ToolchainChoice = "auto"
    """Whether to use [licensed tools](licensed.md). `auto` does where it can."""
    cycle_accurate: bool = False
    """Whether to count cycles, where Cadence's simulator runs."""
    timeout: Seconds = 60
    """For each call. Waiting for a core does not count."""
    durations: Annotated[str, Field(min_length=1)] | None = None
    """The file of recorded times that balances [shards](shards.md)."""
    models: Many[Model] = ()
    """What to test."""
    define: Definitions = Definitions()
    """The project's own [definitions](configuration.md#definitions), each a mapping or a path."""
    ci: Ci = Ci()
    """For `crossproof workflow`."""
    docker: Docker = Docker()
    """For `--docker`."""
