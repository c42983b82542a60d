"""Links each engine into an image of its own, and sizes it.

No two engines share a compile or a link. The compiler's inlining, and the linker's relaxing, would
then make a model's metrics and its image depend on its neighbours.
"""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crossproof.build.bases import Base, Bases, first_choice
from crossproof.build.objects import Objects, Product
from crossproof.build.shared_libraries import place_libraries
from crossproof.build.sizing import Sizing
from crossproof.build.toolchain import Toolchain, Unit
from crossproof.build.units import WRAP_MAIN, Engine, Frame
from crossproof.cache import Ticket, identity_of
from crossproof.diagnose.build_errors import explain_link
from crossproof.elf import Elf, Footprint
from crossproof.execute import Step
from crossproof.hashing import file_sha256
from crossproof.machine import python_fingerprint
from crossproof.probes import add_stack_probes
from crossproof.results import Failure
from crossproof.roots import Roots
from crossproof.schema import Schema
from crossproof.workspace import Ahead, Workspace

# Probes and diagnoses need the symbols, which take no room on the chip.
_STRIPPING = ("-s", "-Wl,-s", "-Wl,--strip-all")


@dataclass(frozen=True)
class Image:
    path: Path
    sha256: str
    entry: int
    footprint: Footprint | None
    """The engine's own, without the harness and the start-up code."""
    log: str
    libraries: tuple[Path, ...] = ()
    """Shared libraries that must be beside it when it runs, each under its file's name."""


@dataclass(frozen=True)
class Wanted:
    toolchain: Toolchain
    engine: Engine


class _Remembered(Schema):
    """What the cache holds of an image, beside its bytes."""

    sha256: str
    entry: int
    footprint: Footprint | None
    warnings: str


class ImageBuilder:
    def __init__(self, workspace: Workspace, roots: Roots, frames: Mapping[Toolchain, Frame]):
        self._workspace = workspace
        self._roots = roots
        self._frames = frames
        self._objects = Objects(workspace, roots)
        self._bases = Bases(self._objects, frames)
        self._sizing = Sizing(self._objects, self._bases, frames)

    def support_objects(self, toolchain: Toolchain, standalone: bool) -> list[Path] | Failure:
        """Start-up code and the harness, for a runner's own build to link."""
        objects = self._objects.of(toolchain, self._frames[toolchain].support(standalone))
        return objects if isinstance(objects, Failure) else [each.path for each in objects]

    def compile_ahead(self, ahead: Ahead, wanted: Iterable[Wanted]) -> None:
        self._objects.compile_ahead(ahead, self._units(wanted))

    def build(self, outputs: Mapping[Wanted, Path]) -> dict[Wanted, Image | Failure]:
        self._objects.compile_all(self._units(outputs))
        for folder in {output.parent for output in outputs.values()}:
            folder.mkdir(parents=True, exist_ok=True)
        return self._workspace.each(
            "Linking", lambda each: self._image(each, outputs[each]), outputs
        )

    def _units(self, wanted: Iterable[Wanted]) -> list[tuple[Toolchain, Unit]]:
        linked = [each for each in wanted if not each.engine.executable]
        units = [(each.toolchain, unit) for each in linked for unit in each.engine.units]
        for base in dict.fromkeys(first_choice(each.toolchain, each.engine) for each in linked):
            shared = (*self._bases.units(base), *self._sizing.units(base))
            units += [(base.toolchain, unit) for unit in shared]
        return units

    def _image(self, wanted: Wanted, output: Path) -> Image | Failure:
        toolchain, engine = wanted.toolchain, wanted.engine
        if engine.executable:
            shutil.copy(engine.executable, output)
            image = self._finished(wanted, output, engine.log)
            if isinstance(image, Failure) or not engine.standalone:
                return image
            return replace(image, footprint=self._sizing.of_executable(toolchain, output))
        objects = self._objects.of(toolchain, engine.units)
        if isinstance(objects, Failure):
            return objects
        base = first_choice(toolchain, engine)
        if base.prelinked and self._bases.overrides(base, objects):
            base = replace(base, prelinked=False)
        if not base.cxx:
            image = self._linked(wanted, base, objects, output)
            if isinstance(image, Image):
                return image
        # A failure is explained from this link, which names the objects that a user knows.
        return self._linked(wanted, replace(base, prelinked=False, cxx=True), objects, output)

    def _linked(
        self, wanted: Wanted, base: Base, objects: Sequence[Product], output: Path
    ) -> Image | Failure:
        engine, cache, shared = wanted.engine, self._workspace.cache, self._bases[base]
        if isinstance(shared, Failure):
            return shared
        log = engine.log + "".join(each.log for each in (*shared, *objects))
        own = [word for word in engine.libraries if word not in _STRIPPING]
        libraries = (WRAP_MAIN, *own) if engine.standalone else own
        step = base.toolchain.link_step([e.path for e in (*shared, *objects)], libraries, output)
        ticket = self._ticket(step, base)
        if ticket and (text := cache.restore(ticket, [output])):
            known = _Remembered.model_validate_json(text)
            return Image(output, known.sha256, known.entry, known.footprint, log + known.warnings)

        outcome = self._objects.run(step, cache=False)  # Only the finished one is kept.
        if isinstance(outcome, Failure):
            return outcome
        if not (outcome.ok and output.exists()):
            return explain_link(outcome).model_copy(update={"log": log + outcome.transcript})
        warnings = self._roots.portable(outcome.transcript) if outcome.output else ""
        image = self._finished(wanted, output, log + warnings)
        # A shared library's code cannot be told apart.
        if isinstance(image, Failure) or image.libraries:
            return image
        if (footprint := self._sizing.of(base, objects, own)) is None:
            return image
        image = replace(image, footprint=footprint)
        if ticket:
            known = _Remembered(
                sha256=image.sha256, entry=image.entry, footprint=image.footprint, warnings=warnings
            )
            cache.save(ticket, [output], known.model_dump_json())
        return image

    def _ticket(self, link: Step, base: Base) -> Ticket | None:
        """Stands for the link, the stack probes and the link that sizes it."""
        sizing = self._bases[replace(base, sizing=True)]
        if (identity := identity_of(link)) is None or isinstance(sizing, Failure):
            return None
        empty = self._sizing.empty[base]
        rest = [empty and empty.model_dump(), python_fingerprint(), self._workspace.surroundings]
        inputs = [*(link.inputs or ()), *(each.path for each in sizing)]
        return self._workspace.cache.ticket([identity, *rest], inputs, self._roots)

    def _finished(self, wanted: Wanted, output: Path, log: str) -> Image | Failure:
        add_stack_probes(output)
        libraries = place_libraries(
            self._workspace, wanted.toolchain, output, wanted.engine.libraries
        )
        if isinstance(libraries, Failure):
            return libraries
        return Image(output, file_sha256(output), Elf.read(output).entry, None, log, libraries)
