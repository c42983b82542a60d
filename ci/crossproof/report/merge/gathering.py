"""Collects the files to merge, and brings what they point to into the output folder."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.formats.results import Replay, Result, Results
from crossproof.formats.results_file import (
    RESULTS_FILE,
    find_results,
    is_url,
    read_results,
    seen_from,
)
from crossproof.workspace.output.directory import OutputDirectory
from crossproof.workspace.output.layout import REPORTS
from crossproof.workspace.workspace import Workspace


def gather(
    paths: Sequence[Path], output: OutputDirectory, read_baseline: Callable[[], Sequence[Path]]
) -> dict[Path, Results]:
    """Read every results.json in `paths`, and claim the places that the merge goes to.

    A search passes over the baseline's files, and over the last merge.
    """
    own = output.path / RESULTS_FILE
    named = {path.resolve() for path in paths}
    is_stale = own not in named and output.is_ours(RESULTS_FILE) and _is_a_merge(own)
    try:
        baseline = read_baseline()
        found = [file for path in paths for file in find_results(path)]
        files = [file for file in dict.fromkeys(found) if file in named or file not in baseline]
        if is_stale and own in files and (len(files) > 1 or output.path not in named):
            files.remove(own)
        if own in files and len(files) > 1:
            raise UsageError(
                f"The merged results would replace {shown(own)}, which is one of their parts.",
                "Choose another folder with --out.",
            )
        parts = {file: read_results(file) for file in files}
    except BaseException:
        if is_stale:
            output.remove_reports()
        raise
    if own in parts:
        output.report_in_place()
    has_its_logs = {file.parent for file in parts} == {output.path}
    output.claim(REPORTS if has_its_logs else [*REPORTS, "logs"])
    if own not in parts:
        output.remove_reports()
    return parts


def _is_a_merge(file: Path) -> bool:
    try:
        return read_results(file).merged
    except UsageError:
        return False


def relocate(parts: Mapping[Path, Results], workspace: Workspace) -> dict[str, Results]:
    """Copy the logs to the output folder, and make every path relative to it."""
    out = workspace.out
    if not any(file.parent == out for file in parts):
        workspace.fresh_folder("logs")
    return {
        shown(file): _moved(part, file.parent, workspace.output) for file, part in parts.items()
    }


def _moved(part: Results, home: Path, output: OutputDirectory) -> Results:
    out = output.path

    @cache
    def rebased(replay: Replay | None) -> Replay | None:
        if replay is None:
            return None
        sources = (each if is_url(each) else seen_from(out, home / each) for each in replay.sources)
        return replay.model_copy(update={"sources": tuple(sources)})

    results = (
        result.model_copy(
            update={
                "log": _copied_log(result, home, output),
                "replay": rebased(part.replay_of(result)),
            }
        )
        for result in part.results
    )
    return part.model_copy(update={"results": tuple(results)})


def _copied_log(result: Result, home: Path, output: OutputDirectory) -> str | None:
    if not result.log:
        return None
    try:
        log = (home / result.log).resolve()
        # Results may come from a fork's job. They must not get other files published.
        if not (log.is_relative_to(home / "logs") and log.is_file()):
            return None
    except (OSError, ValueError, RuntimeError):
        return None
    if home == output.path:
        return result.log
    return output.new_log(log.stem[:160], log.read_bytes())
