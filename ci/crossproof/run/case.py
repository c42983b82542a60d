"""Runs and judges one case that uses the harness."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pydantic import ValidationError

from crossproof import records
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, Runnable
from crossproof.formats.results import Failure, Result
from crossproof.judge.compare import wrong_values
from crossproof.judge.verdict import apply_xfail, judge_failure, judge_run, judge_unchecked
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.ending import Completed, read_ending, run_image
from crossproof.run.invocation import Invocation
from crossproof.run.own_traps import launch_sparing_own_traps
from crossproof.run.tracing import find_layer, with_finding
from crossproof.tensors.layers import Network

_TRACING_SLOWDOWN = 2


def invocation_of(
    bundle: Bundle, case_id: str, work: Runnable, timeout: float | None = None
) -> Invocation:
    return Invocation(
        label=case_id,
        image=bundle.file(work.image.file),
        entry=work.image.entry,
        inputs=bundle.file(work.inputs),
        model=bundle.file(work.model) if work.model else None,
        timeout=timeout or work.timeout,
        libraries={name: bundle.file(each) for name, each in work.image.libraries.items()},
        network=lambda: _network(bundle, work),
        files={name: bundle.file(each) for name, each in work.guest_files.items()},
    )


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
        result = with_finding(result, find_layer(bundle, work, traced.network(), end, again))
    result = apply_xfail(case, result)
    return result.model_copy(update={"cached": end.cached}), work.image.log + end.log


def _network(bundle: Bundle, work: Runnable) -> Network:
    if work.network is None:
        return Network()
    try:
        return Network.model_validate_json(bundle.file(work.network).read_bytes())
    except ValidationError:
        return Network()  # Layers then go by their numbers.
