"""Links each engine into an image of its own, and sizes it.

No two engines share a compile or a link. The compiler's inlining, and the linker's relaxing, would
then make a model's metrics and its image depend on its neighbours.
"""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from crossproof.base.hashing import file_sha256
from crossproof.base.machine import python_fingerprint
from crossproof.base.roots import Roots
from crossproof.base.schema import Schema
from crossproof.build.branches import BranchFinder
from crossproof.build.cxx_library import CxxLibraries, CxxLibrary, library_to_try
from crossproof.build.library.table import call_table
from crossproof.build.link_line import unstripped
from crossproof.build.objects import Group, ObjectFile, Objects
from crossproof.build.prelinking import Runtime, Runtimes, first_choice
from crossproof.build.probes.insert import add_stack_probes
from crossproof.build.shared_libraries import place_libraries
from crossproof.build.sizing import Sizing
from crossproof.build.toolchain import Toolchain
from crossproof.build.units import WRAP_MAIN, Engine, SupportSources
from crossproof.config.catalog import Catalog
from crossproof.execute.step import Step
from crossproof.formats.elf import Elf, Footprint
from crossproof.formats.interface import Interface
from crossproof.formats.profile import Branch
from crossproof.formats.results import Failure
from crossproof.judge.costs.frames import with_largest_frame
from crossproof.judge.diagnose.build_errors import explain_link
from crossproof.judge.diagnose.constructors import dropped_constructors
from crossproof.workspace.cache.executor import identity_of
from crossproof.workspace.cache.memo import CacheKey
from crossproof.workspace.workspace import Background, Workspace

_CXX_LIBRARIES = ("-lstdc++", "-lsupc++")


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
    hints: tuple[str, ...] = ()
    """What may be behind any failure of it."""
    branches: tuple[Branch, ...] = ()
    interface: Interface | None = None
    """Of a library."""


@dataclass(frozen=True)
class LinkJob:
    """An engine, and the toolchain that makes an image of it."""

    toolchain: Toolchain
    engine: Engine
    cxx_library: CxxLibrary | None = None

    def with_cxx_library(self, library: CxxLibrary, archive: Path) -> "LinkJob":
        engine = replace(self.engine, libraries=(*self.engine.libraries, str(archive)))
        return LinkJob(self.toolchain, engine, library)


_Linked = Image | Failure | CxxLibrary
"""The last is what to try the link again with."""


class _Remembered(Schema):
    """What the cache holds of an image, beside its bytes."""

    sha256: str
    entry: int
    footprint: Footprint | None
    warnings: str
    hints: tuple[str, ...]


class ImageBuilder:
    def __init__(
        self,
        workspace: Workspace,
        roots: Roots,
        sources: Mapping[Toolchain, SupportSources],
        catalog: Catalog,
    ):
        self._workspace = workspace
        self._roots = roots
        self._sources = sources
        self._objects = Objects(workspace, roots)
        self._runtimes = Runtimes(self._objects, sources)
        self._sizing = Sizing(self._objects, self._runtimes, sources)
        self._branches = BranchFinder(self._objects, roots)
        self.first_errors = self._objects.first_errors
        self.cxx_libraries = CxxLibraries(workspace, catalog, self._objects)

    def support_objects(self, toolchain: Toolchain, standalone: bool) -> list[Path] | Failure:
        """Start-up code and the harness, for a runner's own build to link."""
        objects = self._objects.of(toolchain, self._sources[toolchain].support(standalone))
        return objects if isinstance(objects, Failure) else [each.path for each in objects]

    def compile_in_background(self, background: Background, jobs: Iterable[LinkJob]) -> None:
        self._objects.compile_in_background(background, self._groups(jobs))

    def build(self, outputs: Mapping[LinkJob, Path]) -> dict[LinkJob, Image | Failure]:
        self._objects.compile_all(self._groups(outputs))
        for folder in {output.parent for output in outputs.values()}:
            folder.mkdir(parents=True, exist_ok=True)
        done: dict[LinkJob, Image | Failure] = {}
        pending = {job: job for job in outputs}
        while pending:
            link = partial(self._with_branches, outputs, pending)
            tried = self._workspace.each("Linking", link, pending, "image")
            done |= {job: each for job, each in tried.items() if not isinstance(each, CxxLibrary)}
            wanted = {job: each for job, each in tried.items() if isinstance(each, CxxLibrary)}
            pending = {}
            for job, archive in self.cxx_libraries.archives(wanted).items():
                if isinstance(archive, Failure):
                    done[job] = archive
                else:
                    pending[job] = job.with_cxx_library(wanted[job], archive)
        return done

    def _groups(self, jobs: Iterable[LinkJob]) -> list[Group]:
        linked = [each for each in jobs if not each.engine.executable]
        groups: list[Group] = [[(e.toolchain, unit) for unit in e.engine.units] for e in linked]
        for runtime in dict.fromkeys(first_choice(each.toolchain, each.engine) for each in linked):
            sizing = self._sizing.units(runtime) if _is_sized(runtime) else ()
            shared = (*self._runtimes.units(runtime), *sizing)
            groups.append([(runtime.toolchain, unit) for unit in shared])
        return groups

    def _with_branches(
        self, outputs: Mapping[LinkJob, Path], attempts: Mapping[LinkJob, LinkJob], job: LinkJob
    ) -> _Linked:
        image = self._image(attempts[job], outputs[job])
        if not isinstance(image, Image) or job.toolchain.target.variant or image.interface:
            return image
        return replace(image, branches=self._branches.of(job.toolchain, job.engine.units))

    def _image(self, job: LinkJob, output: Path) -> _Linked:
        toolchain, engine = job.toolchain, job.engine
        if engine.executable:
            shutil.copy(engine.executable, output)
            image = self._finished(job, output, engine.log)
            if isinstance(image, Failure) or not engine.standalone:
                return image
            footprint = self._sizing.of_executable(toolchain, output)
            return replace(image, footprint=footprint and with_largest_frame(footprint, output))
        objects = self._objects.of(toolchain, engine.units)
        if isinstance(objects, Failure):
            return objects
        if engine.exposes is None:
            return self._linked_lightly(job, objects, output)
        table = call_table(self._objects, self._workspace.cache, toolchain, engine, objects)
        if isinstance(table, Failure):
            return table
        linked = self._linked_lightly(job, [*objects, *table.objects], output)
        return replace(linked, interface=table.interface) if isinstance(linked, Image) else linked

    def _linked_lightly(self, job: LinkJob, objects: Sequence[ObjectFile], output: Path) -> _Linked:
        """Onto the least runtime that will do."""
        runtime = first_choice(job.toolchain, job.engine)
        if runtime.prelinked and self._runtimes.overrides(runtime, objects):
            runtime = replace(runtime, prelinked=False)
        if not runtime.cxx:
            as_c = self._linked(job, runtime, objects, output)
            if isinstance(as_c, Image):
                return as_c
        # A failure is explained from this link, which names the objects that a user knows.
        return self._linked(job, replace(runtime, prelinked=False, cxx=True), objects, output)

    def _linked(
        self, job: LinkJob, runtime: Runtime, objects: Sequence[ObjectFile], output: Path
    ) -> _Linked:
        engine, cache, shared = job.engine, self._workspace.cache, self._runtimes[runtime]
        if isinstance(shared, Failure):
            return shared
        log = engine.log + "".join(each.log for each in (*shared, *objects))
        left_out = _CXX_LIBRARIES if job.toolchain.target.toolchain.cxx_library else ()
        own = [word for word in unstripped(engine.libraries) if word not in left_out]
        libraries = (WRAP_MAIN, *own) if engine.standalone else own
        step = runtime.toolchain.link_step([e.path for e in (*shared, *objects)], libraries, output)
        key = self._cache_key(step, runtime)
        if key and (text := cache.restore(key, [output])):
            known = _Remembered.model_validate_json(text)
            log += known.warnings
            return Image(output, known.sha256, known.entry, known.footprint, log, (), known.hints)

        outcome = self._objects.run(step, cache=False)  # Only the finished one is kept.
        if isinstance(outcome, Failure):
            return outcome
        if not (outcome.ok and output.exists()):
            if library := library_to_try(job.toolchain, job.cxx_library, outcome.output):
                return library
            return explain_link(outcome).model_copy(update={"log": log + outcome.transcript})
        warnings = self._roots.portable(outcome.transcript) if outcome.output else ""
        image = self._finished(job, output, log + warnings)
        if isinstance(image, Failure):
            return image
        if not engine.names_missing_kernels:
            projects = own[:-1] if job.cxx_library else own
            image = replace(image, hints=tuple(dropped_constructors(output, projects)))
        if image.libraries:  # A shared library's code cannot be told apart.
            return image
        if _is_sized(runtime):
            if (footprint := self._sizing.of(runtime, objects, own)) is None:
                return image
            image = replace(image, footprint=with_largest_frame(footprint, output))
        if key:
            known = _Remembered(
                sha256=image.sha256,
                entry=image.entry,
                footprint=image.footprint,
                warnings=warnings,
                hints=image.hints,
            )
            cache.save(key, [output], known.model_dump_json())
        return image

    def _cache_key(self, link: Step, runtime: Runtime) -> CacheKey | None:
        """Stands for the link, the stack probes and the link that sizes it."""
        sizing = self._runtimes[replace(runtime, sizing=True)] if _is_sized(runtime) else []
        if (identity := identity_of(link, link.label)) is None or isinstance(sizing, Failure):
            return None
        empty = self._sizing.empty[runtime] if _is_sized(runtime) else None
        rest = empty and empty.model_dump(), python_fingerprint(), self._workspace.container_digest
        inputs = [*(link.inputs or ()), *(each.path for each in sizing)]
        return self._workspace.cache.key(link.label, [identity, *rest], inputs, self._roots)

    def _finished(self, job: LinkJob, output: Path, log: str) -> Image | Failure:
        add_stack_probes(output)
        libraries = place_libraries(self._workspace, job.toolchain, output, job.engine.libraries)
        if isinstance(libraries, Failure):
            return libraries
        return Image(output, file_sha256(output), Elf.read(output).entry, None, log, libraries)


def _is_sized(runtime: Runtime) -> bool:
    return runtime.toolchain.target.variant is None and not runtime.serves_calls
