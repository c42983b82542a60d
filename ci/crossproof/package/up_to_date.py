"""Skips building and packaging when the last run's bundles are what this one would write.

The cache tells which files that work read. That is all of them only for definitions that ship, so
a project with its own takes the long way. The cases are judged afresh either way.
"""

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from crossproof.base import ci_job
from crossproof.base.files import files_in
from crossproof.base.hashing import folder_digest, short_hash
from crossproof.base.locations import shipped_folders
from crossproof.base.machine import cpu_name, python_fingerprint
from crossproof.base.schema import Schema
from crossproof.config.project import Definitions
from crossproof.config.project_file import ProjectFile
from crossproof.formats.bundle.manifest import Manifest
from crossproof.formats.results import Failure
from crossproof.plan.cases import Plan, Program
from crossproof.workspace.cache.memo import CacheKey
from crossproof.workspace.cache.python_packages import installed_builds
from crossproof.workspace.fetch import fetch_recipes
from crossproof.workspace.output.layout import BUNDLES
from crossproof.workspace.workspace import GENERATED, Workspace


class _Made(Schema):
    """What the cache holds of a run, beside the files that it read."""

    bundles: tuple[Path, ...]
    files: dict[Path, str | None]
    """The hash of each bundle and image."""
    tools: dict[str, str]


def up_to_date_bundles(
    workspace: Workspace, plan: Plan, package: Callable[[], dict[Path, Manifest]]
) -> Sequence[Path]:
    """The last run's if they still hold, or else those that `package` makes."""
    if (key := _key(workspace, plan)) is None:
        return list(package())
    if (known := workspace.cache.recall(key)) and _is_in_place(
        workspace, plan, made := _Made.model_validate_json(known[1])
    ):
        with suppress(OSError):  # A diagnosis may name its lines.
            workspace.from_last_run(GENERATED).rename(workspace.work / GENERATED)
        return made.bundles
    made_here = (workspace.work, workspace.out / "images", workspace.out / BUNDLES)
    with workspace.cache.recording([*shipped_folders(), *made_here]) as record:
        manifests = package()
    works = (case.work for each in manifests.values() for case in each.cases)
    if record.is_whole and not any(isinstance(e, Failure) and e.status != "skip" for e in works):
        files = [*manifests, *(workspace.out / "images").glob("*/*/*.elf")]
        hashes = {each: workspace.cache.contents.of(each) for each in files}
        made = _Made(bundles=tuple(manifests), files=hashes, tools=workspace.store.ensured)
        workspace.cache.remember(key, "", made.model_dump_json().encode(), record.files)
    return list(manifests)


def _is_in_place(workspace: Workspace, plan: Plan, made: _Made) -> bool:
    if any(workspace.cache.contents.of(path) != each for path, each in made.files.items()):
        return False
    fetched = fetch_recipes(workspace, plan.project.catalog, made.tools)
    return {name: getattr(each, "digest", None) for name, each in fetched.items()} == made.tools


def _key(workspace: Workspace, plan: Plan) -> CacheKey | None:
    pairs, project = plan.pairs(references=True), plan.project
    programs = list(dict.fromkeys(each for case in plan.cases for each in _with_its(case.program)))
    is_known = (
        project.settings.define == Definitions()
        and not (workspace.container_digest or workspace.secrets)
        and all(target.kind == "open" for target, _ in pairs)
        and not any(map(_reads_unlisted_files, programs))
        and str(workspace.out).isprintable()
    )
    if not is_known:
        return None
    commands = (each for p in programs for each in (p.runner.prepare, p.runner.reference) if each)
    packages = sorted({each.depends_on.packages for each in commands if each.depends_on})
    identity = [
        _Describer().of(plan),
        [*map(folder_digest, shipped_folders())],
        [python_fingerprint(), cpu_name(), *map(installed_builds, packages)],
        [str(workspace.out), str(workspace.home), ci_job.in_repository(project.root)],
    ]
    files = [each for program in programs for each in _tensor_files(program)]
    return workspace.cache.key("the bundles", identity, files, workspace.roots(project.root))


def _with_its(program: Program) -> Iterator[Program]:
    """Reference and witness."""
    yield program
    for each in filter(None, (program.reference, program.witness)):
        yield from _with_its(each)


def _reads_unlisted_files(program: Program) -> bool:
    settings = program.model.settings
    return bool(settings.make or settings.files or program.standalone or program.runner.own_build)


def _tensor_files(program: Program) -> Iterator[Path]:
    """Those that crossproof reads itself, and no step."""
    model = program.model
    stored = (file for files in (model.stored_outputs or {}).values() for file in files)
    named = (model.path, *(each.file for each in model.input_sets if each.file), *stored)
    return (file for each in dict.fromkeys(named) for file in files_in(each, without=""))


class _Describer:
    """Digests every field of a plan, so that one that is added later cannot be forgotten."""

    def __init__(self) -> None:
        self._known: dict[int, str] = {}

    def of(self, value: Any) -> str:
        if isinstance(value, ProjectFile):
            return self.of((value.root, value.settings))
        if isinstance(value, dict):
            return self.of([*value.items()])
        if isinstance(value, list | tuple):
            return f"[{','.join(map(self.of, value))}]"
        if not (isinstance(value, BaseModel) or dataclasses.is_dataclass(value)):
            return repr(os.fspath(value) if isinstance(value, Path) else value)
        if id(value) not in self._known:  # The plan keeps each alive, and shares most.
            self._known[id(value)] = short_hash(
                value.model_dump_json()
                if isinstance(value, BaseModel)
                else self.of([getattr(value, each.name) for each in dataclasses.fields(value)]),
                digits=64,
            )
        return self._known[id(value)]
