"""What an engine is linked onto: the target's start-up code, and a `main`.

Most of a small model's link is spent on these, and on the library code that they call. So where a
target allows it they are linked ahead, once, into one relocatable object.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossproof.build.objects import Objects, Product
from crossproof.build.toolchain import CXX_SUFFIXES, Toolchain, Unit
from crossproof.build.units import Engine, Frame
from crossproof.elf import Elf
from crossproof.once import Once
from crossproof.results import Failure


@dataclass(frozen=True)
class Base:
    toolchain: Toolchain
    prelinked: bool
    standalone: bool = False
    cxx: bool = True
    """Even unused, the C++ runtime brings in the table that `exit` goes through."""
    sizing: bool = False
    """With no harness, which would hide the library code that the engine uses too."""

    def sizing_unit(self, unit: Unit) -> Unit:
        """A standalone program brings its own `main`, and so does the empty one."""
        flags = (*unit.flags, "-DCROSSPROOF_STANDALONE") if self.standalone else unit.flags
        return Unit(unit.source, flags)


class Bases:
    """Safe to share between threads."""

    def __init__(self, objects: Objects, frames: Mapping[Toolchain, Frame]) -> None:
        self._objects = objects
        self._frames = frames
        self._built = Once(self._build)
        self._defined = Once(self._names_defined)

    def __getitem__(self, base: Base) -> list[Product] | Failure:
        return self._built[base]

    def units(self, base: Base) -> tuple[Unit, ...]:
        frame = self._frames[base.toolchain]
        platform = frame.platform if base.cxx else frame.without_cxx_runtime
        if base.sizing:
            return (*platform, base.sizing_unit(frame.sizing_main))
        return (*platform, *(frame.wrapper if base.standalone else frame.harness))

    def overrides(self, base: Base, engine_objects: Sequence[Product]) -> bool:
        """Whether the engine may have a function of its own where the base has a library's."""
        return any(
            elf.awaits_link_time_optimisation or self._defined[base] & elf.defined_names
            for elf in (Elf.read(each.path) for each in engine_objects)
        )

    def _names_defined(self, base: Base) -> frozenset[bytes]:
        built = self[base]
        objects = [] if isinstance(built, Failure) else built
        return frozenset().union(*(Elf.read(each.path).defined_names for each in objects))

    def _build(self, base: Base) -> list[Product] | Failure:
        toolchain = base.toolchain
        parts = self._objects.of(toolchain, self.units(base))
        if isinstance(parts, Failure) or not base.prelinked:
            return parts
        paths: list[Path] = [each.path for each in parts]
        output = self._objects.scratch(toolchain, "base.o", *map(str, paths))
        outcome = self._objects.run(toolchain.prelink_step(paths, output))
        if isinstance(outcome, Failure) or not (outcome.ok and output.exists()):
            return parts
        return [Product(output, "".join(each.log for each in parts))]


def first_choice(toolchain: Toolchain, engine: Engine) -> Base:
    """A project's own library, linker flag or script may mean something else to a prelinked base.

    `--wrap` misses its calls, say, and it has taken a function from libc that a library replaces.
    """
    target = toolchain.target
    cxx = bool(engine.libraries) or any(unit.source.suffix in CXX_SUFFIXES for unit in engine.units)
    is_simple = not (cxx or engine.standalone or engine.executable)
    may_prelink = target.toolchain.prelink and target.is_as_shipped
    return Base(toolchain, may_prelink and is_simple, engine.standalone, cxx)
