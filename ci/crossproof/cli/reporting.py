"""How a command that has results begins and ends."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from crossproof.base import ci_job
from crossproof.base.errors import ExitStatus, UsageError
from crossproof.base.files import shown
from crossproof.cli import common
from crossproof.config.project_file import ProjectFile
from crossproof.formats.results import Replay, Results
from crossproof.formats.results_file import (
    COVERAGE_FILE,
    JUNIT_FILE,
    PAGE_FILE,
    RESULTS_FILE,
    is_url,
    seen_from,
)
from crossproof.plan.cases import PlannedTarget
from crossproof.report import annotations, coverage, junit, page, step_summary
from crossproof.report.baseline import Baseline, apply_baseline, read_baseline
from crossproof.report.sentences import nothing_ran
from crossproof.report.terminal import print_results
from crossproof.run.emulator import needs_consent
from crossproof.workspace.output.directory import OutputDirectory
from crossproof.workspace.output.layout import PREVIOUS_RESULTS, REPORTS
from crossproof.workspace.workspace import Workspace

T = TypeVar("T")


def baseline(arguments: Namespace) -> Baseline | None:
    """Read once. Call it before the work starts, which may replace that very file."""
    if arguments.baseline is None:
        if arguments.max_growth:
            raise UsageError("--max-growth has nothing to compare with.", "Give --baseline too.")
        if arguments.allow_no_baseline:
            raise UsageError("--allow-no-baseline goes with --baseline.", "Give both.")
        return None
    if "loaded_baseline" not in arguments:
        arguments.loaded_baseline = read_baseline(
            arguments.baseline, arguments.max_growth or (), is_optional=arguments.allow_no_baseline
        )
    loaded: Baseline = arguments.loaded_baseline
    return loaded


def begin(arguments: Namespace, workspace: Workspace, read_request: Callable[[], T]) -> T:
    """Read what the run needs, which may be in the last run's reports.

    Those go if the request is wrong, since CI publishes whatever it finds in the folder.
    """
    try:
        request = read_request()
        baseline(arguments)
    except BaseException:
        workspace.output.remove_reports()
        raise
    return request


@contextmanager
def reporting_on(workspace: Workspace, names: Iterable[str], *, profile: bool) -> Iterator[None]:
    """As `Workspace.working`, for a run that writes logs and reports too."""
    with workspace.working([*REPORTS, "logs", *names, *[COVERAGE_FILE] * profile]):
        workspace.output.remove_reports()
        yield


def replay_of(
    project: ProjectFile, target: PlannedTarget, source: str = "", docker: bool = False
) -> Replay:
    """What it takes to replay a bundle that has just been made."""
    recipes, emulator = project.catalog.recipes, target.toolchain.emulator
    own_image = target.toolchain.docker_image or project.settings.docker.model_fields_set
    needs_config = recipes.is_declared(emulator.recipe) or (docker and own_image)
    return Replay(
        sources=(source,) if source else (),
        allow_native=needs_consent(project.catalog, emulator),
        config=shown(project.path) if project.path and needs_config else None,
        docker=docker,
    )


def with_replays(results: Results, replays: Mapping[str, Replay]) -> Results:
    """Record how each target's cases are replayed."""
    url = ci_job.run_url()

    def reachable(replay: Replay) -> Replay:
        # A job's own files are gone by the time that anyone reads its report.
        local = not all(map(is_url, replay.sources))
        if not (url and local):
            return replay
        return replay.model_copy(update={"sources": () if ci_job.withholds_bundles() else (url,)})

    targets = {
        name: record.model_copy(update={"replay": reachable(replays[name])})
        for name, record in results.targets.items()
    }
    return results.model_copy(update={"targets": targets})


def finish(arguments: Namespace, results: Results, workspace: Workspace) -> ExitStatus:
    earlier, out = baseline(arguments), workspace.out
    results = workspace.secrets.hidden_in(results)
    if arguments.command == "replay":
        replays = {target: _as_given(arguments, target, out) for target in results.targets}
        results = with_replays(results, replays)
    if earlier:
        results = apply_baseline(results, earlier)
    annotate = ci_job.is_on_github() and arguments.github in ("all", "annotations")
    _write_files(_marked_as_annotated(results) if annotate else results, workspace.output)
    print_results(common.console(), results, out)
    if annotate:
        for command in annotations.render(results, out):
            print(command)
    if arguments.github in ("all", "summary") and (summary := ci_job.summary_file()):
        with summary.open("ab") as file:
            file.write(step_summary.render(results, out, step_summary.SIZE_LIMIT - file.tell()))
    return results.exit_status


def finish_shard(arguments: Namespace, results: Results, workspace: Workspace) -> ExitStatus:
    """As `finish`. A shard with no case fails, unless --allow-empty leaves that to the merge."""
    if arguments.allow_empty and nothing_ran(results):
        write_results(results, workspace.output)
        common.say("There is nothing to run here. `crossproof report` checks the whole.")
        return ExitStatus.PASSED
    status = finish(arguments, results, workspace)
    shards = [shard for each in results.targets.values() for shard in each.plan.shards]
    if shards and not results.results:
        common.say(
            f"Shard {shards[0].name} was dealt no case. Use fewer shards, or give --allow-empty "
            "and check the whole with `crossproof report`."
        )
    return status


def _as_given(arguments: Namespace, target: str, out: Path) -> Replay:
    """A replay is repeated with the flags that it was given."""
    given = [str(each) for each in arguments.bundles]
    own = [each for each in given if Path(each).name == f"{target}.tar.gz"]
    return Replay(
        sources=tuple(
            each if is_url(each) else seen_from(out, Path(each)) for each in own or given
        ),
        allow_native=arguments.allow_native,
        config=str(arguments.config) if arguments.config else None,
        timeout=arguments.timeout,
        docker=arguments.docker,
        artifacts=arguments.artifacts or (),
        other_model=_other_model_flags(arguments) if arguments.model else (),
    )


def _other_model_flags(arguments: Namespace) -> tuple[str, ...]:
    flags = {
        "--model": [arguments.model],
        "--inputs": [arguments.inputs] if arguments.inputs else [],
        "--expected": arguments.expected or [],
        "--case": arguments.cases or [],
    }
    return tuple(
        word for flag, given in flags.items() for each in given for word in (flag, str(each))
    )


def _marked_as_annotated(results: Results) -> Results:
    marked = (
        each.model_copy(update={"annotated": True}) if each.failed else each
        for each in results.results
    )
    return results.model_copy(update={"results": tuple(marked)})


def write_results(results: Results, output: OutputDirectory) -> None:
    output.write(RESULTS_FILE, results.model_dump_json(indent=1).encode() + b"\n")
    output.remove(PREVIOUS_RESULTS)


def _write_files(results: Results, output: OutputDirectory) -> None:
    reports = {JUNIT_FILE: junit.render, PAGE_FILE: page.render}
    for name in (*reports, COVERAGE_FILE):
        output.remove(name)
    if coverage.is_measured(results):
        reports[COVERAGE_FILE] = coverage.render
    write_results(results, output)
    for name, render in reports.items():
        output.write(name, render(results, output.path))
