"""The schema of `target.yaml`."""

from typing import Annotated, Literal

from pydantic import Field

from crossproof.base.schema import Flags, Many, Name, Schema, Size
from crossproof.config.docker import ImageName
from crossproof.config.project import Budget

ToolchainKind = Literal["open", "licensed"]
VariantName = Literal["strict", "sanitized", "aliasing", "fast-math"]
StandIn = Literal["core", "runtime", "device"]


class EmulatorChoice(Schema):
    """Names a launcher in a recipe. A bundle carries this, and never a command."""

    recipe: str
    """The recipe that has it."""
    launcher: str
    """One of that recipe's launchers."""
    parameters: dict[str, str] = Field(default_factory=dict)
    """The launcher's. In a target, `${xtensa.core}` is the recipe's core."""
    strict_alignment: bool = False
    """Whether QEMU faults on any load or store that is not aligned to its size."""


class Variant(Schema):
    """Another way to build for the host, which one of the checks needs."""

    tools: Many[str] = ()
    """Added to the toolchain's."""
    flags: Flags = ()
    """They follow and override a runner's and a model's."""
    without: Flags = ()
    """Those of the toolchain's `ldflags` to leave out."""
    ldflags: Flags = ()
    """Added to the toolchain's."""
    sources: Many[str] | None = None
    """In place of the toolchain's."""
    include_dirs: Many[str] = ()
    """Added to the toolchain's."""
    checker: EmulatorChoice | None = None
    """A launcher that watches the image run, as Valgrind does."""


class CycleAccurate(Schema):
    """What changes when a project asks for `cycle_accurate`."""

    flags: Flags = ()
    """Added to the toolchain's."""
    launcher: str
    """In place of the emulator's, with the same recipe and parameters."""


class SourceGroup(Schema):
    sources: Many[str]
    """Files and globs."""
    without: Many[str] = ()
    """As a runner's."""
    flags: Flags = ()
    """For this group."""


class CxxLibrarySources(Schema):
    """How to build the C++ library, for a compiler that comes with none.

    A file is compiled once, as the first group that names it says.
    """

    tools: Many[str] = ()
    """Recipes, fetched only when a link needs the library."""
    flags: Flags = ()
    """For every group."""
    core: tuple[SourceGroup, ...]
    """The groups of sources that are tried first."""
    rest: tuple[SourceGroup, ...] = ()
    """The other groups."""


class TargetToolchain(Schema):
    """One way to build and run for a target.

    Strings may use `${RECIPE.PATH}` for the recipes in `tools`, and `${memory.KEY}`.
    """

    stand_in_for: Many[StandIn] = ()
    """What is not the real thing."""
    note: str = ""
    """What runs in its place."""
    tools: Many[str] = ()
    """The recipes whose paths it uses, as `${RECIPE.PATH}`."""
    cc: str
    """The C compiler."""
    cxx: str
    """The C++ compiler."""
    ar: str = ""
    """The archiver."""
    linker: str = ""
    """The driver that links. `cc` by default."""
    rust_target: str = ""
    """What rustc calls it. Without one, a Cargo runner is skipped."""
    docker_image: ImageName | None = None
    """Under `--docker`, the image to use in place of the project's base."""
    flags: Flags = ()
    """For every compile and link."""
    cflags: Flags = ()
    """For C."""
    cxxflags: Flags = ()
    """For C++."""
    bare_metal_cxxflags: Flags = ()
    """Under an operating system, for runners that can run on bare metal and need no exceptions or
    RTTI.
    """
    ldflags: Flags = ()
    """For the link."""
    libraries: Flags = ()
    """Linker arguments that follow the objects."""
    sources: Many[str] = ()
    """Start-up code for every image. It takes globs."""
    include_dirs: Many[str] = ()
    """For `sources` alone."""
    source_flags: Flags = ()
    """For `sources` alone. Targets whose other flags agree compile a model once between them."""
    cxx_library: CxxLibrarySources | None = None
    """How to build libstdc++, for a compiler that has none."""
    linker_script: str | None = None
    """Relative to the file, as `sources` are."""
    prelink: bool = False
    """Whether `sources`, the harness and `libraries` are linked once, with GNU ld's `-r`. It is
    ignored on a project's own or changed target, and for a model with C++, libraries or its own
    version of a library function.
    """
    memory: dict[str, Size] = Field(default_factory=dict)
    """Sizes, for use as `${memory.KEY}`."""
    emulator: EmulatorChoice
    """What runs an image."""
    cycle_accurate: CycleAccurate | None = None
    """What changes when a project counts cycles."""
    variants: dict[VariantName, Variant] = Field(default_factory=dict)
    """The host's other builds, which the checks need."""

    def counting_cycles(self) -> "TargetToolchain":
        """Unchanged if it cannot."""
        if (mode := self.cycle_accurate) is None:
            return self
        emulator = self.emulator.model_copy(update={"launcher": mode.launcher})
        return self.model_copy(update={"flags": (*self.flags, *mode.flags), "emulator": emulator})

    def varied(self, name: VariantName) -> "TargetToolchain":
        variant = self.variants[name]
        kept = (flag for flag in self.ldflags if flag not in variant.without)
        changes = {
            "tools": (*self.tools, *variant.tools),
            "ldflags": (*kept, *variant.ldflags, *variant.flags),
            "sources": self.sources if variant.sources is None else variant.sources,
            "include_dirs": (*self.include_dirs, *variant.include_dirs),
        }
        return self.model_copy(update=changes)


class Target(Schema):
    """A [machine to test on](own-target.md), in `target.yaml` or under `define.targets`."""

    description: str = ""
    """For people."""
    aliases: Many[str] = ()
    """Other names for it."""
    bare_metal: bool = True
    """Whether it has no operating system."""
    platform: Name = "cpu"
    """Only runners with the same `platform`, such as `opencl`, run here."""
    left_out: str = ""
    """Why CI skips it unless it is asked for by name."""
    budget: Budget = Budget()
    """For every model that does not set the same limit."""
    toolchains: Annotated[dict[ToolchainKind, TargetToolchain], Field(min_length=1)]
    """How to build and run, with each kind of tools."""
