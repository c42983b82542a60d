"""Runs and judges a bundle's standalone cases."""

from crossproof import records
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, Expectation, StandaloneRun
from crossproof.formats.results import Details, Failure, ReportedTest, Result
from crossproof.judge.costs.budgets import check_budget
from crossproof.judge.costs.measuring import Measured, measure
from crossproof.judge.tolerance import with_atols
from crossproof.judge.verdict import (
    ALL_WAIVED,
    apply_xfail,
    failed_result,
    judge_failure,
    result_for,
)
from crossproof.run.case import invocation_of
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.own_traps import launch_sparing_own_traps
from crossproof.run.standalone import printout
from crossproof.run.standalone.comparison import Verdict, compare_printed, whole_or_error
from crossproof.run.standalone.ending import Finished, plain_text, read_standalone_ending
from crossproof.run.standalone.frameworks import Suite, read_suite
from crossproof.run.standalone.printout import Printed
from crossproof.tensors.spec import describe


def run_standalone_case(
    device: DeviceUnderTest, bundle: Bundle, case: BundledCase, timeout: float | None
) -> tuple[Result, str]:
    """The result and its log."""
    work = case.work
    assert isinstance(work, StandaloneRun)
    expected = _expected(bundle, work.expectation) if work.expectation else []
    if isinstance(expected, Failure):
        return judge_failure(case, expected), ""
    specs = work.expectation.outputs if work.expectation else ()

    invocation = invocation_of(bundle, case, timeout)

    def judge(ran: Ran | Failure) -> tuple[Result, Finished | Failure]:
        suite = None
        if work.rules.is_test_executable and not isinstance(ran, Failure):
            suite = read_suite(plain_text(ran.outcome.output))
        end = read_standalone_ending(device.emulator, invocation, work.rules, specs, ran, suite)
        if isinstance(end, Failure):
            result = failed_result(case, end)
        else:
            size = _model_size(bundle, work)
            measured = measure(work.image.footprint, end.stream, size, tensors=0)
            result = _judge(case, work.expectation, end, expected, measured)
        return _with_each_test(result, suite) if suite else result, end

    (result, end), access = launch_sparing_own_traps(device.with_last_driver(), invocation, judge)
    return apply_xfail(case, access.noted_in(result)), work.image.log + end.log


def _with_each_test(result: Result, suite: Suite) -> Result:
    tests, message, details = suite.tests, result.message, result.details
    if result.failed and suite.running:
        source = details and details.source
        unended = ReportedTest(name=suite.running, status="fail", message=message, source=source)
        headline, *rest = message.split("\n")
        message = "\n".join([headline, f"It was running the test {suite.running}.", *rest])
        tests = [*tests, unended]
    elif result.status == "mismatch" and suite.failures:
        details = Details(source=suite.failures[0].source)
    changes = {"test_results": tuple(tests), "message": message, "details": details}
    return result.model_copy(update=changes)


def _model_size(bundle: Bundle, work: StandaloneRun) -> int:
    """A model that the program reads from a file would be in flash on the chip."""
    return sum(
        bundle.file(file).stat().st_size
        for name, file in work.guest_files.items()
        if name.partition(".")[0] == "model" and any(name in each for each in work.arguments)
    )


def _expected(bundle: Bundle, expectation: Expectation) -> list[Printed] | Failure:
    data = bundle.file(expectation.file).read_bytes()
    try:
        if expectation.printed:
            outputs = printout.decode(data)
        else:
            outputs = list(map(Printed.exactly, records.decode_tensors(data)))
    except records.MalformedStream as error:
        message = f"The bundle's expected outputs are unreadable: {error}."
        return Failure(status="error", message=message, cause="input")
    given = ", ".join(describe(each.values.dtype.name, each.values.shape) for each in outputs)
    declared = ", ".join(describe(each.dtype, each.shape) for each in expectation.outputs)
    if given != declared:
        message = f"The reference's outputs are {given}, and the signature's are {declared}."
        return Failure(status="error", message=message, cause="input")
    return outputs


def _judge(
    case: BundledCase,
    expectation: Expectation | None,
    ran: Finished,
    expected: list[Printed],
    measured: Measured,
) -> Result:
    """The result before any xfail."""
    verdict, is_compared = Verdict("pass"), False
    if ran.problem:
        verdict = Verdict("mismatch" if ran.tests_failed else "error", ran.problem)
    elif expectation and case.waives("outputs"):
        verdict = Verdict("skip", ALL_WAIVED)
    elif expectation:
        is_compared = True
        specs = expectation.outputs
        tolerances = with_atols(expectation.tolerance, expectation.atols, len(specs))
        verdict = compare_printed(ran.outputs, expected, specs, tolerances)
        if expectation.must_be_whole:
            verdict = whole_or_error(verdict)
    status, message = verdict.status, verdict.message
    if status == "pass" and expectation and expectation.proves_nothing:
        status, message = "error", expectation.proves_nothing
    elif status == "pass":
        status, message = check_budget(case.budget, measured)
    return result_for(
        case,
        status,
        message,
        checks=("outputs",) if is_compared else (),
        max_abs_error=verdict.max_abs_error,
        cached=ran.cached,
        metrics=measured.metrics,
        profile=measured.profile,
        notes=measured.notes,
        warnings=(*verdict.warnings, *(expectation.warnings if expectation else ())),
        details=verdict.details,
        reference=expectation.reference if expectation else "",
        partial=verdict.partial,
        tests=ran.tests,
    )
