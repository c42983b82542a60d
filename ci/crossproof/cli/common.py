"""What the commands share: their consoles, and the step from flags to values."""

import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from rich.console import Console
from rich.text import Text

from crossproof.base.errors import CrossproofError, ExitStatus
from crossproof.base.hashing import short_hash
from crossproof.base.progress import Progress
from crossproof.cli import docker
from crossproof.formats.results import Failure, failure_status
from crossproof.plan.cases import Plan
from crossproof.plan.definitions import expanded_definitions
from crossproof.plan.outputs import written_for
from crossproof.plan.planner import Request
from crossproof.plan.selection import Selection
from crossproof.plan.shards.durations_file import read_durations
from crossproof.report.progress import progress_for
from crossproof.report.terminal import print_failure
from crossproof.report.text import one_line
from crossproof.workspace.workspace import Workspace, open_workspace

_LOG_WIDTH = 400


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """After `| head` the run goes on. Rich would exit with 1, as if a case had failed."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def console() -> Console:
    return _Console(highlight=False, width=None if sys.stdout.isatty() else _LOG_WIDTH)


def say(line: str) -> None:
    console().print(Text(one_line(line)), soft_wrap=True)


def progress() -> Progress:
    return progress_for(_Console(stderr=True, highlight=False))


def native_workspace(arguments: Namespace) -> AbstractContextManager[Workspace]:
    """Holds the output folder. `--docker` is not yet applied."""
    use_cache = not arguments.no_cache
    return open_workspace(arguments.out, arguments.jobs, progress(), use_cache=use_cache)


@contextmanager
def workspace(arguments: Namespace, plan: Plan, *, bundles: bool) -> Iterator[Workspace]:
    with (
        native_workspace(arguments) as native,
        hiding_secrets(native, plan),
        native.working(["logs", *written_for(plan, bundles=bundles)]),
        docker.for_run(arguments, native, plan) as chosen,
    ):
        yield chosen


@contextmanager
def hiding_secrets(workspace: Workspace, plan: Plan) -> Iterator[None]:
    """Hides what the plan takes from the environment, from --verbose and in errors too."""
    for definition in expanded_definitions(plan):
        workspace.secrets.learn(definition)

    def hide(record: logging.LogRecord) -> bool:
        record.msg, record.args = workspace.secrets.hidden(record.getMessage()), ()
        return True

    for handler in logging.getLogger("crossproof").handlers:  # They last as long as the command.
        handler.addFilter(hide)
    try:
        yield
    except CrossproofError as error:
        error.args = (workspace.secrets.hidden(str(error)),)
        raise
    except OSError as error:
        error.filename = error.filename and workspace.secrets.hidden(str(error.filename))
        raise


def selection(arguments: Namespace) -> Selection:
    durations = read_durations(arguments.durations) if arguments.durations else None
    return Selection(tuple(arguments.cases or ()), arguments.shard, durations)


def request(arguments: Namespace) -> Request:
    return Request(
        models=tuple(arguments.models),
        config=arguments.config,
        targets=tuple(arguments.targets or ()),
        runner=arguments.runner,
        inputs=tuple(arguments.inputs or ()),
        toolchain=arguments.toolchain,
        timeout=arguments.timeout,
        selection=selection(arguments),
    )


def report_failures(workspace: Workspace, failures: Iterable[tuple[str, Failure]]) -> ExitStatus:
    """Show what failed before anything was run. Each failure comes with what it belongs to."""
    subjects: dict[Failure, list[str]] = {}
    for subject, failure in failures:
        subjects.setdefault(workspace.secrets.hidden_in(failure), []).append(subject)
    workspace.fresh_folder("logs")
    for failure, names in subjects.items():
        log = None
        if failure.log:
            log = workspace.out / workspace.write_log(short_hash(*names), failure.log)
        print_failure(console(), failure.status, list(dict.fromkeys(names)), failure.message, log)
    return failure_status(failure.cause for failure in subjects)


def report_nothing_to_do(plan: Plan, consequence: str) -> ExitStatus:
    say(f"{consequence}: {'every case is skipped' if plan.cases else 'no case is selected'}.")
    for reason in dict.fromkeys(case.skip for case in plan.cases if case.skip):
        say(f"  {reason}")
    return ExitStatus.FAILED
