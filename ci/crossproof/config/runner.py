"""The schema of `runner.yaml`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from crossproof.base.schema import Flags, Many, Name, Schema, Seconds
from crossproof.config.project import Defines, Variables
from crossproof.config.standalone import OptionalStandalone
from crossproof.config.target import StandIn


def _as_suffix(written: str) -> str:
    """`TFLITE` and `*.tflite` too. If it matched nothing, another runner would be tested."""
    suffix = written.lower().lstrip("*.")
    if not re.fullmatch(r"[\w+-]+", suffix):
        raise ValueError(f"'{written}' is not a file's last suffix, like .tflite")
    return f".{suffix}"


class Dependencies(Schema):
    """All that a command's answers depend on, beyond their jobs and crossproof's own Python."""

    packages: Many[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]] = ()
    """Python packages whose exact build matters, by import name. Versions count anyway."""
    files: Many[str] = ()
    """All that it reads beyond its job and the model, its script included. Paths start from the
    project.
    """
    reads_model: bool = True
    """False for a `prepare` that never opens the model, so that an edit need not run it again."""


class JobCommand(Schema):
    """A runner's `prepare` or `reference`. A bare list of words stands for its `run`."""

    run: Annotated[Many[str], Field(min_length=1)]
    """The program and its arguments."""
    tools: Many[str] = ()
    """Recipes, for `${RECIPE.PATH}` in `run`."""
    depends_on: Dependencies | None = None
    """Without it, no answer is cached."""


def _as_job_command(written: Any) -> Any:
    if isinstance(written, dict | JobCommand):
        return written
    return {"run": written} if written else None


class OwnBuild(Schema):
    """What the builds that a runner brings along have in common."""

    folder: str
    """The project, the crate, or where the command runs."""
    timeout: Seconds = 3600
    """The build's time limit."""


class CMakeBuild(OwnBuild):
    target: Annotated[str, Field(pattern=r"^\w[\w.+:-]*$")]
    """A library that holds the engine, or an executable that is the whole runner."""


class CargoBuild(OwnBuild):
    package: Name | None = None
    """Which one, in a workspace."""
    features: Many[str] = ()
    """Those to turn on."""
    default_features: bool = True
    """Whether to keep them on."""
    profile: Name = "release"
    """Cargo's profile."""


class CommandBuild(OwnBuild):
    run: Annotated[tuple[str, ...], Field(min_length=1)]
    """The program and its arguments."""
    makes: Annotated[Many[str], Field(min_length=1)]
    """In `${build}`: libraries and objects that hold the engine, or one executable."""


class Linking(Schema):
    """What an `engine` needs of the project's own build."""

    cmake_targets: Many[str] = ()
    """Linked as well, where the project has them."""
    is_whole: bool = False
    """Whether the libraries that the build names register themselves."""


class Adjustable(Schema):
    """The keys that may differ from target to target."""

    requires: Literal["licensed"] | None = None
    """With an open toolchain, its cases are skipped. A build as a reference is exempt."""
    tools: Many[str] = ()
    """Recipes, whose paths it may use as `${RECIPE.PATH}`."""
    sources: Many[str] = ()
    """Files, globs and prebuilt libraries."""
    without: Many[Annotated[str, Field(pattern=r"[^./]")]] = ()
    """Patterns for the ends of paths, such as `*_test.cc`, to leave out of `sources`."""
    include_dirs: Many[str] = ()
    """For its own code and a model's."""
    defines: Defines = Field(default_factory=dict)
    """For its own code and a model's."""
    flags: Flags = ()
    """For its own code. A forced include reaches a model's too."""
    libraries: Flags = ()
    """Linker arguments."""
    keep: Many[str] = ()
    """Libraries to link whole and once, because their code registers itself."""
    variables: Variables = Field(default_factory=dict)
    """Cache entries for CMake; environment variables for Cargo or a command."""


class Runner(Adjustable):
    """The harness and one engine, or a standalone program, and [how to build it](own-runner.md)."""

    description: str = ""
    """For people."""
    engine: str | None = None
    """[`executorch` or `tflm`](runtimes.md), to link with the runtime that it builds. That sets
    `suffixes`, `loads_model`, `prepare` and the reference.
    """
    linking: Linking = Linking()
    """What an `engine` needs of that build."""
    suffixes: Many[Annotated[str, AfterValidator(_as_suffix)]] = ()
    """The model files that it takes, in place of any shipped runner."""
    keys: Many[str] = ()
    """Which of a model's `function`, `signature`, `constants`, `dims` and `options` it reads. It
    refuses the others. `arguments` stands for a signature's keys for a call.
    """
    stand_in_for: Many[StandIn] = ()
    """What is not the real thing. It labels every result."""
    note: str = ""
    """What runs in its place."""
    prepare: Annotated[JobCommand | None, BeforeValidator(_as_job_command)] = None
    """A command that describes a model. Without one, a model declares its `signature`."""
    reference: Annotated[JobCommand | None, BeforeValidator(_as_job_command)] = None
    """A command that computes expected outputs. Without one, the host build does."""
    reference_runner: str | None = None
    """Another runner whose host build is the reference."""
    edge_witness: str | None = None
    """A runner whose host build prints `crossproof-undefined: WHY` for an edge on which the
    reference is undefined.
    """
    bare_metal: bool = True
    """Whether it can run with no operating system, on targets that `targets` does not name."""
    platform: Name = "cpu"
    """It runs only on targets with the same `platform`."""
    reference_target: str | None = None
    """Where its build runs as a reference, if not on the host."""
    loads_model: bool = False
    """Whether the engine gets the model at run time, so that one image serves all."""
    compiles_model: bool = False
    """Whether the engine compiles the model as it runs. The model's `sources`, `include_dirs`,
    `defines` and `flags` are then left to `prepare`, no size is reported, and a case runs even with
    no reference.
    """
    standalone: OptionalStandalone = None
    """For a program with its own `main`, in place of an engine. `true` takes the defaults."""
    cmake: CMakeBuild | None = None
    """Builds a CMake project. Give at most one of `cmake`, `cargo` and `command`."""
    cargo: CargoBuild | None = None
    """Builds a Rust crate."""
    command: CommandBuild | None = None
    """Builds with any command."""
    targets: dict[str, Adjustable] = Field(default_factory=dict)
    """Changes by `TARGET` or `TARGET/TOOLCHAIN`. Lists are appended to, and mappings merged."""

    @model_validator(mode="after")
    def _at_most_one_build(self) -> Self:
        if sum(map(bool, (self.cmake, self.cargo, self.command))) > 1:
            raise ValueError("give only one of `cmake`, `cargo` and `command`")
        variants: list[Adjustable] = [self, *self.targets.values()]
        if not self.own_build and any(each.variables for each in variants):
            raise ValueError("`variables` needs `cmake`, `cargo` or `command`. Try `defines`")
        if self.engine and (self.standalone or self.cargo):
            raise ValueError("an `engine` is C++ with no `main`: drop `standalone` and `cargo`")
        if self.standalone and (self.loads_model or self.compiles_model):
            raise ValueError("a `standalone` runner gets its model as ${model}, in `arguments`")
        return self

    @property
    def own_build(self) -> OwnBuild | None:
        return self.cmake or self.cargo or self.command

    def on(self, target: str, toolchain: str) -> "Runner":
        """The runner with what `targets` says of this one folded in."""
        changes: dict[str, Any] = {"targets": {}}
        for key in (target, f"{target}/{toolchain}"):
            if key not in self.targets:
                continue
            changes["bare_metal"] = True
            for field in self.targets[key].model_fields_set:
                old = changes.get(field, getattr(self, field))
                new = getattr(self.targets[key], field)
                if isinstance(new, dict):
                    new = old | new
                elif isinstance(new, tuple):
                    new = old + new
                changes[field] = new
        return self.model_copy(update=changes)
