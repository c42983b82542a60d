"""Compares each call of a run with the reference's: its outputs, and its layers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossproof.base.wording import at_most, counted, indented
from crossproof.config.project import Tolerance
from crossproof.formats.bundle.manifest import Runnable
from crossproof.formats.results import Details
from crossproof.formats.traces import Trace
from crossproof.judge.compare import Comparison, compare, output_label, wrong_positions
from crossproof.judge.diagnose import divergence
from crossproof.judge.diagnose.layer_errors import TensorError, measure
from crossproof.judge.diagnose.mismatches import patterns, samples
from crossproof.judge.tolerance import with_atols
from crossproof.records import Call, Stream
from crossproof.tensors.layers import Network
from crossproof.tensors.spec import Array, is_float

_OUTPUTS_SHOWN = 8


@dataclass(frozen=True)
class Answers:
    """What the reference gave, call by call."""

    outputs: Sequence[Call]
    layers: Sequence[Stream] = ()
    """For some or all of the calls."""
    network: Network = Network()  # noqa: RUF009 - immutable


@dataclass(frozen=True)
class CallVerdict:
    status: str = "pass"
    message: str = ""
    max_abs_error: float | None = None
    warnings: tuple[str, ...] = ()
    details: Details | None = None
    has_layers: bool = False
    """Whether any were compared."""
    tie: str = ""
    """For a mismatch that begins at a rounding tie, the layer."""
    tips: bool = False
    """Whether that tie is in a choice, such as an argmax, rather than in a quantiser."""


def judge_call(
    work: Runnable,
    answers: Answers,
    index: int,
    actual: Call,
    trace: Trace | None,
    traced_in: Mapping[int, int],
) -> CallVerdict:
    """`trace` is None if the call was not traced. `traced_in` is as in a Stream."""
    verdict = CallVerdict()
    if "outputs" in work.checks:
        verdict = _judge_outputs(work, index, actual, answers.outputs[index])
    errors: list[TensorError] = []
    if trace is not None and index < len(answers.layers):
        has_floats = any(is_float(spec.dtype) for spec in work.signature.inputs)
        reference, network = answers.layers[index], answers.network
        measured = measure(trace, reference, network, work.tolerance, has_floats=has_floats)
        errors = [replace(each, traced_in=traced_in.get(each.number)) for each in measured]
    is_checked = bool(errors) and "layers" in work.checks
    verdict = replace(verdict, has_layers=is_checked)
    source = work.trace.note if work.trace else ""
    if verdict.status == "mismatch" and errors:
        finding = divergence.find_divergence(errors, answers.network, source)
        if tie := is_checked and divergence.tie_behind(errors):
            verdict = replace(verdict, tie=tie.title, tips=tie.decides)
        return _with_layers(verdict, finding)
    if verdict.status == "mismatch":
        return _with_layers(verdict, _why_no_layer(work, answers, index, trace))
    if is_checked and (masked := divergence.find_masked_fault(errors, source)):
        return _with_layers(replace(verdict, status="mismatch", message=""), masked)
    return verdict


def _judge_outputs(work: Runnable, index: int, actual: Call, expected: Call) -> CallVerdict:
    specs = work.signature.outputs
    atols = work.atols[index] if index < len(work.atols) else ()
    tolerances = with_atols(work.tolerance, atols, len(specs))
    comparison = compare(actual, expected, specs, tolerances)
    all_nan = [position for position, tensor in enumerate(expected) if _is_all_nan(tensor)]
    warnings = tuple(
        f"The reference's output {output_label(position, spec)} is all NaN, so it checks little."
        for position, spec in enumerate(specs)
        if position in all_nan
    )
    if comparison.differences:
        message = _differences(comparison, work, tolerances, actual, expected)
        details = Details(outputs=samples(actual, expected, specs, comparison.wrong_outputs))
        return CallVerdict("mismatch", message, comparison.max_abs_error, warnings, details)
    if all_nan and len(all_nan) == sum(tensor.size > 0 for tensor in expected):
        message = (
            "The reference is all NaN, so agreeing with it proves nothing.\n"
            "Give the model inputs that it is defined on, with `ranges` or an input file."
        )
        return CallVerdict("error", message, comparison.max_abs_error)
    return CallVerdict("pass", "", comparison.max_abs_error, warnings)


def _differences(
    comparison: Comparison,
    work: Runnable,
    tolerances: Sequence[Tolerance],
    actual: Call,
    expected: Call,
) -> str:
    paragraphs = list(comparison.differences)
    for position, index in enumerate(comparison.wrong_outputs[:_OUTPUTS_SHOWN]):
        got, wanted = actual[index], expected[index]
        if (got.dtype, got.shape) == (wanted.dtype, wanted.shape):
            step = work.signature.outputs[index].step
            hints = patterns(got, wanted, wrong_positions(got, wanted, tolerances[index], step))
            paragraphs[position] = "\n".join([paragraphs[position], *indented(hints)])
    return "\n".join(at_most(_OUTPUTS_SHOWN, paragraphs))


def _is_all_nan(tensor: Array) -> bool:
    return is_float(tensor.dtype.name) and tensor.size > 0 and bool(np.isnan(tensor).all())


def _why_no_layer(
    work: Runnable, answers: Answers, index: int, trace: Trace | None
) -> divergence.Divergence:
    line = ""
    if len(answers.network.layers) == 1:
        line = f"The model has one layer: {answers.network.layers[0]}."
    elif work.trace and work.trace.file is None:
        line = f"No intermediate tensors were compared: {work.trace.note}"
    elif work.trace and index >= len(work.trace.calls):
        line = f"The bundle has room for the layers of {counted(len(work.trace.calls), 'call')}."
    elif work.trace and trace is not None:
        line = f"It traced no tensor that {work.trace.note} traced too."
    return divergence.Divergence((line,) if line else ())


def _with_layers(verdict: CallVerdict, finding: divergence.Divergence) -> CallVerdict:
    """The layer comes first, since a report may show only a message's first line."""
    parts = [*finding.lines, verdict.message]
    if not finding.blames_a_layer:
        parts = [verdict.message, *finding.lines]
    details = (verdict.details or Details()).model_copy(update={"layers": finding.layers})
    return replace(verdict, message="\n".join(filter(None, parts)), details=details)
