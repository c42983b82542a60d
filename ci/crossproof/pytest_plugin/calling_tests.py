"""What happens round each test that uses `crossproof_target`."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from crossproof.base.errors import CrossproofError
from crossproof.calls.errors import CallFailed
from crossproof.calls.journal import Journal
from crossproof.calls.target import Target
from crossproof.calls.unset_arrays import filled_with_junk
from crossproof.formats.results import Replay
from crossproof.pytest_plugin.reports import Reports, replay_line

_LINES_KEPT = 20
_VERDICTS = (AssertionError, pytest.fail.Exception, BaseExceptionGroup)


class CallingTests:
    def __init__(
        self,
        journal: Journal,
        reports: Reports,
        bundle_path: Callable[[pytest.Item], Path | None],
    ) -> None:
        self._journal, self._reports, self._bundle_path = journal, reports, bundle_path
        self._replays: dict[Target, Replay] = {}

    def add(self, target: Target, notes: Sequence[str], replay: Replay) -> None:
        self._replays[target] = replay
        self._reports.note(notes)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        with ExitStack() as cleanup:
            cleanup.callback(self._reset)
            if "crossproof_target" in getattr(item, "fixturenames", ()):
                cleanup.enter_context(filled_with_junk(getattr(item, "module", None)))
                _lift_default_deadline(getattr(item, "function", None))
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self) -> Generator[None, None, None]:
        """Also before a plugin runs a failed test again."""
        self._reset()
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        """What a shared fixture's calls leave would reach only the first of its tests."""
        before = self._journal.calls
        try:
            return (yield)
        finally:
            if fixturedef.scope != "function" and self._journal.calls != before:
                self._reset()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        self._reports.note(self._journal.waivers)
        report = yield
        target = (getattr(item, "funcargs", None) or {}).get("crossproof_target")
        if isinstance(target, Target) and (path := self._bundle_path(item)):
            if report.failed and call.excinfo and (said := self._save(call.excinfo, path, target)):
                report.sections.append(("crossproof", said))
            elif report.passed and call.when == "call":
                path.unlink(missing_ok=True)  # It is of an earlier failure.
        return report

    def _save(
        self, failure: pytest.ExceptionInfo[BaseException], path: Path, target: Target
    ) -> str:
        try:
            if isinstance(failure.value, CallFailed):
                failure.value.save(path)
            elif isinstance(failure.value, _VERDICTS) and self._journal.save_last:
                lines = failure.exconly(tryshort=True).splitlines()[:_LINES_KEPT]
                self._journal.save_last(path, "\n".join(filter(None, lines)))
            else:
                return ""
        except (CrossproofError, OSError) as error:
            return f"Its calls could not be saved: {error}"
        return f"To make its calls again:\n{replay_line(path, self._replays[target])}"

    def _reset(self) -> None:
        self._journal.save_last = None
        for target in self._replays:
            target.reset()


def _lift_default_deadline(test: object) -> None:
    """The example that builds, or that restarts the emulator, would be reported as flaky."""
    attribute = "_hypothesis_internal_use_settings"  # Hypothesis has no public way to do this.
    if (own := getattr(test, attribute, None)) is not None:
        settings = sys.modules["hypothesis"].settings
        if own.deadline == settings.get_profile("default").deadline:
            setattr(test, attribute, settings(own, deadline=None))
