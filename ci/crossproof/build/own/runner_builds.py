"""Runs each runner's own build: once for a target, or once for each model if it names one."""

import threading
from collections.abc import Iterable, Mapping, Sequence

from crossproof.base.errors import CrossproofError
from crossproof.base.hashing import file_sha256
from crossproof.build.cxx_library import CxxLibrary, library_to_try
from crossproof.build.images import ImageBuilder
from crossproof.build.own import build_outputs, cargo, cmake
from crossproof.build.own.awkward_paths import check_for_cmake, with_path_hint
from crossproof.build.own.build_requests import BuildRequest, EquippedRunner, RunnerKey
from crossproof.build.own.command import build_with_command
from crossproof.build.own.compiler_cache import uses_ccache
from crossproof.build.own.handover import processor_of
from crossproof.build.own.tree import BuildFailed, BuildTree, open_tree
from crossproof.build.units import BuildOutput
from crossproof.config.project_file import ProjectFile
from crossproof.config.runner import Runner
from crossproof.formats.results import Failure
from crossproof.workspace.workspace import Workspace

_Done = dict[BuildRequest, BuildOutput | Failure]


def runner_recipes(runner: Runner) -> tuple[str, ...]:
    implied = cmake.RECIPES if runner.cmake else cargo.RECIPES if runner.cargo else ()
    return (*runner.tools, *implied, *["ccache"] * uses_ccache(runner))


def fetch_for_runners(
    workspace: Workspace, runners: Mapping[RunnerKey, EquippedRunner | Failure]
) -> dict[RunnerKey, Failure]:
    crates = {
        key: runner
        for key, runner in runners.items()
        if isinstance(runner, EquippedRunner) and runner.definition.cargo
    }

    def fetch(key: RunnerKey) -> Failure | None:
        try:
            return cargo.fetch_crates(workspace, crates[key])
        except CrossproofError as error:
            return Failure.from_error(error)

    outcomes = workspace.each("Fetching crates", fetch, crates, "runner")
    return {key: failure for key, failure in outcomes.items() if failure}


def run_own_builds(
    workspace: Workspace,
    project: ProjectFile,
    images: ImageBuilder,
    requests: Iterable[BuildRequest],
) -> _Done:
    builder = _Builder(workspace, project, images)
    done = builder.build(requests)
    # A build that links for itself may turn out to need the C++ library.
    tried: dict[EquippedRunner, CxxLibrary] = {}
    while wanted := _libraries_to_try(done, tried):
        tried |= wanted
        for runner, archive in images.cxx_libraries.archives(wanted).items():
            if isinstance(archive, Failure):
                done |= {each: archive for each in _failed(done) if each.runner is runner}
                del wanted[runner]
            else:
                builder.tree(runner).handover.take_cxx_library(archive)
        done |= builder.build(each for each in _failed(done) if each.runner in wanted)
    return done


def _failed(done: _Done) -> dict[BuildRequest, Failure]:
    return {request: built for request, built in done.items() if isinstance(built, Failure)}


def _libraries_to_try(
    done: _Done, tried: Mapping[EquippedRunner, CxxLibrary]
) -> dict[EquippedRunner, CxxLibrary]:
    return {
        request.runner: library
        for request, failure in _failed(done).items()
        if (library := library_to_try(request.runner.base, tried.get(request.runner), failure.log))
    }


class _Builder:
    def __init__(self, workspace: Workspace, project: ProjectFile, images: ImageBuilder) -> None:
        self._workspace = workspace
        self._project = project
        self._support = images.support_objects
        self._first_errors = images.first_errors
        self._support_lock = threading.Lock()
        self._trees: dict[EquippedRunner, BuildTree] = {}

    def build(self, requests: Iterable[BuildRequest]) -> _Done:
        queues: dict[EquippedRunner, list[BuildRequest]] = {}
        for request in requests:
            queues.setdefault(request.runner, []).append(request)
        done = self._workspace.each(
            "Building runners", lambda x: self._serve(queues[x]), queues, "build"
        )
        return {request: built for each in done.values() for request, built in each.items()}

    def _serve(self, requests: Sequence[BuildRequest]) -> _Done:
        """One runner's requests, in turn, so that CMake and Cargo build what they share once."""
        if requests[0].runner.builds_each_model:
            return {request: self._attempt(request) for request in requests}
        return dict.fromkeys(requests, self._attempt(requests[0]))

    def _attempt(self, request: BuildRequest) -> BuildOutput | Failure:
        try:
            return self._recall_or_build(request)
        except BuildFailed as error:
            self._first_errors.show(request.runner.base, error.failure)
            return with_path_hint(error.failure, request.runner, self._workspace.out)
        except CrossproofError as error:
            return Failure.from_error(error)

    def _recall_or_build(self, request: BuildRequest) -> BuildOutput:
        workspace, runner = self._workspace, request.runner
        name = request.program.key if runner.builds_each_model else runner.name
        folder = workspace.work / "engines" / runner.base.target.folder / name
        if runner.definition.cmake:
            check_for_cmake(runner, workspace.out)
        key = build_outputs.cache_key_for(workspace, self._project, request)
        if key and (built := build_outputs.recall(workspace, key, folder)):
            return built
        tree = self.tree(runner).with_variables(request.variables)
        if runner.builds_each_model and runner.definition.command:
            # make goes by dates, and would take the last model's objects for this one's.
            content = file_sha256(request.program.model.path)[:12]
            tree = tree.within(f"{request.program.key}-{content}")
        built = _build(tree)
        if key or runner.builds_each_model:
            built = build_outputs.copied_out(built, tree.build, folder)
        if key:
            build_outputs.remember(workspace, key, built, folder)
        return built

    def tree(self, runner: EquippedRunner) -> BuildTree:
        if runner not in self._trees:
            with self._support_lock:  # Two runners may be after the same objects.
                objects = self._support(runner.base, bool(runner.definition.standalone))
                if isinstance(objects, Failure):
                    raise BuildFailed(objects)
                roots = self._workspace.roots(self._project.root)
                self._trees[runner] = open_tree(self._workspace, roots, runner, objects)
        return self._trees[runner]


def _build(tree: BuildTree) -> BuildOutput:
    definition = tree.runner.definition
    if definition.cmake:
        built = cmake.build_with_cmake(tree, definition.cmake)
    elif definition.cargo:
        built = cargo.build_with_cargo(tree, definition.cargo)
    else:
        assert definition.command
        built = build_with_command(tree, definition.command)
    if built.executable and processor_of(built.executable) != tree.handover.processor:
        message = (
            f"The build of runner {tree.runner.name} made {built.executable.name}, which is not "
            f"an ELF executable for {tree.tools.target.name}.\n"
            "Link it with $CC $LDFLAGS OBJECTS $LDLIBS, or name a .a or .o file."
        )
        raise BuildFailed(Failure(status="build-error", message=message, log=built.log))
    return built
