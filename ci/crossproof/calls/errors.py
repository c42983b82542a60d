"""What a test sees when a build or a call goes wrong."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

Saver = Callable[[str | PathLike[str]], Path]


class BuildFailed(Exception):
    """The sources did not compile or link, or the target's tools could not be had."""

    __module__ = "crossproof.testing"

    def __init__(self, headline: str, diagnosis: str, log: str = "") -> None:
        super().__init__(f"{headline}\n{diagnosis}")
        self.headline = headline
        self.diagnosis = diagnosis
        self.log = log
        """The failed command, and all that it printed."""


class CallFailed(AssertionError):
    """A call faulted, ran out of time, or did what a check forbids. The library's state is gone."""

    __module__ = "crossproof.testing"

    def __init__(self, message: str, status: str, save: Saver) -> None:
        super().__init__(message)
        self.status = status
        """As in results.json: `fault`, `timeout`, `mismatch` or `error`."""
        self.save = save
        """Writes a bundle that `crossproof replay` runs."""


class Refusal(Exception):
    """Why an argument cannot be passed. The test gets it as `kind`, with the prototype."""

    def __init__(self, problem: str, kind: type[Exception] = TypeError) -> None:
        super().__init__(problem)
        self.kind = kind
