"""Runs a command, and turns whatever goes wrong into a message and an exit status."""

import atexit
import errno
import gc
import importlib
import io
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from crossproof.base.errors import CrossproofError, EnvironmentFailure
from crossproof.cli.arguments import parse_arguments
from crossproof.cli.interrupts import signals_as_interrupts
from crossproof.report.text import one_line, printable


def script() -> int:
    """`main`, for a process that does nothing else and so can be tuned for it."""
    # Importing makes many objects that all stay, so searching them for garbage is wasted.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Or pydantic reads every package's entry points, and NumPy starts a thread for each core.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    """Run `crossproof ARGV`, and return its exit status."""
    try:
        arguments = parse_arguments(list(sys.argv[1:] if argv is None else argv))
    except SystemExit as stop:  # After --help, or a bad flag.
        return int(stop.code or 0)
    if arguments.version:
        from importlib.metadata import version

        print(f"crossproof {version('crossproof')}")
        return 0
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with signals_as_interrupts(), _offline(arguments.offline), _verbose(arguments.verbose):
            return _dispatch(arguments)
    except CrossproofError as error:
        if arguments.debug:
            raise
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt as interrupt:
        print("Interrupted.", file=sys.stderr)
        return 128 + getattr(interrupt, "number", signal.SIGINT)


def _dispatch(arguments: Namespace) -> int:
    """Each command is the `run` function of its own module in `cli/commands`."""
    module = importlib.import_module(f"crossproof.cli.commands.{arguments.command}")
    try:
        return int(module.run(arguments))
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        raise EnvironmentFailure(
            f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.",
            "Free some space, or move --out or CROSSPROOF_HOME to another disk."
            if full
            else "Put that right and run again. --debug shows where it happened.",
        ) from error


@contextmanager
def _verbose(asked: bool) -> Iterator[None]:
    """Shows our own loggers alone: those of other libraries would show credentials.

    A caller's handlers hide no secret either, and nox has the root logger print everything.
    """
    root, logger, handler = logging.getLogger(), logging.getLogger("crossproof"), _StandardError()
    root_level, level, propagates = root.level, logger.level, logger.propagate
    root.setLevel(max(root_level, logging.WARNING))
    if asked:
        logger.addHandler(handler)
        logger.setLevel(logging.DEBUG)
        logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagates
        root.setLevel(root_level)


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since progress bars put their own stream in its place.
        sys.stderr.write(f"{one_line(record.getMessage())}\n")


@contextmanager
def _offline(asked: bool) -> Iterator[None]:
    """The flag sets the variable, so that whatever would use the network has one thing to ask."""
    from crossproof.store.access import OFFLINE

    before = os.environ.get(OFFLINE)
    if asked:
        os.environ[OFFLINE] = "1"
    try:
        yield
    finally:
        os.environ.pop(OFFLINE, None)
        os.environ.update({} if before is None else {OFFLINE: before})
