"""From what a runner gave back to a case's result: the diff, then the budget, then the xfail."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from crossproof.base.wording import at_most, counted
from crossproof.config.checks import in_order
from crossproof.formats.bundle.manifest import BundledCase, Finding, Runnable
from crossproof.formats.results import Details, Failure, Result, Waived
from crossproof.judge.calls import Answers, CallVerdict, judge_call
from crossproof.judge.costs.budgets import check_budget
from crossproof.judge.costs.measuring import measure
from crossproof.judge.sequences import call_errors
from crossproof.records import Stream

ALL_WAIVED = "Every check that could have run is waived."
_TIES_NAMED = 4
_ONES_TIE = (
    "All ones leaves {layer} a choice between values that only rounding tells apart, so this "
    "input set decides nothing."
)


def result_for(case: BundledCase, status: str, message: str = "", **fields: Any) -> Result:
    waived = tuple(Waived(check=each.check, reason=each.reason) for each in case.waivers)
    return Result(**dict(case.label), status=status, message=message, waived=waived, **fields)


def failed_result(case: BundledCase, failure: Failure) -> Result:
    """Before any xfail."""
    details = Details(source=failure.source) if failure.source else None
    return result_for(
        case,
        failure.status,
        failure.message,
        cause=failure.cause,
        details=details,
        checks=failure.checks,
    )


def judge_failure(case: BundledCase, failure: Failure) -> Result:
    return apply_xfail(case, failed_result(case, failure))


def judge_unchecked(case: BundledCase, why: Failure) -> Result:
    """For a clean run with nothing to compare it with. That is enough to disprove some xfails."""
    xfail = case.xfail
    if why.status == "skip" and xfail and xfail.status in ("build-error", "fault", "timeout"):
        return apply_xfail(case, result_for(case, "pass"))
    return judge_failure(case, why)


@dataclass(frozen=True)
class Judged:
    """A run's result before any xfail, and the call that decided it."""

    result: Result
    wrong_call: int | None = None


def judge_run(
    case: BundledCase,
    work: Runnable,
    answers: Answers,
    stream: Stream,
    traced: Stream | None,
    model_size: int,
) -> Judged:
    """`traced` has the layers, and may be `stream` itself."""
    calls, planned = stream.calls, len(answers.outputs)
    if len(calls) > planned or (len(calls) < planned and not work.max_instructions):
        message = f"The runner made {counted(len(calls), 'call')}, and not {planned:,}."
        return Judged(result_for(case, "error", message))
    traces, traced_in = (traced.traces, traced.traced_in) if traced else ([], {})
    verdicts = [
        judge_call(
            work, answers, index, call, traces[index] if index < len(traces) else None, traced_in
        )
        for index, call in enumerate(calls)
    ]
    errors = [each.max_abs_error for each in verdicts]
    notes = [*work.notes, *_fewer_calls(work, len(calls), planned)]
    # A call that passes shows the layers after the tie to be sound.
    if any(each.status == "pass" and each.has_layers for each in verdicts):
        tied = [index for index, each in enumerate(verdicts) if each.tie]
        notes += at_most(_TIES_NAMED, [_left_out_for_a_tie(i, verdicts[i].tie) for i in tied])
        verdicts = [CallVerdict() if each.tie else each for each in verdicts]
    worst = min(verdicts, key=lambda each: (each.status != "mismatch", each.status == "pass"))
    tensors = sum(spec.size for spec in (*work.signature.inputs, *work.signature.outputs))
    measured = measure(work.image.footprint, stream, model_size, tensors, answers.network)
    ran = {"outputs": True, "layers": any(v.has_layers for v in verdicts), "calls": len(calls) > 1}
    checks = in_order([*(each for each in work.checks if ran.get(each)), *work.checked])
    status, message, error = worst.status, worst.message, worst.max_abs_error
    if (
        worst.tips
        and case.label.inputs == "ones"
        and all(v.tips or not v.has_layers for v in verdicts)
    ):
        status, message = "skip", _ONES_TIE.format(layer=worst.tie)
    elif status == "pass" and work.proves_nothing and "outputs" in checks:
        status, message = "error", work.proves_nothing
    elif status == "pass":
        status, message = check_budget(case.budget, measured)
        error = max(
            (v.max_abs_error for v in verdicts if v.max_abs_error is not None), default=None
        )
    if status == "pass" and not checks:
        status, message = "skip", ALL_WAIVED
    warnings = dict.fromkeys([*work.warnings, *(text for v in verdicts for text in v.warnings)])
    wrong_call = None if worst.status == "pass" else verdicts.index(worst)
    is_stream = work.is_sequence and len(calls) > 1 and "outputs" in checks
    result = result_for(
        case,
        status,
        message,
        max_abs_error=error,
        metrics=measured.metrics,
        profile=measured.profile,
        checks=checks,
        calls=len(calls),
        warnings=tuple(warnings),
        notes=(*notes, *measured.notes),
        reference=work.reference,
        details=worst.details,
        error_by_call=call_errors(errors, wrong_call) if is_stream else None,
    )
    return Judged(result, wrong_call)


def _fewer_calls(work: Runnable, made: int, planned: int) -> list[str]:
    if made == planned:
        return []
    return [
        f"{made} of {counted(planned, 'call')} ran: no further call starts after "
        f"{work.max_instructions:,} instructions."
    ]


def _left_out_for_a_tie(index: int, layer: str) -> str:
    return f"Call {index + 1} was left out, because a rounding tie at {layer} changes its outputs."


def status_of(findings: Sequence[Finding]) -> Literal["mismatch", "fault"]:
    """Undefined behaviour is a mismatch, even on a target that happens to agree with the host."""
    return "mismatch" if all(each.check == "undefined" for each in findings) else "fault"


def with_findings(result: Result, findings: Sequence[Finding]) -> Result:
    """Findings come first, since they have the line, and what the target did follows from them."""
    if not findings or result.cause:
        return result
    consequence = f"On the target: {result.message}" if result.failed else ""
    source = next((each.source for each in findings if each.source), None)
    details = result.details or Details()
    update = {
        "status": "fault" if result.status == "fault" else status_of(findings),
        "message": "\n".join(filter(None, [*(each.message for each in findings), consequence])),
        "details": details.model_copy(update={"source": source or details.source}),
    }
    return result.model_copy(update=update)


def with_lines(result: Result, lines: Iterable[str]) -> Result:
    return result.model_copy(update={"message": "\n".join(filter(None, [result.message, *lines]))})


def apply_xfail(case: BundledCase, result: Result) -> Result:
    xfail = case.xfail
    if xfail is None or result.cause or result.status == "skip":
        return result
    if result.status == xfail.status:
        status, message = "xfail", f"Known to fail: {xfail.reason}\n{result.message}"
    elif result.status == "pass":
        status = "xpass"
        message = f"It passed, but is marked as a known {xfail.status}: {xfail.reason}\n"
        message += "Remove the xfail."
    else:
        status = result.status
        message = f"{result.message}\nIts xfail is for a {xfail.status}, so does not cover this."
    return result.model_copy(update={"status": status, "message": message})
