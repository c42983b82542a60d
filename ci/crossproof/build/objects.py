"""Compiles each unit once, however many images need it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.hashing import short_hash
from crossproof.base.roots import Roots
from crossproof.build.once import Once
from crossproof.build.toolchain import Toolchain, Unit
from crossproof.execute.step import Outcome, Step
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.build_errors import explain_compile
from crossproof.workspace.workspace import Background, Workspace


@dataclass(frozen=True)
class ObjectFile:
    path: Path
    log: str
    """Empty unless there were warnings."""


class Objects:
    """A run's object files, each compiled when it is first asked for. Thread-safe."""

    def __init__(self, workspace: Workspace, roots: Roots) -> None:
        self._workspace = workspace
        self._roots = roots
        self._objects = Once(self._compile)
        self._folders = Once(self._make_folder)

    def compile_all(self, units: Iterable[tuple[Toolchain, Unit]]) -> None:
        """In parallel. Those that another thread has begun are not waited for."""
        self._workspace.each("Compiling", self._objects.begin, _longest_first(units))

    def compile_in_background(
        self, background: Background, units: Iterable[tuple[Toolchain, Unit]]
    ) -> None:
        for item in _longest_first(each for each in units if each not in self._objects):
            background(partial(self._objects.begin, item))

    def of(self, toolchain: Toolchain, units: Sequence[Unit]) -> list[ObjectFile] | Failure:
        objects = []
        for unit in units:
            compiled = self._objects[toolchain, unit]
            if isinstance(compiled, Failure):
                return compiled
            objects.append(compiled)
        return objects

    def scratch(self, toolchain: Toolchain, name: str, *identity: str) -> Path:
        """A path that is the same wherever the project is."""
        prefix = short_hash(self._roots.portable("\0".join(identity)))
        return self._folders[toolchain.target.folder] / f"{prefix}-{name}"

    def run(self, step: Step, *, cache: bool = True) -> Outcome | Failure:
        if not cache:
            step = replace(step, inputs=None, label="")
        try:
            return self._workspace.executor.run(step)
        except EnvironmentFailure as error:
            return Failure.from_error(error)

    def _make_folder(self, target: str) -> Path:
        folder = self._workspace.work / "objects" / target
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _compile(self, item: tuple[Toolchain, Unit]) -> ObjectFile | Failure:
        toolchain, unit = item
        output = self.scratch(toolchain, f"{unit.source.stem}.o", str(unit.source), *unit.flags)
        outcome = self.run(toolchain.compile_step(unit, output))
        if isinstance(outcome, Failure):
            return outcome
        if not (outcome.ok and output.exists()):
            return explain_compile(outcome)
        return ObjectFile(output, outcome.transcript if outcome.output else "")


def _longest_first(units: Iterable[tuple[Toolchain, Unit]]) -> list[tuple[Toolchain, Unit]]:
    """So that no core idles while another finishes one big file."""
    return sorted(dict.fromkeys(units), key=lambda item: -item[1].source.stat().st_size)
