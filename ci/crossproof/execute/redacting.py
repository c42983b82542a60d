"""An executor whose outcomes hold no value from `${env.NAME}`."""

from dataclasses import dataclass, replace

from crossproof.execute.step import Executor, Outcome, Step
from crossproof.execute.supervisor import Ending


class Filled(str):
    """An argument that holds such a value, and knows how it reads without."""

    shown: str

    @classmethod
    def of(cls, word: str, shown: str) -> "Filled":
        filled = cls(word)
        filled.shown = shown
        return filled


@dataclass(frozen=True)
class _Redacted(Outcome):
    verbatim: str = ""

    @property
    def transcript(self) -> str:
        # Before the arguments are quoted. The step keeps its own, by which a diagnosis finds files.
        roots = self.step.roots
        words = (each.shown if isinstance(each, Filled) else each for each in self.step.argv)
        step = replace(self.step, argv=[roots.redacted(each) for each in words])
        return Outcome(step, self.ending, self.status, self.output).transcript


class RedactingExecutor:
    """Acts at the source, before anything shortens or rewraps what a child printed.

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
