"""Expected outputs from a build for the host."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crossproof import records
from crossproof.base.errors import UsageError
from crossproof.base.machine import cpu_name
from crossproof.formats.results import Failure
from crossproof.judge.compare import are_identical
from crossproof.judge.diagnose.unsteady import explain_unsteady
from crossproof.package.expected import (
    Computed,
    Expected,
    Question,
    Undefined,
    keep,
    shares_numbers,
)
from crossproof.package.host_runs import HostRuns, Ready, on_other_inputs
from crossproof.package.inputs import Stimulus
from crossproof.package.references.edge_screen import (
    RANGES_REMEDY,
    Screened,
    is_at_fault,
    screen_edges,
)
from crossproof.plan.cases import Program
from crossproof.run.case import prefill_for
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.ending import Completed, run_image
from crossproof.run.invocation import Invocation
from crossproof.run.standalone import printout
from crossproof.run.standalone.arguments import command_line_for
from crossproof.run.standalone.ending import read_standalone_ending
from crossproof.run.standalone.printout import Printed
from crossproof.tensors.spec import Signature


class HostReferences:
    def __init__(self, host: HostRuns) -> None:
        self._host = host
        self._work = host.workspace.work

    def compute(self, stimulus: Stimulus, question: Question) -> Expected | Undefined | Failure:
        plan = self._host.plan
        pair = plan.reference_of(stimulus.program)
        assert pair is not None
        target, program = pair
        where = "the host" if target.name == plan.host.name else target.name
        source = f"{program.model.shown_path} with runner {program.runner_name} on {where}"
        ready = self._host.ready(pair, stimulus, question)
        outcome: Expected | Undefined | Failure
        if isinstance(ready, Failure):
            outcome = ready
        elif program.standalone:
            outcome = self._printed(stimulus, question, ready, source)
        elif stimulus.input_set.is_edges:
            outcome = self._screened(stimulus, question, ready, source)
        else:
            outcome = self._computed(stimulus, question, ready, source)
        if not isinstance(outcome, Failure):
            return outcome
        if stimulus.program.reference is None and outcome.checks:
            return outcome  # It is the model's own fault, and would be on any target.
        image = self._host.build.wait_for_images()[pair]
        hints = () if isinstance(image, Failure) or outcome.cause else image.hints
        hints += _own_operators_hint(stimulus.program, outcome.message)
        update = {"status": "error", "message": "\n".join([outcome.message, *hints]), "checks": ()}
        failure = outcome.model_copy(update=update)
        return failure if failure.cause else failure.reworded(f"The reference ({source}) failed. ")

    def _screened(
        self, stimulus: Stimulus, question: Question, ready: Ready, source: str
    ) -> Expected | Undefined | Failure:
        screened = screen_edges(self._host, ready, stimulus, question)
        if isinstance(screened, Undefined):
            return screened
        outcome = self._computed(stimulus, question, ready, source)
        if screened is Screened.DEFINED:
            return outcome
        if isinstance(outcome, Failure):
            return _with_ranges_remedy(outcome)
        return replace(outcome, is_at_fault=True)

    def _printed(
        self, stimulus: Stimulus, question: Question, ready: Ready, source: str
    ) -> Expected | Undefined | Failure:
        program, root = stimulus.program.host_reference, self._host.plan.project.root
        assert program
        outputs = _print(*ready, program, root, question.prepared.signature)
        if isinstance(outputs, Failure):
            if outputs.cause or not stimulus.input_set.is_edges:
                return outputs
            if program is stimulus.program and is_at_fault(program, outputs, question.calls):
                return _with_ranges_remedy(outputs)
            return Undefined({0: outputs.message.partition("\n")[0]})
        path = stimulus.expected_path(self._work).with_suffix(".printout")
        path.write_bytes(printout.encode(outputs))
        known = Computed([each.values[each.known] for each in outputs])
        expected = keep(self._work, stimulus, question, [[known]], f"{source}, {cpu_name()}")
        return replace(expected, printout=path)

    def _computed(
        self, stimulus: Stimulus, question: Question, ready: Ready, source: str
    ) -> Expected | Failure:
        device, invocation = ready
        if question.feed.is_sequence and shares_numbers(stimulus.program):
            invocation = invocation.with_options(traced_calls=_calls_to_trace(ready, question))
        steady = _steady_run(device, invocation, question, trace=shares_numbers(stimulus.program))
        if isinstance(steady, Failure):
            return steady
        streams = [steady]
        for index, calls in enumerate(question.nudged(stimulus)):
            nudged = on_other_inputs(invocation, f"nudged{index}", calls)
            end = run_image(device, replace(nudged, trace=bool(steady.trace)))
            streams += [] if isinstance(end, Failure) else [end.stream]
        runs = [list(map(Computed, each.calls, each.traces)) for each in streams]
        return keep(self._work, stimulus, question, runs, f"{source}, {cpu_name()}", source)


def _with_ranges_remedy(failure: Failure) -> Failure:
    if failure.cause:
        return failure
    return failure.model_copy(update={"message": f"{failure.message}\n{RANGES_REMEDY}"})


def _own_operators_hint(program: Program, message: str) -> tuple[str, ...]:
    other = (program.reference or program).runner_name
    if not (program.runner.engine and other != program.runner_name and "has no kernel" in message):
        return ()
    name = program.runner_name
    return (
        f"To compare with your own kernels on the host, give {name} `reference_runner: {name}`.",
    )


def _calls_to_trace(ready: Ready, question: Question) -> int:
    """As many as a bundle has room for, going by the first."""
    device, invocation = ready
    first = run_image(
        device, replace(on_other_inputs(invocation, "first", question.inputs[:1]), trace=True)
    )
    size = 0 if isinstance(first, Failure) else sum(each.nbytes for _, each in first.stream.trace)
    return question.room_for_layers // max(size, 1) + 1


def _steady_run(
    device: DeviceUnderTest, invocation: Invocation, question: Question, *, trace: bool
) -> records.Stream | Failure:
    """Two runs on differently filled buffers, which must agree."""
    first = run_image(device, invocation)
    if isinstance(first, Failure):
        return first
    # An element that the reference never writes would otherwise be expected to hold the fill.
    refilled = replace(invocation, prefill=prefill_for(first.stream.calls))
    # The second run gives the intermediate tensors too, unless tracing upsets it.
    second = run_image(device, replace(refilled, trace=trace))
    if trace and (isinstance(second, Failure) or not _agree(first, second)):
        second = run_image(device, refilled)
    if isinstance(second, Failure):
        return second
    if _agree(first, second):
        return second.stream
    if first.cached or second.cached:
        return _steady_run(device, replace(invocation, fresh=True), question, trace=trace)
    again = run_image(device, replace(invocation, fresh=True))
    is_repeatable = isinstance(again, Completed) and _agree(first, again)
    return explain_unsteady(
        first.stream,
        second.stream,
        question.prepared.signature.outputs,
        is_repeatable=is_repeatable,
    )


def _print(
    host: DeviceUnderTest,
    invocation: Invocation,
    program: Program,
    root: Path,
    signature: Signature,
) -> Sequence[Printed] | Failure:
    """Run a standalone runner. `invocation` is as it would be for the harness."""
    assert program.standalone and invocation.inputs
    try:
        given = command_line_for(program, root, signature, invocation.inputs)
    except UsageError as error:
        return Failure.from_error(error, f"{program.model.shown_path}: ")
    invocation = replace(invocation, arguments=given.arguments, files=given.files)
    rules = program.standalone.rules

    def judge(ran: Ran | Failure) -> Sequence[Printed] | Failure:
        end = read_standalone_ending(host.emulator, invocation, rules, signature.outputs, ran)
        if isinstance(end, Failure):
            return end
        if end.problem:
            return Failure(status="error", message=end.problem, log=end.log)
        return end.outputs

    end, access = host.launch(invocation, judge, lambda end: not isinstance(end, Failure))
    return access.noted_in(end) if isinstance(end, Failure) else end


def _agree(first: Completed, second: Completed) -> bool:
    return are_identical(first.stream.tensors, second.stream.tensors)
