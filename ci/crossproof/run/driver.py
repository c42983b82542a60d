"""How an image is run. `device.py` chooses the drivers, and nothing else tells them apart."""

from dataclasses import dataclass, field
from typing import Protocol

from crossproof.execute.step import Outcome, Step
from crossproof.formats.results import Failure
from crossproof.run.guest_access import GuestAccess
from crossproof.run.invocation import CaseFolder


@dataclass(frozen=True)
class Ran:
    """What came of running an image."""

    outcome: Outcome
    written: bytes | None
    """The record stream, if it began one."""
    access: GuestAccess = field(default_factory=GuestAccess)


class Driver(Protocol):
    """One way to run images: a process for each, an emulator that they share, or a board."""

    max_parallel: int
    """How many images it can run at once."""
    cache_tag: str | None
    """What its results depend on beyond the step and the case. None if they must not be cached."""

    def run(self, step: Step, case: CaseFolder) -> Ran | Failure | None:
        """Run the launcher's command on the case's files. None leaves it to the next driver."""

    def close(self) -> None:
        """Release whatever it keeps from one image to the next."""
