"""Builds a library for one target, as a plan of one program."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crossproof.base.errors import UsageError
from crossproof.build.builder import building, needed_recipes
from crossproof.build.images import Image
from crossproof.build.probes.insert import without_probes
from crossproof.build.toolchain import ASSEMBLY_SUFFIXES, COMPILED_SUFFIXES, LINKED_SUFFIXES
from crossproof.config.project import Model
from crossproof.config.project_file import ProjectFile
from crossproof.config.runner import Runner
from crossproof.config.validation import validate
from crossproof.config.yaml_file import Table
from crossproof.formats.interface import UNUSED_MAIN, Interface
from crossproof.formats.results import Failure
from crossproof.package.host_runs import emulator_choice
from crossproof.plan import paths
from crossproof.plan.cases import Case, InputSet, Plan, PlannedModel, PlannedTarget, Program
from crossproof.plan.definitions import expanded_definitions
from crossproof.run.emulator import Emulator
from crossproof.run.strict_alignment import emulator_for_cases
from crossproof.store.installation import Installation
from crossproof.workspace.fetch import fetch_recipes
from crossproof.workspace.workspace import Workspace

RUNNER = "pytest"
# Types are read from the objects, and a file may have a main of its own, for a demo.
_LAST_FLAGS = ("-g", "-fno-lto", f"-Dmain={UNUSED_MAIN}")
_WHERE_SOUGHT = "A path starts from the calling file's folder, or from one above it in the project."
_NAME = re.compile(r"(::)?[A-Za-z_]\w*(::[A-Za-z_]\w*)*(<[\w\s:,<>-]*>)?")


@dataclass(frozen=True)
class BuiltLibrary:
    case: Case
    """What a saved bundle says of it."""
    image: Image
    interface: Interface
    emulator: Emulator
    tools: Sequence[Installation]
    workspace: Workspace
    project: ProjectFile

    @property
    def is_sanitized(self) -> bool:
        return self.case.target.variant is not None


def library_program(
    project: ProjectFile, folders: Sequence[Path], given: Mapping[str, Any], exposes: Sequence[str]
) -> Program:
    """`given` has a model's keys. A path is taken from the first of `folders` that has it."""
    written = Table()
    written.update(given, path="-")
    settings = validate(Model, written, "build()")
    sources = _found(settings.sources, folders, "source file")
    if not sources:
        raise UsageError("build() was given no sources.", "Name a file, or a list of them.")
    _check_exposed(sources, exposes)
    first = sources[0]
    flags = (*(each for each in settings.flags if each != "-gsplit-dwarf"), *_LAST_FLAGS)
    shown = first.relative_to(project.root) if first.is_relative_to(project.root) else first.name
    model = PlannedModel(
        name=first.stem,
        path=first,
        shown_path=str(shown),
        settings=settings.model_copy(update={"flags": flags}),
        input_sets=(),
        sources=sources,
        include_dirs=_found(settings.include_dirs, folders, "include folder"),
        stored_outputs=None,
        place="",
    )
    return Program(model, RUNNER, Runner(), exposes=tuple(dict.fromkeys(exposes)))


def _found(written: Sequence[str], folders: Sequence[Path], what: str) -> tuple[Path, ...]:
    def find(pattern: str) -> list[Path]:
        holding = [each for each in folders if paths.matches(pattern, each)]
        near = (each for each in folders if (each / pattern).parent.is_dir())
        try:
            return paths.find(pattern, next(iter(holding or near), folders[-1]), what)
        except UsageError as error:
            hint = f"{error.remedy} " if error.remedy.startswith("Did you mean") else ""
            raise UsageError(error.problem, f"{hint}{_WHERE_SOUGHT}") from error

    return tuple(dict.fromkeys(path.resolve() for each in written for path in find(each)))


def _check_exposed(sources: Sequence[Path], exposes: Sequence[str]) -> None:
    if wrong := [name for name in exposes if not _NAME.fullmatch(name)]:
        raise UsageError(f"`expose` has {wrong[0]!r}, which is no name.", "List each by itself.")
    if exposes and sources[0].suffix in (*ASSEMBLY_SUFFIXES, *LINKED_SUFFIXES):
        raise UsageError(
            f"`expose` looks for its names in the first source, and that is {sources[0].name}.",
            "List first the header that declares them.",
        )
    has_code = any(each.suffix in (*COMPILED_SUFFIXES, *LINKED_SUFFIXES) for each in sources)
    if not (exposes or has_code):
        raise UsageError(
            f"{sources[0].name} is not a file that is compiled by itself.",
            'For a header, name the functions to call, as in expose=["saturate"].',
        )


def build_library(
    workspace: Workspace, project: ProjectFile, target: PlannedTarget, program: Program
) -> BuiltLibrary | Failure:
    """With the sanitizers, where the target has them."""
    built_for = target.variants.get("sanitized", target)
    settings = program.model.settings
    timeout = settings.timeout or project.settings.timeout
    case = Case(built_for, program, InputSet("calls"), timeout, settings.budget, None, "")
    plan, choice = Plan(project, target, (case,), {}, {}), emulator_choice(built_for)
    for definition in expanded_definitions(plan):
        workspace.secrets.learn(definition)
    recipes = [*needed_recipes(plan, references=False), choice.recipe]
    fetched = fetch_recipes(workspace, project.catalog, recipes)
    if isinstance(
        emulator := emulator_for_cases(workspace, project.catalog, fetched, choice), Failure
    ):
        return emulator
    with building(workspace, plan, fetched, references=False) as build:
        image = build.wait_for_images()[built_for, program]
    workspace.cache.trim()
    if isinstance(image, Failure):
        return workspace.secrets.hidden_in(image.portable(workspace.roots(project.root)))
    # A call cannot be made again without them, should one land in the program's own handler.
    if unprobed := without_probes(image.path):
        image.path.write_bytes(unprobed)
        image = replace(image, sha256="")
    assert image.interface
    tools = [
        e for name in built_for.toolchain.tools if isinstance(e := fetched[name], Installation)
    ]
    return BuiltLibrary(case, image, image.interface, emulator, tools, workspace, project)
