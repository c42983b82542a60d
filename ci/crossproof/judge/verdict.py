"""From what a runner gave back to a case's result: the diff, then the budget, then the xfail."""

from collections.abc import Sequence

import numpy as np

from crossproof.base.wording import at_most, indented
from crossproof.formats.bundle.manifest import BundledCase, Runnable
from crossproof.formats.results import Details, Failure, Result
from crossproof.judge.budgets import check_budget, measure
from crossproof.judge.compare import Comparison, compare, output_label, wrong_positions
from crossproof.judge.diagnose.mismatches import patterns, samples
from crossproof.records import Stream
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
    case: BundledCase, work: Runnable, stream: Stream, expected: Sequence[Array], model_size: int
) -> Result:
    """The result before any xfail."""
    comparison = compare(stream.tensors, expected, work.signature.outputs, work.tolerance)
    tensors = sum(spec.size for spec in (*work.signature.inputs, *work.signature.outputs))
    measured = measure(work.image.footprint, stream, model_size, tensors)
    all_nan = [index for index, tensor in enumerate(expected) if _is_all_nan(tensor)]
    warnings = [
        f"The reference's output {output_label(index, spec)} is all NaN, so it checks little."
        for index, spec in enumerate(work.signature.outputs)
        if index in all_nan
    ]
    details = None
    if comparison.differences:
        status, message = "mismatch", _differences(comparison, work, stream.tensors, expected)
        wrong = comparison.wrong_outputs
        details = Details(outputs=samples(stream.tensors, expected, work.signature.outputs, wrong))
    elif all_nan and len(all_nan) == sum(tensor.size > 0 for tensor in expected):
        status, warnings = "error", []
        message = (
            "The reference is all NaN, so agreeing with it proves nothing.\n"
            "Give the model inputs that it is defined on, with `ranges` or an input file."
        )
    else:
        status, message = check_budget(case.budget, measured)
    return Result(
        **dict(case.label),
        status=status,
        message=message,
        max_abs_error=comparison.max_abs_error,
        metrics=measured.metrics,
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
