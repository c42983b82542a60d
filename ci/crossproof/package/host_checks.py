"""The checks of memory and undefined behaviour, on the host's builds of a project's own code.

Their findings go into every target's bundle.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from crossproof import records
from crossproof.config.checks import Check
from crossproof.config.target import VariantName
from crossproof.formats.bundle.manifest import Finding
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.declarations import changed_const_input, const_input_finding
from crossproof.judge.diagnose.faults import crash_site
from crossproof.judge.diagnose.memcheck_reports import needs_origins, unset_memory
from crossproof.judge.diagnose.sanitizer_reports import first_finding, sanitizer_reports
from crossproof.package.expected import Expected, Question
from crossproof.package.host_runs import HostRuns, Ready
from crossproof.package.inputs import Stimulus
from crossproof.plan.flags import fast_math
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.ending import Completed, read_ending, run_image
from crossproof.run.invocation import Invocation
from crossproof.run.leaks import find_leak

_SECONDS_AFTER_A_FAILURE = 10
_SLOWDOWN_WHEN_WATCHED = 2


@dataclass
class HostVerdict:
    """What the checks made of one stimulus."""

    checked: list[Check] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    """For if a target then mismatches."""
    differs: bool = False
    """Whether even the strict build's outputs are wrong."""
    notes: list[str] = field(default_factory=list)
    trouble: Failure | None = None
    """The machine's. A check that it prevents must not be taken for one that found nothing."""


class Watched(NamedTuple):
    """How a run under a checker ended, and all that the checker printed."""

    end: Completed | Failure
    console: str


def run_watched(device: DeviceUnderTest, invocation: Invocation) -> Watched:
    read = partial(_watched, device, invocation)
    return device.launch(invocation, read, lambda each: isinstance(each.end, Completed))[0]


def _run_in_valgrind(device: DeviceUnderTest, invocation: Invocation) -> Watched:
    """Tracking where values come from is slow, so that waits until one was unset."""
    first = run_watched(device, invocation)
    if not needs_origins(first.console):
        return first
    return _watched(device, invocation, device.run_with(invocation, ["--track-origins=yes"]))


def _watched(device: DeviceUnderTest, invocation: Invocation, ran: Ran | Failure) -> Watched:
    console = "" if isinstance(ran, Failure) else ran.outcome.output
    return Watched(read_ending(device.emulator, invocation, ran), console)


def check_on_host(
    host: HostRuns, stimulus: Stimulus, question: Question, expected: Expected | Failure
) -> HostVerdict:
    if isinstance(expected, Failure):  # It may hang, and any cause of that shows early.
        question = replace(question, timeout=min(question.timeout, _SECONDS_AFTER_A_FAILURE))
    checker = _Checker(host, stimulus, question)
    checker.sanitize()
    if "memory" in checker.verdict.checked and not checker.has_found("memory"):
        checker.look_for_unset_memory()
    if isinstance(expected, Expected) and not checker.verdict.findings:
        checker.verdict.differs = checker.strict_build_differs(expected)
        if not checker.verdict.differs:
            checker.try_assumptions(expected)
    return checker.verdict


class _Checker:
    def __init__(self, host: HostRuns, stimulus: Stimulus, question: Question) -> None:
        self._host = host
        self._stimulus = stimulus
        self._question = question
        self._builds = host.plan.checked_builds(stimulus.program)
        self._checks = stimulus.program.checks
        self._sanitized: records.Stream | None = None
        self.verdict = HostVerdict()

    def has_found(self, check: Check) -> bool:
        return any(each.check == check for each in self.verdict.findings)

    def _ready(self, variant: VariantName, *, watched: bool = False) -> Ready | Failure:
        ready = self._host.ready(
            self._builds[variant], self._stimulus, self._question, watched=watched
        )
        if isinstance(ready, Failure):
            return ready
        device, invocation = ready
        timeout = invocation.timeout * (_SLOWDOWN_WHEN_WATCHED if watched else 1)
        return device, replace(invocation, timeout=timeout).with_options(inspect=True)

    def _could_not(self, what: str, failure: Failure) -> None:
        if failure.cause == "environment":
            self.verdict.trouble = failure
        did = "build" if failure.status == "build-error" else "run"
        reason = failure.message.partition("\n")[0]
        self.verdict.notes.append(f"{what}, because its code does not {did} on the host: {reason}")

    def sanitize(self) -> None:
        if "sanitized" not in self._builds:
            return
        wanted: list[Check] = [each for each in ("memory", "undefined") if each in self._checks]
        if isinstance(ready := self._ready("sanitized"), Failure):
            self._could_not("The sanitizers did not run", ready)
            return
        device, invocation = ready
        end, console = run_watched(device, invocation)
        reports = list(sanitizer_reports(console, invocation.image))
        self.verdict.findings += filter(None, (first_finding(reports, check) for check in wanted))
        if isinstance(end, Failure) and not self.verdict.findings:
            self._could_not("The sanitizers did not finish", end)
            return
        self.verdict.checked += (
            c for c in wanted if isinstance(end, Completed) or self.has_found(c)
        )
        if isinstance(end, Failure):
            return
        self._sanitized = end.stream
        if "memory" in wanted and not self.has_found("memory"):
            self._check_const_inputs(device, invocation, end.stream)
        if "calls" in self._checks and (leak := find_leak(device, invocation, end.stream)):
            self.verdict.findings.append(leak)

    def _check_const_inputs(
        self, device: DeviceUnderTest, invocation: Invocation, stream: records.Stream
    ) -> None:
        answer = self._question.prepared
        if (index := changed_const_input(invocation.image, stream, answer.parameters)) is None:
            return
        protected = run_watched(device, invocation.with_options(read_only=index))
        site = crash_site(protected.console, invocation.image)
        finding = const_input_finding(index, answer.signature.inputs[index], site.where)
        message = "\n".join([finding.message, *site.lines])
        self.verdict.findings.append(Finding(check="memory", message=message, source=site.source))

    def look_for_unset_memory(self) -> None:
        if "strict" not in self._builds:
            return
        ready = self._ready("strict", watched=True)
        end, console = (ready, "") if isinstance(ready, Failure) else _run_in_valgrind(*ready)
        if not isinstance(ready, Failure) and (finding := unset_memory(console, ready[1].image)):
            self.verdict.findings.insert(0, finding)  # An unset value may be what overflowed.
        elif isinstance(end, Failure):
            self._could_not("Valgrind did not look for reads of unset memory", end)

    def strict_build_differs(self, expected: Expected) -> bool:
        program = self._stimulus.program
        if "strict" not in self._builds or program.host_reference is program:
            return False  # There is none, or it is the reference.
        # The sanitized run is already made, and spares right code another.
        if self._sanitized is not None and self._agrees(self._sanitized, expected):
            return False
        return self._is_right("strict", expected) is False

    def try_assumptions(self, expected: Expected) -> None:
        """Finds the optimiser's assumption that makes a difference on the host, if one does."""
        program = self._stimulus.program
        if "aliasing" in self._builds and self._is_at_fault("aliasing", expected):
            self.verdict.hints.append(
                "The likely cause is strict aliasing: on the host, the optimised build gives other "
                "numbers than one with -O0 -fno-strict-aliasing. Look for memory that is read "
                "through a pointer of another type, and use memcpy or a union."
            )
        if "fast-math" in self._builds and self._is_at_fault("fast-math", expected):
            runner = program.runner_on(self._builds["fast-math"][0])
            flags = " ".join(fast_math(*runner.flags, *program.model.settings.flags))
            self.verdict.hints.append(
                f"The likely cause is {flags}: on the host, the code gives other numbers with it "
                "than without. It lets the compiler reorder sums, and drop any test for NaN or "
                "infinity."
            )

    def _is_at_fault(self, variant: VariantName, expected: Expected) -> bool:
        """Whether that build is wrong, and the strict one right."""
        if self._is_right(variant, expected) is not False:
            return False
        return "strict" in self._builds and self._is_right("strict", expected) is True

    def _is_right(self, variant: VariantName, expected: Expected) -> bool | None:
        ready = self._ready(variant)
        if isinstance(ready, Failure) or isinstance(end := run_image(*ready), Failure):
            return None
        return self._agrees(end.stream, expected)

    def _agrees(self, stream: records.Stream, expected: Expected) -> bool:
        specs = self._question.prepared.signature.outputs
        written = self._stimulus.program.model.settings.tolerance
        return expected.agrees_with(stream.calls, specs, written)
