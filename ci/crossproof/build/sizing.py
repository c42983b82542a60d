"""Measures an engine's own flash and static RAM: a link without the harness, less an empty one."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from crossproof.build.objects import ObjectFile, Objects
from crossproof.build.once import Once
from crossproof.build.prelinking import Runtime, Runtimes
from crossproof.build.toolchain import Toolchain, Unit
from crossproof.build.units import WRAP_MAIN, SupportSources
from crossproof.execute.step import Step
from crossproof.formats.elf import Elf, Footprint
from crossproof.formats.results import Failure

_NO_DEBUG = "-Wl,--strip-debug"


class Sizing:
    """Measures engines' footprints, or gives None where a link fails. Thread-safe."""

    def __init__(
        self, objects: Objects, runtimes: Runtimes, sources: Mapping[Toolchain, SupportSources]
    ) -> None:
        self._objects = objects
        self._runtimes = runtimes
        self._sources = sources
        self.empty = Once(self._of_nothing)
        self._wrapper = Once(self._of_wrapper)
        # Links of the same objects have the same output, so they must take turns.
        self._turns: Once[Path, threading.Lock] = Once(lambda _: threading.Lock())

    def of(
        self, runtime: Runtime, objects: Sequence[ObjectFile], libraries: Sequence[str]
    ) -> Footprint | None:
        alone, empty = self._linked(runtime, objects, libraries, cache=False), self.empty[runtime]
        return alone.less(empty) if alone and empty else None

    def of_executable(self, toolchain: Toolchain, executable: Path) -> Footprint | None:
        """Of a standalone program that its own build has linked: all of it that is not ours."""
        if not toolchain.target.definition.bare_metal or not (ours := self._wrapper[toolchain]):
            return None
        return Elf.read(executable).footprint.less(ours)

    def units(self, runtime: Runtime) -> tuple[Unit, ...]:
        sources = self._sources[runtime.toolchain]
        return runtime.sizing_unit(sources.sizing_main), runtime.sizing_unit(sources.empty_engine)

    def _empty_engine(self, runtime: Runtime) -> list[ObjectFile] | Failure:
        unit = runtime.sizing_unit(self._sources[runtime.toolchain].empty_engine)
        return self._objects.of(runtime.toolchain, [unit])

    def _of_nothing(self, runtime: Runtime) -> Footprint | None:
        objects = self._empty_engine(runtime)
        if isinstance(objects, Failure):
            return None
        return self._linked(runtime, objects, (), cache=True)

    def _of_wrapper(self, toolchain: Toolchain) -> Footprint | None:
        """With no library code, which the program may need too."""
        runtime = Runtime(toolchain, prelinked=False, standalone=True)
        shared, empty = self._runtimes[runtime], self._empty_engine(runtime)
        if isinstance(shared, Failure) or isinstance(empty, Failure):
            return None
        paths = [each.path for each in (*shared, *empty)]
        output = self._objects.scratch(toolchain, "wrapper.elf", *map(str, paths))
        flags = [WRAP_MAIN, "-Wl,--unresolved-symbols=ignore-all", _NO_DEBUG]
        step = toolchain.link_step(paths, flags, output)
        libraries = toolchain.expand(toolchain.target.toolchain.libraries)
        argv = [word for word in step.argv if word not in libraries]
        return self._measured(replace(step, argv=argv), output, cache=False)

    def _linked(
        self,
        runtime: Runtime,
        objects: Sequence[ObjectFile],
        libraries: Sequence[str],
        *,
        cache: bool,
    ) -> Footprint | None:
        shared = self._runtimes[replace(runtime, sizing=True)]
        if isinstance(shared, Failure):
            return None
        paths = [each.path for each in (*shared, *objects)]
        output = self._objects.scratch(
            runtime.toolchain, "sizing.elf", *map(str, paths), *libraries
        )
        step = runtime.toolchain.link_step(paths, [*libraries, _NO_DEBUG], output)
        return self._measured(step, output, cache=cache)

    def _measured(self, link: Step, output: Path, *, cache: bool) -> Footprint | None:
        with self._turns[output]:
            outcome = self._objects.run(link, cache=cache)
            if isinstance(outcome, Failure) or not (outcome.ok and output.exists()):
                return None
            measured = Elf.read(output).footprint
            output.unlink()
            return measured
