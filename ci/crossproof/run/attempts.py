"""One judged run of a case that uses the harness. A case may take several."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from crossproof.formats.bundle.manifest import BundledCase, Runnable
from crossproof.formats.results import Failure, Result
from crossproof.judge.calls import Answers
from crossproof.judge.verdict import Judged, failed_result, judge_run
from crossproof.records import Stream
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.ending import Completed, read_ending, written_so_far
from crossproof.run.invocation import Invocation
from crossproof.run.own_traps import launch_sparing_own_traps


class Attempt(NamedTuple):
    result: Result
    end: Completed | Failure
    call: int | None = None
    """The one that went wrong."""
    has_drifted: bool = False
    """Whether that is only through what earlier calls left in its `state`."""

    def updated(self, **fields: object) -> "Attempt":
        return self._replace(result=self.result.model_copy(update=fields))


@dataclass(frozen=True)
class CaseOnDevice:
    """A case, with all that it takes to run it and judge it."""

    device: DeviceUnderTest
    case: BundledCase
    work: Runnable
    answers: Answers
    invocation: Invocation
    """That of its first run."""

    def judge(self, stream: Stream, traced: Stream | None) -> Judged:
        model = self.invocation.model
        model_size = model.stat().st_size if model else 0
        return judge_run(self.case, self.work, self.answers, stream, traced, model_size)

    def attempt(self, invocation: Invocation, judge: Callable[[Stream], Judged]) -> Attempt:
        def read(ran: Ran | Failure) -> Attempt:
            end = read_ending(self.device.emulator, invocation, ran)
            if isinstance(end, Completed):
                judged = judge(end.stream)
                return Attempt(judged.result, end, judged.wrong_call)
            calls = written_so_far(ran).calls
            return self.failed(end, None if calls[-1] else len(calls) - 1)

        attempt, access = launch_sparing_own_traps(self.device, invocation, read)
        return attempt._replace(result=access.noted_in(attempt.result))

    def failed(self, failure: Failure, call: int | None) -> Attempt:
        """`call` is None if it failed after the last."""
        attempt = Attempt(failed_result(self.case, failure), failure, call)
        return attempt.updated(checks=self.work.checked)
