"""Builds a target's C++ library from source, once a link has shown that it needs one.

It comes in two sizes, since containers take seconds to compile and streams take a minute.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from crossproof.build.objects import Objects
from crossproof.build.toolchain import CXX_SUFFIXES, Toolchain, Unit
from crossproof.build.units import for_language
from crossproof.config.catalog import Catalog
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.build_errors import explain_link
from crossproof.judge.diagnose.linker_output import undefined_references
from crossproof.workspace.fetch import fetch_recipes, installed
from crossproof.workspace.workspace import Workspace

T = TypeVar("T")

_ITS_SYMBOL = re.compile(
    r"(?:[^(]* )?(?:std|__gnu_cxx|__cxxabiv1)::.*|typeinfo for [a-z _\d*]+"
    r"|__cxa_\w+|__gxx_\w+|__dynamic_cast"
)
_BEYOND_THE_CORE = re.compile(
    r"std::(?:__cxx11::)?(?:basic_\w*(?:stream|buf|ios)|ios_base|locale|[io]stream|w?c(?:out|err))"
)


@dataclass(frozen=True)
class CxxLibrary:
    """One size of one toolchain's."""

    toolchain: Toolchain
    is_whole: bool


def library_to_try(toolchain: Toolchain, tried: CxxLibrary | None, log: str) -> CxxLibrary | None:
    """What may mend a link that failed with this log, if anything."""
    if not toolchain.target.toolchain.cxx_library or (tried and tried.is_whole):
        return None
    missing = [each.symbol for each in undefined_references(log)]
    if not any(map(_ITS_SYMBOL.fullmatch, missing)):
        return None
    return CxxLibrary(toolchain, bool(tried) or any(map(_BEYOND_THE_CORE.search, missing)))


class CxxLibraries:
    """A run's archives of the library. Not for a worker thread."""

    def __init__(self, workspace: Workspace, catalog: Catalog, objects: Objects) -> None:
        self._workspace = workspace
        self._catalog = catalog
        self._objects = objects
        self._with_sources = cache(self._fetch)
        self._alike: dict[str, Toolchain] = {}
        self._archive = cache(self._make_archive)

    def archives(self, wanted: Mapping[T, CxxLibrary]) -> dict[T, Path | Failure]:
        groups = [
            [(toolchain, unit) for unit in _units(toolchain, library.is_whole)]
            for library in dict.fromkeys(wanted.values())
            if isinstance(toolchain := self._with_sources(library.toolchain), Toolchain)
        ]
        self._objects.compile_all(groups, "Compiling the C++ library")
        return {
            key: self._archive(self._with_sources(library.toolchain), library.is_whole)
            for key, library in wanted.items()
        }

    def _fetch(self, base: Toolchain) -> Toolchain | Failure:
        definition = base.target.toolchain.cxx_library
        assert definition
        fetched = fetch_recipes(self._workspace, self._catalog, definition.tools)
        if isinstance(tools := installed(fetched, definition.tools), Failure):
            return tools.reworded("The link needs the C++ library, which is built from source. ")
        if not base.target.is_as_shipped:
            return base.extended(tools)
        toolchain = base.extended(tools).for_any_board()
        return self._alike.setdefault(toolchain.target.name, toolchain)

    def _make_archive(self, toolchain: Toolchain | Failure, is_whole: bool) -> Path | Failure:
        if isinstance(toolchain, Failure):
            return toolchain
        objects = self._objects.of(toolchain, _units(toolchain, is_whole))
        if isinstance(objects, Failure):
            return objects.reworded("The C++ library cannot be built with this target's flags. ")
        paths = [each.path for each in objects]
        output = self._objects.scratch(toolchain, "libstdc++.a", *map(str, paths))
        outcome = self._objects.run(toolchain.archive_step(paths, output))
        if isinstance(outcome, Failure):
            return outcome
        return output if outcome.ok else explain_link(outcome)


def _units(toolchain: Toolchain, is_whole: bool) -> list[Unit]:
    definition, units = toolchain.target.toolchain.cxx_library, dict[Path, Unit]()
    assert definition
    for group in (*definition.core, *(definition.rest if is_whole else ())):
        flags = toolchain.expand([*definition.flags, *group.flags])
        for source in toolchain.files(group.sources, group.without):
            own = for_language(flags, cxx=source.suffix in CXX_SUFFIXES)
            units.setdefault(source, Unit(source, own))
    return list(units.values())
