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
    launcher: str
    parameters: dict[str, str] = Field(default_factory=dict)
    """In a target, `${xtensa.core}` is the core that the recipe is for."""


class Variant(Schema):
    """Another way to build for the host, which one of the checks needs."""

    tools: Many[str] = ()
    flags: Flags = ()
    """After all of a runner's and a model's own, which they override."""
    without: Flags = ()
    """Those of the toolchain's `ldflags` to leave out."""
    ldflags: Flags = ()
    sources: Many[str] | None = None
    """In place of the toolchain's."""
    include_dirs: Many[str] = ()
    checker: EmulatorChoice | None = None
    """A program that watches the image as it runs."""


class CycleAccurate(Schema):
    """What changes when a project asks for `cycle_accurate`."""

    flags: Flags = ()
    launcher: str
    """Of the same recipe as the emulator's, and with the same parameters."""


class SourceGroup(Schema):
    sources: Many[str]
    without: Many[str] = ()
    """As a runner's."""
    flags: Flags = ()


class CxxLibrarySources(Schema):
    """How to build the C++ library, for a compiler that comes with none.

    A file is compiled once, as the first group that names it says.
    """

    tools: Many[str] = ()
    """Recipes, which are fetched only when a link needs the library."""
    flags: Flags = ()
    core: tuple[SourceGroup, ...]
    """What is tried first."""
    rest: tuple[SourceGroup, ...] = ()


class TargetToolchain(Schema):
    """One way to build and run for a target.

    Strings may use `${RECIPE.PATH}` for the recipes in `tools`, and `${memory.KEY}`.
    """

    stand_in_for: Many[StandIn] = ()
    note: str = ""
    """What runs in place of the real thing."""
    tools: Many[str] = ()
    cc: str
    cxx: str
    ar: str = ""
    linker: str = ""
    """The driver that links. `cc` by default."""
    rust_target: str = ""
    """What rustc calls it. Without one, a Cargo runner is skipped."""
    docker_image: ImageName | None = None
    """Under --docker, the image to use in place of the project's base."""
    flags: Flags = ()
    """For every compile and link."""
    cflags: Flags = ()
    cxxflags: Flags = ()
    bare_metal_cxxflags: Flags = ()
    """For runners that can run on bare metal, unless their code needs exceptions or RTTI."""
    ldflags: Flags = ()
    libraries: Flags = ()
    """Linker arguments that follow the objects."""
    sources: Many[str] = ()
    """Start-up and support code, linked into every image."""
    include_dirs: Many[str] = ()
    """For `sources` alone."""
    cxx_library: CxxLibrarySources | None = None
    linker_script: str | None = None
    prelink: bool = False
    """Whether `sources`, the harness and `libraries` may be linked once, with GNU ld's `-r`."""
    memory: dict[str, Size] = Field(default_factory=dict)
    emulator: EmulatorChoice
    cycle_accurate: CycleAccurate | None = None
    variants: dict[VariantName, Variant] = Field(default_factory=dict)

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
    description: str = ""
    aliases: Many[str] = ()
    bare_metal: bool = True
    platform: Name = "cpu"
    """Only runners with the same `platform` run here. The others' cases are skipped."""
    left_out: str = ""
    """Why the target is kept out of the CI matrix unless it is asked for by name."""
    budget: Budget = Budget()
    """Applies to every model, unless the model sets the same limit."""
    toolchains: Annotated[dict[ToolchainKind, TargetToolchain], Field(min_length=1)]
