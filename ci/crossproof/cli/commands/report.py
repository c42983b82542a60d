"""`crossproof report`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from crossproof.base.errors import ExitStatus
from crossproof.cli import common, reporting
from crossproof.formats.results_file import RESULTS_FILE
from crossproof.report.merge.accounting import merge
from crossproof.report.merge.gathering import gather, relocate
from crossproof.workspace.workspace import open_workspace


def run(arguments: Namespace) -> ExitStatus:
    def baseline_files() -> Sequence[Path]:
        baseline = reporting.baseline(arguments)
        return baseline.files if baseline else ()

    with open_workspace(arguments.out, arguments.jobs, common.progress()) as workspace:
        parts = gather(arguments.paths, workspace.output, baseline_files)
        if not parts:
            common.say(f"There is no {RESULTS_FILE} in {', '.join(map(str, arguments.paths))}.")
        results = merge(relocate(parts, workspace), arguments.targets or ())
        if own := parts.get(workspace.out / RESULTS_FILE):
            # A merge is disposable. A run's own results, reported on in place, are not.
            results = results.model_copy(update={"merged": own.merged})
        return reporting.finish(arguments, results, workspace)
