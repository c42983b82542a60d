"""What the doctor has to say."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from crossproof.base.errors import CrossproofError


class State(Enum):
    OK = "ok"
    NOTE = "note"
    TO_FETCH = "to fetch"
    LACKING = "lacking"
    """The only one that stops a test."""


@dataclass(frozen=True)
class Finding:
    state: State
    subject: str
    fact: str
    remedy: str = ""

    @classmethod
    def from_error(cls, subject: str, error: CrossproofError) -> "Finding":
        return cls(State.LACKING, subject, error.problem, error.remedy)


@dataclass(frozen=True)
class Section:
    title: str
    findings: Sequence[Finding]

    def has(self, state: State) -> bool:
        return any(finding.state is state for finding in self.findings)
