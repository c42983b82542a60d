"""The config, the targets and the folders of one pytest session."""

import itertools
import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pytest

from crossproof.base.errors import CrossproofError, EnvironmentFailure, UsageError
from crossproof.base.hashing import short_hash
from crossproof.base.progress import Progress
from crossproof.base.schema import MAX_SECONDS
from crossproof.calls.journal import Journal
from crossproof.calls.target import Target
from crossproof.cli import common
from crossproof.cli.reporting import replay_of
from crossproof.config.project_file import ProjectFile, config_in, load_project
from crossproof.formats.results import Failure
from crossproof.pipeline import fetch_targets
from crossproof.plan.cases import PlannedTarget
from crossproof.plan.planner import Request, plan_targets
from crossproof.pytest_plugin.calling_tests import CallingTests
from crossproof.pytest_plugin.reports import Reports
from crossproof.report.sentences import stand_in_line
from crossproof.report.text import printable
from crossproof.workspace.workspace import Workspace, new_workspace


@contextmanager
def without_traceback() -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except CrossproofError as error:
        raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None


class Project:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._options = config, config.option
        self._scratch = tempfile.TemporaryDirectory(prefix="crossproof-")
        config.add_cleanup(self._scratch.cleanup)
        self._folders = (
            Path(self._scratch.name, str(each)).resolve() for each in itertools.count()
        )
        self._targets: dict[str, Target | CrossproofError] = {}
        self._journal = Journal()
        self.reports = Reports()
        self._calling_tests = CallingTests(self._journal, self.reports, self.bundle_path)
        config.pluginmanager.register(self._calling_tests, "crossproof-calls")
        config.pluginmanager.register(self.reports, "crossproof-reports")

    def request(self, config: Path | None = None) -> Request:
        names = (name for each in self._options.crossproof_target or () for name in each.split(","))
        return Request(
            config=config,
            targets=tuple(map(str.strip, names)),
            toolchain=self._options.crossproof_toolchain,
            timeout=self._options.crossproof_timeout,
        )

    def check_options(self) -> None:
        timeout = self._options.crossproof_timeout
        if timeout is not None and not 0 < timeout <= MAX_SECONDS:
            raise pytest.UsageError(f"--crossproof-timeout must be above 0, up to {MAX_SECONDS:,}.")
        # A config among the arguments may define the targets.
        if any(re.search(r"\.ya?ml($|::)", each, re.IGNORECASE) for each in self._config.args):
            return
        try:
            plan_targets(self._file, self.request())
        except CrossproofError as error:
            raise pytest.UsageError(printable(str(error))) from None

    def target_ids(self) -> dict[str, str]:
        """By name, what each is called in a test's id."""
        with without_traceback():
            planned = self._planned
        return {each.name: each.name + "-stand-in" * _is_stand_in(each) for each in planned}

    def target(self, name: str) -> Target:
        """With its tools fetched. A failure is not tried again for each test."""
        if name not in self._targets:
            try:
                self._targets[name] = self._equipped(name)
            except CrossproofError as error:
                self._targets[name] = error
        if isinstance(target := self._targets[name], CrossproofError):
            self.reports.fail_once(f"error on {name}, in fetching its tools", str(target))
        return target

    def new_folder(self) -> Path:
        return next(self._folders)

    def bundle_path(self, item: pytest.Item) -> Path | None:
        """Where to keep the bundle of a test that fails, if anywhere."""
        readable = re.sub(r"[^A-Za-z0-9_-]+", ".", item.name).strip(".")[:100]
        name = f"{readable}.{short_hash(item.nodeid)[:8]}.tar.gz"
        return self._saved and self._saved / name

    def fetching_aloud(self) -> AbstractContextManager[object]:
        """A first download takes a minute, and pytest would show nothing meanwhile."""
        capture = self._config.pluginmanager.get_plugin("capturemanager")
        return capture.global_and_fixture_disabled() if capture else nullcontext()

    @cached_property
    def _saved(self) -> Path | None:
        if given := self._options.crossproof_out:
            return self._config.invocation_params.dir / str(given)
        cache: pytest.Cache | None = getattr(self._config, "cache", None)
        try:
            return cache and cache.mkdir("crossproof")
        except OSError:  # A project that may only be read.
            return None

    @cached_property
    def _file(self) -> ProjectFile:
        here, root = self._config.invocation_params.dir, self._config.rootpath
        if given := self._options.crossproof_config:
            return load_project(here / given)
        inside = [each for each in (here, *here.parents) if each.is_relative_to(root)]
        if found := next(filter(None, map(config_in, [*inside, root, here])), None):
            return load_project(found)
        return ProjectFile.of_defaults(root.resolve())

    @cached_property
    def _planned(self) -> list[PlannedTarget]:
        """A config's GPUs are for its own models."""
        request = self.request()
        targets = plan_targets(self._file, request)
        others = [each.name for each in targets if each.definition.platform != "cpu"]
        if others and (request.targets or len(others) == len(targets)):
            problem = f"{others[0]} is not a CPU, so a test cannot call a function on it."
            raise UsageError(problem, "Choose another with --crossproof-target.")
        return [each for each in targets if each.name not in others]

    def _equipped(self, name: str) -> Target:
        project = self._file
        (planned,) = plan_targets(project, replace(self.request(), targets=(name,)))
        if planned.skip:
            raise EnvironmentFailure(planned.skip, "Leave it out with --crossproof-target.")
        with self.fetching_aloud():
            workspace = new_workspace(self.new_folder(), None, common.progress())
            fetched = fetch_targets(workspace, project.catalog, [planned])
        if failure := next((e for e in fetched.values() if isinstance(e, Failure)), None):
            raise EnvironmentFailure(failure.message)
        timeout = self._options.crossproof_timeout
        target = Target(project, planned, self._workspace, self._journal, timeout)
        notes = list(_notes(planned))
        if not any("sanitized" in each.variants for each in (planned, *self._planned)):
            host = project.catalog.matrix.host
            notes.append(f"The sanitizers run only on {host}: add --crossproof-target={host}.")
        self._calling_tests.add(target, notes, replay_of(project, planned))
        return target

    def _workspace(self) -> Workspace:
        """For one build, in a folder that is all its own."""
        workspace = new_workspace(self.new_folder(), None, Progress())
        return replace(workspace, out=workspace.out / "library")


def _is_stand_in(target: PlannedTarget) -> bool:
    return bool(target.toolchain.stand_in_for)


def _notes(target: PlannedTarget) -> Iterator[str]:
    yield from itertools.starmap(stand_in_line, target.stand_in_notes.items())
    if target.reason:
        yield f"{target.name} used its {target.kind} toolchain: {target.reason}."
