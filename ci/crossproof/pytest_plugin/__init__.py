"""crossproof's pytest plugin. docs/reference/pytest.md is the guide.

pytest loads it in every project, so the rest of crossproof is imported only once a test needs it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from crossproof.calls.target import Target
    from crossproof.pytest_plugin.project import Project

_FIXTURE = "crossproof_target"
_CONFIG_NAMES = ("crossproof.yaml", "crossproof.yml")
_PROJECT = pytest.StashKey["Project"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("crossproof", "testing on a chip's emulator").addoption
    add(
        "--crossproof-target",
        action="append",
        metavar="NAME",
        help="may be repeated; default: the config's targets, or else the usual three",
    )
    add("--crossproof-config", metavar="FILE", help="default: crossproof.yaml, if there is one")
    add("--crossproof-toolchain", choices=["auto", "licensed", "open"], help="default: auto")
    add("--crossproof-timeout", type=float, metavar="SECONDS", help="for each call; default: 60")
    add("--crossproof-out", metavar="DIR", help="for failed tests' bundles; default: in the cache")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Summary(), "crossproof-summary")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """A wrong option is told once, and before any worker of pytest-xdist starts."""
    options = vars(session.config.option).items()
    if any(name.startswith("crossproof_") and value is not None for name, value in options):
        _project(session.config).check_options()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if _FIXTURE not in metafunc.fixturenames:
        return
    for mark in metafunc.definition.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs.get("argnames", ())
        if _FIXTURE in (map(str.strip, names.split(",")) if isinstance(names, str) else names):
            return  # The test names its own targets.
    ids = _project(metafunc.config).target_ids()
    metafunc.parametrize(_FIXTURE, ids, ids=ids.values(), indirect=True, scope="session")


@pytest.fixture(scope="session")
def crossproof_target(request: pytest.FixtureRequest) -> Iterator["Target"]:
    """Runs the test once for each target. Its `build(sources)` gives their functions to call."""
    if not hasattr(request, "param"):
        pytest.fail(f"Ask for {_FIXTURE} as an argument, so that it is parametrized.", False)
    target = _project(request.config).target(request.param)
    yield target
    target.reset()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Only a config that is named, since testing one is no small thing to start unasked."""
    if file_path.suffix.lower() not in (".yaml", ".yml") or not parent.session.isinitpath(
        file_path
    ):
        return None
    named = parent.config.option.crossproof_config
    if not (
        file_path.name.lower().endswith(_CONFIG_NAMES) or (named and file_path.samefile(named))
    ):
        return None
    from crossproof.pytest_plugin.config_file import ConfigFile

    return ConfigFile.from_parent(parent, path=file_path, project=_project(parent.config))


def _project(config: pytest.Config) -> "Project":
    if _PROJECT not in config.stash:
        from crossproof.pytest_plugin.project import Project

        config.stash[_PROJECT] = Project(config)
    return config.stash[_PROJECT]


class _Summary:
    """Works from the reports alone, which are all that the workers of pytest-xdist send."""

    def __init__(self) -> None:
        self._notes: dict[str, None] = {}
        self._first_told: dict[str, str] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._notes |= dict.fromkeys(getattr(report, "crossproof_notes", ()))
        if report.failed and (cause := getattr(report, "crossproof_cause", None)):
            headline, diagnosis = cause
            if (first := self._first_told.setdefault(diagnosis, report.nodeid)) != report.nodeid:
                report.longrepr, report.sections = f"{headline}. {first} shows why.", []

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._notes:
            terminalreporter.section("crossproof")
        for note in self._notes:
            terminalreporter.write_line(note)
