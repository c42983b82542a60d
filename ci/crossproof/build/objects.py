"""Compiles each unit once, however many images and targets need it."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.hashing import short_hash
from crossproof.base.roots import Roots
from crossproof.build.first_errors import FirstErrors
from crossproof.build.once import Once
from crossproof.build.toolchain import Toolchain, Unit
from crossproof.execute.step import Outcome, Step
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.build_errors import explain_compile
from crossproof.workspace.workspace import Background, Workspace

Item = tuple[Toolchain, Unit]
Group = Sequence[Item]
"""What one image or archive is made of. After an error, the rest of it is not compiled."""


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
        self._failures: dict[Item, Failure] = {}
        self.first_errors = FirstErrors(workspace)
        self._folders = Once(self._make_folder)
        self._names: Once[Toolchain, str] = Once(lambda each: each.compiling_name)
        self._first_named: dict[str, Toolchain] = {}

    def compile_all(self, groups: Iterable[Group], label: str = "Compiling") -> None:
        """In parallel. Those that another thread has begun are not waited for."""
        users = _users(map(self._shared, groups))
        self._workspace.each(label, lambda item: self._begin(item, users[item]), users, "file")

    def compile_in_background(self, background: Background, groups: Iterable[Group]) -> None:
        for item, users in _users(map(self._shared, groups)).items():
            if item not in self._objects:
                background(partial(self._begin, item, users))

    def of(self, toolchain: Toolchain, units: Sequence[Unit]) -> list[ObjectFile] | Failure:
        items = self._shared([(toolchain, unit) for unit in units])
        for item in items:
            if failure := self._failures.get(item):
                return failure
        objects = []
        for item in items:
            compiled = self._objects[item]
            if isinstance(compiled, Failure):
                return compiled
            objects.append(compiled)
        return objects

    def scratch(self, toolchain: Toolchain, name: str, *identity: str) -> Path:
        """A path that is the same wherever the project is."""
        return self._path(toolchain.target.folder, name, identity)

    def run(self, step: Step, *, cache: bool = True) -> Outcome | Failure:
        if not cache:
            step = replace(step, inputs=None, label="")
        try:
            return self._workspace.executor.run(step)
        except EnvironmentFailure as error:
            return Failure.from_error(error)

    def _path(self, folder: str, name: str, identity: Sequence[str]) -> Path:
        prefix = short_hash(self._roots.portable("\0".join(identity)))
        return self._folders[folder] / f"{prefix}-{name}"

    def _shared(self, group: Group) -> Group:
        """With one toolchain in place of all that compile alike."""
        first = self._first_named
        return [(first.setdefault(self._names[each], each), unit) for each, unit in group]

    def _begin(self, item: Item, users: Sequence[Set[Item]]) -> None:
        """Unless each group that wants it has failed already."""
        failed = list(self._failures)
        if any(each.isdisjoint(failed) for each in users):
            self._objects.begin(item)

    def _make_folder(self, target: str) -> Path:
        folder = self._workspace.work / "objects" / target
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _compile(self, item: Item) -> ObjectFile | Failure:
        toolchain, unit = item
        name = f"{unit.source.stem}{'.support' * unit.is_support}.o"
        output = self._path(self._names[toolchain], name, (str(unit.source), *unit.flags))
        outcome = self.run(toolchain.compile_step(unit, output))
        if isinstance(outcome, Failure):
            return outcome
        if not (outcome.ok and output.exists()):
            failure = self._failures[item] = explain_compile(outcome)
            self.first_errors.show(toolchain, failure)
            return failure
        return ObjectFile(output, outcome.transcript if outcome.output else "")


def _users(groups: Iterable[Group]) -> dict[Item, list[Set[Item]]]:
    """Each item's groups. The longest is first, so that no core idles while one file finishes."""
    users: dict[Item, list[Set[Item]]] = {}
    for group in groups:
        members = frozenset(group)
        for item in group:
            users.setdefault(item, []).append(members)
    return dict(sorted(users.items(), key=lambda each: -each[0][1].source.stat().st_size))
