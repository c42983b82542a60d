"""The value of the `crossproof_target` fixture."""

import operator
import os
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from crossproof.base import locations
from crossproof.base.errors import CrossproofError
from crossproof.base.wording import counted, indented
from crossproof.calls.building import build_library, library_program
from crossproof.calls.errors import BuildFailed
from crossproof.calls.journal import Journal
from crossproof.calls.library import Library
from crossproof.calls.pointers import Pointer
from crossproof.calls.session import Session
from crossproof.config.project_file import ProjectFile
from crossproof.formats.results import Failure
from crossproof.plan.cases import PlannedTarget, Program
from crossproof.tensors.spec import Array
from crossproof.workspace.workspace import Workspace

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
_Stamps = dict[str, tuple[int, int]]


class _Build(NamedTuple):
    stamps: _Stamps
    """Of the project's files that it read."""
    outcome: Library | tuple[str, str, str]
    """Or else the arguments of BuildFailed."""


class Target:
    """Builds sources for one target, and gives their functions to a test.

    def test_scale(crossproof_target):
        x, y = np.arange(5, dtype=np.int16), np.empty(5, np.int32)
        call = crossproof_target.build("src/scale.c").scale(x, y, 5, -3)
    """

    def __init__(
        self,
        project: ProjectFile,
        planned: PlannedTarget,
        new_workspace: Callable[[], Workspace],
        journal: Journal,
        timeout: float | None = None,
    ) -> None:
        self.name = planned.name
        self.toolchain: str = planned.kind
        """`open` or `licensed`."""
        self.stand_in_for: tuple[str, ...] = planned.toolchain.stand_in_for
        """What is not the real thing, such as the `core`. Empty if all is."""
        self._project, self._planned = project, planned
        self._new_workspace, self._timeout = new_workspace, timeout
        self._programs: dict[Hashable, Program] = {}
        self._builds: dict[Hashable, _Build] = {}
        self._sessions: list[Session] = []
        self._journal = journal

    def __repr__(self) -> str:
        return f"<target {self.name}{' (a stand-in)' * bool(self.stand_in_for)}>"

    def build(
        self,
        sources: Paths,
        include_dirs: Paths = (),
        defines: Mapping[str, object] | Iterable[str] = (),
        flags: str | Iterable[str] = (),
        *,
        expose: str | Iterable[str] = (),
        timeout: float | None = None,
        waive: Mapping[str, str] | None = None,
    ) -> Library:
        """Each set of arguments is built once in a session. See docs/reference/pytest.md."""
        __tracebackhide__ = True
        given = {
            "sources": _words(sources),
            "include_dirs": _words(include_dirs),
            "defines": _macros(defines) if isinstance(defines, Mapping) else _words(defines),
            "flags": _words(flags),
            "timeout": self._timeout or timeout,
            "waive": [{"check": key, "reason": why} for key, why in _reasons(waive).items()],
        }
        caller = sys._getframe(1).f_globals.get("__file__")
        if (key := repr((caller, given, exposes := _words(expose)))) not in self._programs:
            self._programs[key] = self._program(caller, given, exposes)
        library = self._library(self._programs[key]).outcome
        if isinstance(library, tuple):
            raise BuildFailed(*library)
        return library

    def pointer(self, array: Array, index: int) -> Pointer:
        """`array + index`, as in C: the function may reach all of the array from it."""
        __tracebackhide__ = True
        if not isinstance(array, np.ndarray):
            raise TypeError(f"pointer() takes a NumPy array, and not a {type(array).__name__}.")
        if not 0 <= operator.index(index) <= array.size:
            raise IndexError(f"Index {index} is outside an array of {array.size:,} elements.")
        return Pointer(array, operator.index(index) * array.itemsize)

    def reset(self) -> None:
        """Every library starts afresh at its next call, as it does in each test."""
        for session in self._sessions:
            session.reset()

    def _program(self, caller: str | None, given: dict[str, Any], exposes: list[str]) -> Program:
        __tracebackhide__ = True
        root = self._project.root
        parents = list(Path(caller).resolve().parents) if caller else []
        folders = [*parents[:1], *(each for each in parents if each.is_relative_to(root)), root]
        try:
            return library_program(self._project, folders, given, exposes)
        except CrossproofError as error:
            problem = str(error)
        raise BuildFailed("build() cannot use what it was given.", problem)

    def _library(self, program: Program) -> _Build:
        model = program.model
        settings = model.settings.model_dump_json(exclude={"sources", "include_dirs"})
        key = model.sources, model.include_dirs, settings, program.exposes
        # A test may write a source or a header, and another test the same file again.
        if (known := self._builds.get(key)) is None or _stamps(known.stamps) != known.stamps:
            known = self._builds[key] = self._built(program)
        return known

    def _built(self, program: Program) -> _Build:
        model, workspace = program.model, self._new_workspace()
        stamps = _stamps(map(str, model.sources))
        not_the_projects = (workspace.out, workspace.home, *locations.shipped_folders())
        with workspace.cache.recording(not_the_projects) as record:
            try:
                built = build_library(workspace, self._project, self._planned, program)
            except CrossproofError as error:
                built = Failure.from_error(error)
        stamps = _stamps(path for path, content in record.files.items() if content) | stamps
        if isinstance(built, Failure):
            others = len(model.sources) - 1
            files = model.shown_path + f" and {counted(others, 'other file')}" * bool(others)
            lines = built.message.splitlines()
            if "nothing defines" in built.message and not program.exposes:
                lines.append(
                    "If no test needs the function that wants it, name the others in `expose`."
                )
            headline = f"{built.status} on {self.name}, in building {files}"
            return _Build(stamps, (headline, "\n".join(indented(lines)), built.log))
        for each in model.settings.waive:
            note = f"{model.name}: The check `{each.check}` is waived: {each.reason}"
            self._journal.waivers[note] = None
        self._sessions.append(Session(built))
        return _Build(stamps, Library(self._sessions[-1], self._journal))


def _stamps(paths: Iterable[str]) -> _Stamps:
    stamps: _Stamps = {}
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 - for each file, in each example of Hypothesis
            stamps[path] = status.st_ctime_ns, status.st_size
    return stamps


def _words(given: Any) -> list[str]:
    items = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in items or ()]


def _macros(defines: Mapping[str, object]) -> dict[str, str | None]:
    """C has no `True`, and `#if True` is false."""
    numbers = {k: int(v) if isinstance(v, bool | np.bool_) else v for k, v in defines.items()}
    return {name: None if value is None else str(value) for name, value in numbers.items()}


def _reasons(waive: Any) -> Mapping[str, str]:
    __tracebackhide__ = True
    if waive and not (isinstance(waive, Mapping) and {*waive} <= {"memory", "undefined"}):
        raise TypeError('`waive` takes a reason for "memory" or "undefined": {"memory": "why"}.')
    return waive or {}
