"""From what a runner gave back to a case's result: the diff, then the budget, then the xfail."""

from collections.abc import Sequence

import numpy as np

from crossproof.base.wording import at_most, counted, indented
from crossproof.formats.bundle.manifest import BundledCase, Runnable
from crossproof.formats.results import Details, Failure, Result
from crossproof.judge.budgets import check_budget, measure
from crossproof.judge.compare import Comparison, compare, output_label, wrong_positions
from crossproof.judge.diagnose.mismatches import patterns, samples
from crossproof.records import Call, Stream
from crossproof.tensors.spec import Array, is_float

_OUTPUTS_SHOWN = 8


def judge_failure(case: BundledCase, failure: Failure) -> Result:
    result = Result(
        **dict(case.label),
        status=failure.status,
        message=failure.message,
        cause=failure.cause,
        details=Details(source=failure.source) if failure.source else None,
    )
    return apply_xfail(case, result)


def judge_unchecked(case: BundledCase, why: Failure) -> Result:
    """For a clean run with nothing to compare it with. That is enough to disprove some xfails."""
    xfail = case.xfail
    if why.status == "skip" and xfail and xfail.status in ("build-error", "fault", "timeout"):
        return apply_xfail(case, Result(**dict(case.label), status="pass"))
    return judge_failure(case, why)


def judge_run(
    case: BundledCase, work: Runnable, stream: Stream, expected: Sequence[Call], model_size: int
) -> Result:
    """The result before any xfail: that of the first call to mismatch, or else to fail."""
    calls = stream.calls
    if len(calls) != len(expected):
        message = f"The runner made {counted(len(calls), 'call')}, and not {len(expected):,}."
        return Result(**dict(case.label), status="error", message=message)
    tensors = sum(spec.size for spec in (*work.signature.inputs, *work.signature.outputs))
    measured = measure(work.image.footprint, stream, model_size, tensors)
    results = [_judge_call(case, work, *pair) for pair in zip(calls, expected, strict=True)]
    result = min(results, key=lambda each: (each.status != "mismatch", each.status == "pass"))
    warnings = dict.fromkeys(warning for each in results for warning in each.warnings)
    update: dict[str, object] = {"metrics": measured.metrics, "warnings": tuple(warnings)}
    if result.status == "pass":
        update["status"], update["message"] = check_budget(case.budget, measured)
        errors = (each.max_abs_error for each in results if each.max_abs_error is not None)
        update["max_abs_error"] = max(errors, default=None)
    elif len(calls) > 1:
        update["message"] = f"Call {results.index(result) + 1} of {len(calls)}: {result.message}"
    return result.model_copy(update=update)


def _judge_call(case: BundledCase, work: Runnable, actual: Call, expected: Call) -> Result:
    comparison = compare(actual, expected, work.signature.outputs, work.tolerance)
    all_nan = [index for index, tensor in enumerate(expected) if _is_all_nan(tensor)]
    warnings = [
        f"The reference's output {output_label(index, spec)} is all NaN, so it checks little."
        for index, spec in enumerate(work.signature.outputs)
        if index in all_nan
    ]
    details = None
    if comparison.differences:
        status, message = "mismatch", _differences(comparison, work, actual, expected)
        wrong = comparison.wrong_outputs
        details = Details(outputs=samples(actual, expected, work.signature.outputs, wrong))
    elif all_nan and len(all_nan) == sum(tensor.size > 0 for tensor in expected):
        status, warnings = "error", []
        message = (
            "The reference is all NaN, so agreeing with it proves nothing.\n"
            "Give the model inputs that it is defined on, with `ranges` or an input file."
        )
    else:
        status, message = "pass", ""
    return Result(
        **dict(case.label),
        status=status,
        message=message,
        max_abs_error=comparison.max_abs_error,
        warnings=(*work.warnings, *warnings),
        reference=work.reference,
        details=details,
    )


def _differences(
    comparison: Comparison, work: Runnable, actual: Sequence[Array], expected: Sequence[Array]
) -> str:
    paragraphs = list(comparison.differences)
    for position, index in enumerate(comparison.wrong_outputs[:_OUTPUTS_SHOWN]):
        got, wanted = actual[index], expected[index]
        if (got.dtype, got.shape) == (wanted.dtype, wanted.shape):
            wrong = wrong_positions(got, wanted, work.tolerance, work.signature.outputs[index].step)
            hints = indented(patterns(got, wanted, wrong))
            paragraphs[position] = "\n".join([paragraphs[position], *hints])
    return "\n".join(at_most(_OUTPUTS_SHOWN, paragraphs))


def _is_all_nan(tensor: Array) -> bool:
    return is_float(tensor.dtype.name) and tensor.size > 0 and bool(np.isnan(tensor).all())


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


def is_pass(judged: tuple[Result, object]) -> bool:
    return judged[0].status == "pass"
