"""Adds crossproof's part to a test's report. `_Summary` reads it, perhaps in another process."""

from collections.abc import Generator, Iterable
from pathlib import Path
from typing import NoReturn

import pytest

from crossproof.base.files import shown
from crossproof.base.wording import indented
from crossproof.calls.errors import BuildFailed
from crossproof.formats.results import Replay
from crossproof.report.text import one_line, printable, shell_word

_LOG_CHARACTERS = 20_000


class Reports:
    def __init__(self) -> None:
        self._notes: dict[str, None] = {}
        self._unsent: list[str] = []

    def note(self, lines: Iterable[str]) -> None:
        """For the end of the session's report."""
        self._unsent += [one_line(each) for each in lines if each not in self._notes]
        self._notes |= dict.fromkeys(self._unsent)

    @staticmethod
    def fail_once(headline: str, diagnosis: str, log: str = "") -> NoReturn:
        """For a cause that fails many tests. Only the first to be reported has the diagnosis."""
        raise BuildFailed(headline, "\n".join(indented(diagnosis.splitlines())), log)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._unsent:
            vars(report)["crossproof_notes"], self._unsent = self._unsent, []
        if report.failed and call.excinfo and isinstance(error := call.excinfo.value, BuildFailed):
            report.longrepr = printable(str(error))
            vars(report)["crossproof_cause"] = [one_line(error.headline), error.diagnosis]
            add_log(report.sections, error.log)
        return report


def add_log(sections: list[tuple[str, str]], log: str) -> None:
    if log:
        cut = f"\n[{len(log) - _LOG_CHARACTERS:,} more characters]" * (len(log) > _LOG_CHARACTERS)
        sections.append(("crossproof log", printable(log[:_LOG_CHARACTERS]) + cut))


def replay_line(bundle: Path, replay: Replay, case: str = "") -> str:
    words = ["crossproof", "replay", shown(bundle), *(["--case", case] if case else [])]
    words += ["--allow-native"] if replay.allow_native else []
    words += ["--config", replay.config] if replay.config else []
    return f"$ {' '.join(map(shell_word, words))}"
