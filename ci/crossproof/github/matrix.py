"""Which jobs a CI run has. It needs no models and no identity, so the first job can work it out."""

import hashlib
import json
from pathlib import Path
from typing import Literal

from crossproof.base.errors import UsageError
from crossproof.base.schema import Schema
from crossproof.config.project import ToolchainChoice
from crossproof.config.project_file import ProjectFile
from crossproof.config.target import ToolchainKind
from crossproof.github.job_toolchains import Circumstances, choose, has_licensed_runner, uses_store
from crossproof.run.emulator import needs_consent

MAX_JOBS = 256
"""GitHub's limit for one matrix."""


class BuildJob(Schema):
    target: str
    toolchain: ToolchainKind
    reason: str
    """Why that toolchain, where the target has a choice."""
    stand_in: bool
    private: bool
    """Whether it may reach the private store, and so gets an identity and no cache."""
    build_only: bool


class ReplayJob(Schema):
    target: str
    toolchain: ToolchainKind
    private: bool
    shard: int
    shards: int
    native: bool
    """Whether its replay needs --allow-native."""
    own_emulator: bool
    """Whether its replay needs --config."""


class LeftOut(Schema):
    target: str
    reason: str


class JobMatrix(Schema):
    format: Literal[1] = 1
    build: tuple[BuildJob, ...]
    test: tuple[ReplayJob, ...]
    left_out: tuple[LeftOut, ...]
    toolchains_key: str
    """Changes when a cache of the store may have become incomplete."""


def make_matrix(
    project: ProjectFile,
    circumstances: Circumstances,
    asked: tuple[str, ...] = (),
    choice: ToolchainChoice | None = None,
) -> JobMatrix:
    shelf, shards = project.catalog.targets, project.settings.ci.shards
    names, left_out = ci_targets(project, asked)
    build_only, builds = _build_only(project), []
    for name in names:
        kind, reason = choose(project, name, choice or project.settings.toolchain, circumstances)
        if kind is None:
            left_out[name] = reason
            continue
        toolchain = shelf[name].toolchains[kind]
        is_private = (
            kind == "licensed"
            or uses_store(project.catalog, toolchain, circumstances)
            or (not circumstances.fork and has_licensed_runner(project.catalog, name, kind))
        )
        builds.append(
            BuildJob(
                target=name,
                toolchain=kind,
                reason=reason,
                stand_in=bool(toolchain.stand_in_for),
                private=is_private,
                build_only=name in build_only,
            )
        )
    tests = [
        _replay_job(project, job, shard)
        for job in builds
        if not job.build_only
        for shard in range(1, shards + 1)
    ]
    if not tests:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in left_out.items())
        raise UsageError(
            f"CI would test nothing: every target is build-only or left out.{reasons}",
            "A run that tests nothing cannot pass. Add a target that can be tested.",
        )
    if (most := max(len(builds), len(tests))) > MAX_JOBS:
        raise UsageError(
            f"The matrix has {most} jobs, and GitHub allows {MAX_JOBS}.",
            "Lower ci.shards, or list fewer targets.",
        )
    return JobMatrix(
        build=tuple(builds),
        test=tuple(tests),
        left_out=tuple(LeftOut(target=name, reason=why) for name, why in left_out.items()),
        toolchains_key=_toolchains_key(project),
    )


def ci_targets(
    project: ProjectFile, asked: tuple[str, ...] = ()
) -> tuple[list[str], dict[str, str]]:
    """The targets that CI builds, and the reason for each that it leaves out."""
    shelf, settings = project.catalog.targets, project.settings
    by_project = {
        shelf.canonical(name, project.place("ci", "left_out", name)): reason
        for name, reason in settings.ci.left_out.items()
    }
    reasons = {name: shelf[name].left_out for name in shelf.names if shelf[name].left_out}
    if asked:
        names = [shelf.canonical(name) for name in asked]
    else:
        listed = settings.targets or [n for n in project.catalog.matrix.default if n not in reasons]
        names = [shelf.canonical(name, project.place("targets")) for name in listed]
        names = [name for name in (*names, *_build_only(project)) if name not in by_project]
    left_out = {name: why for name, why in (reasons | by_project).items() if name not in names}
    return list(dict.fromkeys(names)), left_out


def _replay_job(project: ProjectFile, build: BuildJob, shard: int) -> ReplayJob:
    catalog = project.catalog
    emulator = catalog.targets[build.target].toolchains[build.toolchain].emulator
    return ReplayJob(
        target=build.target,
        toolchain=build.toolchain,
        private=build.private,
        shard=shard,
        shards=project.settings.ci.shards,
        native=needs_consent(catalog, emulator),
        own_emulator=catalog.recipes.is_declared(emulator.recipe),
    )


def _build_only(project: ProjectFile) -> list[str]:
    place = project.place("ci", "build_only")
    return [project.catalog.targets.canonical(n, place) for n in project.settings.ci.build_only]


def _toolchains_key(project: ProjectFile) -> str:
    recipes, settings = project.catalog.recipes, project.settings
    digest = hashlib.sha256()
    for name in sorted(recipes.names):
        digest.update(f"{name}{recipes[name].model_dump_json(exclude_defaults=True)}".encode())
    # Another kind of model may need another tool.
    kinds = {f"{Path(model.path).suffix} {model.runner}" for model in settings.models}
    digest.update(json.dumps([sorted(kinds), settings.define.model_dump()]).encode())
    return digest.hexdigest()[:16]
