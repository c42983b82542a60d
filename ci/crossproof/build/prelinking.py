"""What an engine is linked onto: the target's start-up code, and a `main`.

Most of a small model's link is spent on these, and on the library code that they call. So where a
target allows it they are linked ahead, once, into one relocatable object.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossproof.build.objects import ObjectFile, Objects
from crossproof.build.once import Once
from crossproof.build.toolchain import CXX_SUFFIXES, Toolchain, Unit
from crossproof.build.units import Engine, SupportSources
from crossproof.formats.elf import Elf
from crossproof.formats.results import Failure


@dataclass(frozen=True)
class Runtime:
    toolchain: Toolchain
    prelinked: bool
    standalone: bool = False
    cxx: bool = True
    """Even unused, the C++ runtime brings in the table that `exit` goes through."""
    sizing: bool = False
    """With no harness, which would hide the library code that the engine uses too."""
    serves_calls: bool = False

    def sizing_unit(self, unit: Unit) -> Unit:
        """A standalone program brings its own `main`, and so does the empty one."""
        flags = (*unit.flags, "-DCROSSPROOF_STANDALONE") if self.standalone else unit.flags
        return Unit(unit.source, flags, is_support=unit.is_support)


class Runtimes:
    """The object files of each runtime, built once. Thread-safe."""

    def __init__(self, objects: Objects, sources: Mapping[Toolchain, SupportSources]) -> None:
        self._objects = objects
        self._sources = sources
        self._built = Once(self._build)
        self._defined = Once(self._names_defined)

    def __getitem__(self, runtime: Runtime) -> list[ObjectFile] | Failure:
        return self._built[runtime]

    def units(self, runtime: Runtime) -> tuple[Unit, ...]:
        sources = self._sources[runtime.toolchain]
        platform = sources.platform if runtime.cxx else sources.without_cxx_runtime
        if runtime.sizing:
            return (*platform, runtime.sizing_unit(sources.sizing_main))
        if runtime.serves_calls:
            return (*platform, *sources.call_server)
        return (*platform, *(sources.wrapper if runtime.standalone else sources.harness))

    def overrides(self, runtime: Runtime, engine_objects: Sequence[ObjectFile]) -> bool:
        """Whether the engine may have a function of its own where the runtime has a library's."""
        return any(
            elf.awaits_link_time_optimisation or self._defined[runtime] & elf.defined_names
            for elf in (Elf.read(each.path) for each in engine_objects)
        )

    def _names_defined(self, runtime: Runtime) -> frozenset[bytes]:
        built = self[runtime]
        objects = [] if isinstance(built, Failure) else built
        return frozenset().union(*(Elf.read(each.path).defined_names for each in objects))

    def _build(self, runtime: Runtime) -> list[ObjectFile] | Failure:
        toolchain = runtime.toolchain
        parts = self._objects.of(toolchain, self.units(runtime))
        if isinstance(parts, Failure) or not runtime.prelinked:
            return parts
        paths: list[Path] = [each.path for each in parts]
        output = self._objects.scratch(toolchain, "base.support.o", *map(str, paths))
        outcome = self._objects.run(toolchain.prelink_step(paths, output))
        if isinstance(outcome, Failure) or not (outcome.ok and output.exists()):
            return parts
        return [ObjectFile(output, "".join(each.log for each in parts))]


def first_choice(toolchain: Toolchain, engine: Engine) -> Runtime:
    """Prelinked, unless the project has a library, linker flag or script of its own.

    Those may mean something else to a prelinked runtime: `--wrap` misses its calls, say, and it
    has taken a function from libc that a library replaces.
    """
    target = toolchain.target
    cxx = bool(engine.libraries) or any(unit.source.suffix in CXX_SUFFIXES for unit in engine.units)
    is_simple = not (cxx or engine.standalone or engine.executable)
    may_prelink = target.toolchain.prelink and target.is_as_shipped
    prelinked, is_library = may_prelink and is_simple, engine.exposes is not None
    return Runtime(toolchain, prelinked, engine.standalone, cxx, serves_calls=is_library)
