"""What a command asks of Docker: which images, and which of the host's folders."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossproof.base import locations
from crossproof.base.errors import UsageError
from crossproof.config.docker import IMAGE_NAME, Docker
from crossproof.config.project_file import ProjectFile
from crossproof.config.target import TargetToolchain
from crossproof.docker.view import View, is_system_folder, with_neighbours
from crossproof.plan.cases import Plan, PlannedTarget
from crossproof.workspace.workspace import Workspace

_BASE_VARIABLE = "CROSSPROOF_DOCKER_BASE"


@dataclass(frozen=True)
class Scope:
    settings: Docker
    toolchains: Sequence[TargetToolchain]
    view: View
    """Installations are added as they are fetched."""
    sealed: bool = False
    """Whether it runs a stranger's code."""

    @property
    def base(self) -> str:
        chosen = os.environ.get(_BASE_VARIABLE) or self.settings.base
        if not re.fullmatch(IMAGE_NAME, chosen):
            raise UsageError(
                f"{_BASE_VARIABLE} is {chosen!r}, which is not an image's name.",
                f"Write it like {Docker().base}.",
            )
        return chosen

    def image_of(self, recipe: str) -> str:
        """The image that every target that uses the recipe names, or else ""."""
        images = {
            toolchain.docker_image or ""
            for toolchain in self.toolchains
            if recipe in (*toolchain.tools, toolchain.emulator.recipe)
        }
        return images.pop() if len(images) == 1 else ""


def for_fetch(project: ProjectFile, targets: Iterable[PlannedTarget]) -> Scope:
    return Scope(project.settings.docker, [target.toolchain for target in targets], View())


def for_plan(workspace: Workspace, plan: Plan) -> Scope:
    """Names up front all that it can, since a folder that turns up later costs a new container."""
    project, data = plan.project, locations.data_root()
    if is_system_folder(project.root):
        raise UsageError(
            f"A container cannot be given {project.root} as the project's folder.",
            "Run from a folder of the project's own, or name its config with --config.",
        )
    written: tuple[Path, ...] = (workspace.work, workspace.out / "images", workspace.out / "builds")
    written += (locations.home() / locations.CCACHE_FOLDER,)
    fetched = (locations.home() / "toolchains", locations.home() / "crates")
    for folder in (*written, *fetched):
        folder.mkdir(parents=True, exist_ok=True)
    read = [project.root, *_configured_mounts(project), *_model_folders(plan)]
    read += [*fetched, data / "runners", data / "targets", locations.PACKAGE]
    view = View(writable=frozenset(written)).with_readable(read)
    return Scope(project.settings.docker, [target.toolchain for target in plan.targets], view)


def for_replay(workspace: Workspace, project: ProjectFile | None) -> Scope:
    """A bundle never names an image or a mount: only the config that the user passed does."""
    view = View().with_readable([workspace.work])
    if project is None:
        return Scope(Docker(), (), view, sealed=True)
    shelf = project.catalog.targets
    names = project.settings.targets or filter(shelf.is_declared, shelf.names)
    toolchains = [
        each for name in names for each in shelf[shelf.canonical(name)].toolchains.values()
    ]
    return Scope(project.settings.docker, toolchains, view, sealed=True)


def _model_folders(plan: Plan) -> set[Path]:
    programs = {each for case in plan.cases for each in (case.program, case.program.reference)}
    models = [program.model for program in programs if program]
    paths = {path for model in models for path in (model.path, *model.sources, *model.include_dirs)}
    return {folder for path in paths for folder in with_neighbours(path)}


def _configured_mounts(project: ProjectFile) -> Iterator[Path]:
    for index, written in enumerate(project.settings.docker.mounts):
        path = Path(os.path.normpath(project.root / os.path.expanduser(written)))  # noqa: PTH111
        place = project.place("docker", "mounts", index)
        if not path.exists():
            raise UsageError(f"{place}: {path} does not exist.", "Correct it, or remove it.")
        if is_system_folder(path):
            raise UsageError(
                f"{place}: a mount on {path} would hide the image's own files.",
                "Install what you need with docker.packages, or name a folder further down.",
            )
        yield path
