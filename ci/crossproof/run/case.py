"""Runs and judges one case that uses the harness."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from pydantic import ValidationError

from crossproof import records
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, Runnable, StandaloneRun
from crossproof.formats.results import Details, Failure, Result
from crossproof.judge.compare import wrong_values
from crossproof.judge.diagnose.divergence import Divergence, find_divergence
from crossproof.judge.diagnose.layer_errors import measure
from crossproof.judge.verdict import apply_xfail, judge_failure, judge_run, judge_unchecked
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.ending import Completed, read_ending, run_image
from crossproof.run.invocation import Invocation
from crossproof.run.own_traps import launch_sparing_own_traps
from crossproof.tensors.layers import Network

_TRACING_SLOWDOWN = 2


def invocation_of(
    bundle: Bundle, case_id: str, work: Runnable | StandaloneRun, timeout: float | None = None
) -> Invocation:
    common = Invocation(
        label=case_id,
        image=bundle.file(work.image.file),
        entry=work.image.entry,
        inputs=None,
        model=None,
        timeout=timeout or work.timeout,
        libraries={name: bundle.file(each) for name, each in work.image.libraries.items()},
        files={name: bundle.file(each) for name, each in work.guest_files.items()},
    )
    if isinstance(work, StandaloneRun):
        return replace(common, arguments=work.arguments)
    inputs, model = bundle.file(work.inputs), bundle.file(work.model) if work.model else None
    return replace(common, inputs=inputs, model=model, network=lambda: _network(bundle, work))


def prefill_for(expected: Sequence[records.Call]) -> list[records.Call]:
    """So that an element which the model does not write cannot be right by chance."""
    return [[wrong_values(tensor) for tensor in call] for call in expected]


def run_case(
    device: DeviceUnderTest, bundle: Bundle, case: BundledCase, timeout: float | None
) -> tuple[Result, str]:
    """The result and its log."""
    work = case.work
    assert isinstance(work, Runnable)
    try:
        expected = records.decode_calls(bundle.file(work.expected).read_bytes())
    except records.MalformedStream as error:
        message = f"The bundle's expected outputs are unreadable: {error}."
        return judge_failure(case, Failure(status="error", message=message, cause="input")), ""
    invocation = invocation_of(bundle, case.label.id, work, timeout)
    invocation = replace(invocation, prefill=prefill_for(expected))
    model_size = invocation.model.stat().st_size if invocation.model else 0

    def judge(ran: Ran | Failure) -> tuple[Result, Completed | Failure]:
        end = read_ending(device.emulator, invocation, ran)
        if isinstance(end, Failure):
            return judge_failure(case, end), end
        if work.unchecked:
            return judge_unchecked(case, work.unchecked), end
        return judge_run(case, work, end.stream, expected, model_size), end

    (result, end), access = launch_sparing_own_traps(device, invocation, judge)
    result = access.noted_in(result)
    if isinstance(end, Failure):
        return result, work.image.log + end.log
    if work.unchecked:
        return result, work.unchecked.log + end.log
    if result.status == "mismatch":
        traced = replace(invocation, trace=True, timeout=_TRACING_SLOWDOWN * invocation.timeout)
        again = partial(run_image, device.with_last_driver(), traced)
        result = _with_finding(result, _find_layer(bundle, work, traced.network(), end, again))
    result = apply_xfail(case, result)
    return result.model_copy(update={"cached": end.cached}), work.image.log + end.log


def _find_layer(
    bundle: Bundle,
    work: Runnable,
    network: Network,
    first: Completed,
    run_traced: Callable[[], Completed | Failure],
) -> Divergence:
    """After a mismatch, the same image runs again with `--trace`, to find the layer at fault."""
    if len(network.layers) == 1:
        return Divergence((f"The model has one layer: {network.layers[0]}.",))
    if work.trace is None:
        return Divergence(())
    if work.trace.file is None:
        return Divergence((f"No intermediate tensors were compared: {work.trace.note}",))
    try:
        reference = records.decode(bundle.file(work.trace.file).read_bytes())
    except records.MalformedStream as error:
        return Divergence((f"The reference's intermediate tensors are unreadable: {error}.",))
    traced = run_traced()
    if isinstance(traced, Failure):
        reason = traced.message.partition("\n")[0]
        return Divergence((f"A second run, to trace its layers, failed. {reason}",))
    errors = list(measure(traced.stream.trace, reference, network, work.tolerance))
    if not errors:
        return Divergence((f"It traced no tensor that {work.trace.note} traced too.",))
    finding = find_divergence(errors, network, work.trace.note)
    if records.encode(traced.stream.tensors) == records.encode(first.stream.tensors):
        return finding
    unsteady = (
        "A second run, with tracing on, gave other outputs. That points to uninitialised memory, "
        "or to an access out of bounds."
    )
    return Divergence((*finding.lines, unsteady), finding.blames_a_layer, finding.layers)


def _with_finding(result: Result, finding: Divergence) -> Result:
    """The layer comes first, since a report may show only a message's first line."""
    parts = [*finding.lines, result.message]
    if not finding.blames_a_layer:
        parts = [result.message, *finding.lines]
    details = (result.details or Details()).model_copy(update={"layers": finding.layers})
    return result.model_copy(update={"message": "\n".join(parts), "details": details})


def _network(bundle: Bundle, work: Runnable) -> Network:
    if work.network is None:
        return Network()
    try:
        return Network.model_validate_json(bundle.file(work.network).read_bytes())
    except ValidationError:
        return Network()  # Layers then go by their numbers.
