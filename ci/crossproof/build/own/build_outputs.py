"""Copies what a build made out of its folder, and remembers it where the build is one of ours."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from crossproof.base import locations, templates
from crossproof.base.machine import python_fingerprint
from crossproof.build.link_line import is_shared_library
from crossproof.build.own.build_requests import BuildRequest
from crossproof.build.own.cmake import PROBE
from crossproof.build.units import BuildOutput
from crossproof.config.project_file import ProjectFile
from crossproof.formats.jobs import ANSWER_FILE, JOB_FILE
from crossproof.workspace.cache.memo import CacheKey, log_uncached
from crossproof.workspace.workspace import Workspace

_RECORD = "built.json"


def copied_out(built: BuildOutput, build_folder: Path, folder: Path) -> BuildOutput:
    """The next model's build will overwrite the originals."""

    def copy(word: str) -> str:
        original = Path(word)
        if not (original.is_relative_to(build_folder) and original.is_file()):
            return word
        copied = folder / original.relative_to(build_folder)
        copied.parent.mkdir(parents=True, exist_ok=True)
        stem = original.name.partition(".so")[0]
        names = original.parent.glob(f"{stem}.so*") if is_shared_library(word) else [original]
        for each in names:  # A shared library is loaded by another of its names.
            shutil.copy(each, copied.parent)
        return str(copied)

    executable = Path(copy(str(built.executable))) if built.executable else None
    return replace(built, link=tuple(map(copy, built.link)), executable=executable)


def cache_key_for(
    workspace: Workspace, project: ProjectFile, request: BuildRequest
) -> CacheKey | None:
    """Only of a shipped runner on a shipped target is it known what the build reads."""
    runner, target, catalog = request.runner, request.runner.base.target, project.catalog
    digests = list(runner.tools.digests.values())
    declared = catalog.runners.is_declared(runner.name) or catalog.targets.is_declared(target.name)
    label = f"building runner {runner.name} for {target.name}"
    if declared or not all(digests):
        log_uncached(label, "only its own build tool knows what it reads")
        return None
    roots, data = workspace.roots(project.root), locations.data_root()
    folders = [runner.source_folder(), data / "runners" / "harness", data / "targets"]
    files = [PROBE]
    if runner.builds_each_model:
        folders.append(request.prepared.folder)
        files.append(request.program.model.path)
    files += [
        path
        for folder in folders
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.name not in (JOB_FILE, ANSWER_FILE)
    ]
    definition = roots.portable(runner.definition.model_dump_json())
    identity = [definition, target.folder, target.kind, digests, python_fingerprint()]
    identity += runner.last_flags
    return workspace.cache.key(label, [*identity, workspace.container_digest], files, roots)


def remember(workspace: Workspace, key: CacheKey, built: BuildOutput, folder: Path) -> None:
    def portable(word: str) -> str:
        word = templates.escape(word)
        for name, path in _places(folder).items():
            word = word.replace(f"{templates.escape(path)}/", f"${{{name}}}/")
        return word

    link, flags = list(map(portable, built.link)), list(map(portable, built.flags))
    if built.executable or any(str(workspace.out) in word for word in (*link, *flags)):
        return  # It leans on files that the cache would not bring back.
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _RECORD).write_text(json.dumps([link, flags]), encoding="utf-8")
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    workspace.cache.save(key, files, key.roots.portable(built.log), folder=folder)


def recall(workspace: Workspace, key: CacheKey, folder: Path) -> BuildOutput | None:
    log = workspace.cache.restore(key, folder)
    if log is None:
        return None
    link, flags = (
        tuple(templates.expand_all(words, _places(folder)))
        for words in json.loads((folder / _RECORD).read_bytes())
    )
    return BuildOutput(link, flags, log=log)


def _places(folder: Path) -> dict[str, str]:
    runners = locations.data_root() / "runners"
    # Cache entries hold these names.
    return {"products": str(folder), "home": str(locations.home()), "runners": str(runners)}
