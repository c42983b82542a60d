"""Collects a crossproof.yaml, with a test for each of its cases."""

import os
import shutil
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from crossproof.base.errors import CrossproofError
from crossproof.base.progress import Progress
from crossproof.base.wording import indented
from crossproof.cli import common
from crossproof.cli.reporting import replay_of
from crossproof.formats.results import Failure, Result, Results
from crossproof.package.reuse import bundle_path
from crossproof.pipeline import fetch_targets, run_plan
from crossproof.plan.cases import Case, Plan
from crossproof.plan.outputs import written_for
from crossproof.plan.planner import make_plan
from crossproof.pytest_plugin.project import Project
from crossproof.pytest_plugin.reports import add_log, replay_line
from crossproof.report import sentences
from crossproof.report.text import printable
from crossproof.workspace.workspace import Workspace, new_workspace, open_workspace

# Enough to keep the cores busy, and few enough for -x to stop early.
_MODELS_AT_ONCE = 16


@dataclass(frozen=True)
class _Outcome:
    result: Result
    log: str = ""
    replay: str = ""


class ConfigFile(pytest.File):
    """Runs the chosen cases in batches, each as `crossproof test --case` would."""

    def __init__(self, *, project: Project, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.project = project
        self._plan: Plan | None = None
        self._outcomes: dict[Case, _Outcome] = {}

    def collect(self) -> Iterator["CaseItem"]:
        try:
            plan = self._plan = make_plan(self.project.request(self.path))
        except CrossproofError as error:
            raise self.CollectError(printable(str(error))) from None
        if all(case.skip for case in plan.cases):
            reasons = dict.fromkeys(case.skip for case in plan.cases)
            raise self.CollectError("\n".join(["Every case is skipped.", *reasons]))
        order = {model: at for at, model in enumerate(e.program.model for e in plan.cases)}
        for case in sorted(plan.cases, key=lambda each: order[each.program.model]):
            name = case.id + "[stand-in]" * case.label.stand_in
            yield CaseItem.from_parent(self, name=name, case=case)

    def outcome_of(self, item: "CaseItem") -> _Outcome:
        if item.case not in self._outcomes:
            batch = self._batch_from(item)
            try:
                self._run(batch)
            except (CrossproofError, OSError) as error:
                given = error if isinstance(error, CrossproofError) else CrossproofError(str(error))
                failure = Failure.from_error(given)
                fields = {"message": failure.message, "cause": failure.cause or "environment"}
                for each in batch:
                    result = Result(**dict(each.case.label), status="error", **fields)
                    self._outcomes[each.case] = _Outcome(result)
        return self._outcomes[item.case]

    def _batch_from(self, first: "CaseItem") -> list["CaseItem"]:
        """A worker of pytest-xdist does not know which of the other tests it will be given."""
        items = [e for e in self.session.items if isinstance(e, CaseItem) and e.parent is self]
        waiting = [first, *(each for each in items if each.case not in self._outcomes)]
        count = 1 if hasattr(self.config, "workerinput") else _MODELS_AT_ONCE
        models = list(dict.fromkeys(each.case.program.model for each in waiting))[:count]
        return [each for each in dict.fromkeys(waiting) if each.case.program.model in models]

    def _run(self, batch: Sequence["CaseItem"]) -> None:
        assert self._plan
        cases = tuple(each.case for each in batch)
        records = {case.target: self._plan.records[case.target] for case in cases}
        plan, folder = replace(self._plan, cases=cases, records=records), self.project.new_folder()
        with self.project.fetching_aloud():  # What fails here is tried again, and then reported.
            running = dict.fromkeys(case.target for case in cases if not case.skip)
            fetching = new_workspace(folder, None, common.progress())
            fetch_targets(fetching, plan.project.catalog, list(running))
        with (
            open_workspace(folder, None, Progress()) as workspace,
            common.hiding_secrets(workspace, plan),
            workspace.working(["logs", *written_for(plan, bundles=True)]),
        ):
            results = workspace.secrets.hidden_in(run_plan(workspace, plan))
            self._keep(batch, results, workspace, plan)
        shutil.rmtree(folder)

    def _keep(
        self, batch: Sequence["CaseItem"], results: Results, workspace: Workspace, plan: Plan
    ) -> None:
        by_id, saved = {each.id: each for each in results.results}, dict[str, Path]()
        for item in batch:
            result, target = by_id[item.case.id], item.case.target
            path, log, line = self.project.bundle_path(item), "", ""
            if path and result.failed and not result.cause:
                if target.name not in saved:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    saved[target.name] = Path(shutil.copy(bundle_path(workspace, target), path))
                line = replay_line(saved[target.name], replay_of(plan.project, target), result.id)
            elif path:
                path.unlink(missing_ok=True)  # It is of an earlier failure.
            if result.failed and result.log:
                log = (workspace.out / result.log).read_text("utf-8", errors="replace")
            self._outcomes[item.case] = _Outcome(result, log, line)
        notes = self.project.reports.note
        for record in results.targets.values():
            notes(sentences.stand_in_line(*each) for each in record.stand_in_notes.items())
        notes(f"{e.name}: {text}" for e in results.results for text in sentences.waivers(e))


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.case = case
        # -k has no `=`, and the brackets keep 4 from matching 40.
        values = case.program.model.settings.sweep.items()
        self.extra_keyword_matches |= {f"[{name}-{value}]" for name, value in values}

    @property
    def _file(self) -> ConfigFile:
        assert isinstance(self.parent, ConfigFile)
        return self.parent

    def setup(self) -> None:
        """What is no fault of the model's is an error, and never a skip."""
        if self.case.target.skip:
            self._file.project.reports.fail_once(f"error: {self.case.id}", self.case.target.skip)
        outcome = self._file.outcome_of(self)
        if outcome.result.cause:
            self._fail_once(outcome)

    def runtest(self) -> None:
        outcome = self._file.outcome_of(self)
        result = outcome.result
        self.user_properties += [("checks", ",".join(result.checks))]
        self.user_properties += result.metrics.measured.items()
        for warning in result.warnings:
            warnings.warn_explicit(printable(warning), UserWarning, str(self.path), self._line + 1)
        if result.status == "skip":
            raise pytest.skip.Exception(printable(result.message), _use_item_location=True)
        if result.status == "xfail":
            pytest.xfail(printable(result.message))
        if result.status == "build-error":
            self._fail_once(outcome)
        if result.failed:
            sections: list[tuple[str, str]] = []
            add_log(sections, outcome.log)
            for title, text in sections:
                self.add_report_section("call", title, text)
            lines = [*result.message.splitlines(), *filter(None, [outcome.replay])]
            told = "\n".join([f"{result.status}: {self.case.id}", *indented(lines)])
            pytest.fail(printable(told), pytrace=False)

    def _fail_once(self, outcome: _Outcome) -> None:
        result = outcome.result
        headline = f"{result.status}: {self.case.id}"
        self._file.project.reports.fail_once(headline, result.message, outcome.log)

    @property
    def _line(self) -> int:
        """Of its model in the config, counted from zero."""
        number = self.case.program.model.place.rpartition(":")[2]
        return int(number) - 1 if number.isdecimal() else 0

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return self.path, self._line, self.name
