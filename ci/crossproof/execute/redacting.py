"""An executor whose outcomes hold no value from `${env.NAME}`."""

from dataclasses import dataclass, replace

from crossproof.execute.step import Executor, Outcome, Step
from crossproof.execute.supervisor import Ending


@dataclass(frozen=True)
class _Redacted(Outcome):
    verbatim: str = ""


class RedactingExecutor:
    """An executor that hides the values in what another's children print.

    It acts at the source, before anything shortens or rewraps the text.
    A step's `roots` bring the values. A guest's have none, so it is judged on what it did print.
    """

    def __init__(self, inner: Executor) -> None:
        self._inner = inner

    def cancel(self) -> None:
        self._inner.cancel()

    def run(self, step: Step) -> Outcome:
        outcome = self._inner.run(step)
        if not step.roots.secrets:
            return outcome
        output = step.roots.redacted(outcome.output, is_cut=outcome.ending is not Ending.EXITED)
        return replace(_Redacted(**vars(outcome), verbatim=outcome.output), output=output)


def verbatim(outcome: Outcome) -> str:
    """What the child printed, for reading as data. It must not be shown."""
    return outcome.verbatim if isinstance(outcome, _Redacted) else outcome.output
