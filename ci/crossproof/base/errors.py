"""Errors that are shown to the user as a message and a remedy, with no traceback."""

import difflib
from collections.abc import Iterable
from enum import IntEnum


class ExitStatus(IntEnum):
    PASSED = 0
    FAILED = 1
    USAGE = 2
    ENVIRONMENT = 3


class CrossproofError(Exception):
    """Base of every expected error. `remedy` says what to do about it."""

    exit_status = ExitStatus.FAILED

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem}\n{remedy}" if remedy else problem)
        self.problem = problem
        self.remedy = remedy


class UsageError(CrossproofError):
    """The command line, a config, a model or a bundle is wrong."""

    exit_status = ExitStatus.USAGE


class EnvironmentFailure(CrossproofError):
    """The machine let us down: network, credentials, disk or a missing tool."""

    exit_status = ExitStatus.ENVIRONMENT


def choices_remedy(given: str, known: Iterable[str]) -> str:
    """Suggest the nearest known name, and list them all."""
    names = sorted(known)
    if not names:
        return "There are none to choose from."
    nearest = difflib.get_close_matches(given.lower(), names, n=1)
    suggestion = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{suggestion}Choose from: {', '.join(names)}."
