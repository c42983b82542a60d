"""What the ending of a run means: a whole result, a fault, a hang or the machine's trouble."""

import signal
from dataclasses import dataclass
from functools import partial

from crossproof import records
from crossproof.base.wording import last_words
from crossproof.execute.step import Outcome
from crossproof.execute.supervisor import Ending
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.faults import explain_fault, find_fault
from crossproof.judge.diagnose.hangs import explain_hang
from crossproof.judge.diagnose.reported import reported_failure
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.emulator import Emulator
from crossproof.run.invocation import Invocation

_CANNOT_WRITE = "crossproof: cannot write"


@dataclass(frozen=True)
class Completed:
    """The runner exited cleanly, and wrote a whole result."""

    stream: records.Stream
    log: str
    cached: bool


def run_image(device: DeviceUnderTest, invocation: Invocation) -> Completed | Failure:
    judge = partial(read_ending, device.emulator, invocation)
    end, access = device.launch(invocation, judge, lambda end: isinstance(end, Completed))
    return access.noted_in(end) if isinstance(end, Failure) else end


def read_ending(
    emulator: Emulator, invocation: Invocation, ran: Ran | Failure
) -> Completed | Failure:
    if isinstance(ran, Failure):
        return ran
    return abnormal_end(ran, emulator, invocation) or _interpret(ran.outcome, ran.written)


def abnormal_end(ran: Ran, emulator: Emulator, invocation: Invocation) -> Failure | None:
    """A fault, a hang or the machine's own trouble. An exit status is left to the caller."""
    outcome, written = ran.outcome, ran.written
    log, said = outcome.transcript, last_words(outcome.output)
    if reported := reported_failure(outcome.output):
        return reported.model_copy(update={"log": log})
    if fault := find_fault(outcome.output):
        failure = explain_fault(fault, outcome.output, invocation.image, invocation.network())
        return failure.model_copy(update={"message": failure.message + said, "log": log})
    if outcome.ending is Ending.TIMED_OUT:
        positions = written_so_far(ran).positions
        failure = explain_hang(outcome.summary, positions, invocation.image, invocation.network())
        return failure.model_copy(update={"message": failure.message + said, "log": log})
    if _is_machine_trouble(outcome, started=written is not None, native=emulator.launcher.native):
        message = f"The emulator {outcome.summary}, through no fault of the model.{said}"
        if _CANNOT_WRITE in outcome.output:
            message += "\nCheck the free space on the disk that --out is on."
        else:
            message += emulator.confinement_hint
        return Failure(status="error", message=message, cause="environment", log=log)
    if outcome.ending is Ending.EXITED and outcome.status < 0:
        message = f"The runner {outcome.summary}."
        if outcome.status == -signal.SIGSYS and not emulator.launcher.native:
            message += " QEMU ends a guest that starts a process, as semihosting's SYS_SYSTEM does."
        return Failure(status="fault", message=message + said, log=log)
    return None


def _interpret(outcome: Outcome, written: bytes | None) -> Completed | Failure:
    log, said = outcome.transcript, last_words(outcome.output)
    if not outcome.ok:
        return Failure(status="error", message=f"The runner {outcome.summary}.{said}", log=log)
    try:
        stream = records.decode(written or b"")
    except records.MalformedStream as error:
        return Failure(status="error", message=f"The runner's result is garbled: {error}.", log=log)
    if not stream.complete:
        message = f"The runner left without its outputs, though it {outcome.summary}.{said}"
        return Failure(status="error", message=message, log=log)
    return Completed(stream, log, outcome.cached)


def written_so_far(ran: Ran | Failure) -> records.Stream:
    try:
        return records.decode((not isinstance(ran, Failure) and ran.written) or b"")
    except records.MalformedStream:
        return records.Stream()


def _is_machine_trouble(outcome: Outcome, *, started: bool, native: bool) -> bool:
    if outcome.ending is not Ending.EXITED:
        return False
    if outcome.status == -signal.SIGKILL or _CANNOT_WRITE in outcome.output:
        return True
    # The harness makes its result file before all else, and says so if it cannot.
    never_ran = not started and "crossproof: " not in outcome.output
    return never_ran and (not native or outcome.status in (126, 127))
