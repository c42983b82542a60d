"""Expected outputs from a build for the host."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crossproof import records
from crossproof.base.errors import UsageError
from crossproof.base.machine import cpu_name
from crossproof.build.builder import Images
from crossproof.formats import traces
from crossproof.formats.results import Failure
from crossproof.package.inputs import Stimulus
from crossproof.package.references.expected import (
    Expected,
    Hosts,
    LayerTrace,
    Question,
    shares_numbers,
)
from crossproof.plan.cases import Plan, Program
from crossproof.plan.guest_files import guest_files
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
from crossproof.workspace.workspace import Workspace


class HostReferences:
    def __init__(self, workspace: Workspace, plan: Plan, images: Images, hosts: Hosts) -> None:
        self._workspace = workspace
        self._plan = plan
        self._images = images
        self._hosts = hosts

    def compute(self, stimulus: Stimulus, question: Question) -> Expected | Failure:
        program = stimulus.program.host_reference
        assert program is not None
        target = self._plan.host_of(program)
        where = "the host" if target is self._plan.host else target.name
        source = f"{program.model.shown_path} with runner {program.runner_name} on {where}"
        if program.standalone:
            outcome = self._print_on_host(stimulus, program, question)
        else:
            outcome = self._run_on_host(stimulus, program, question.timeout, fresh=False)
        if isinstance(outcome, Failure):
            failure = outcome.model_copy(update={"status": "error"})
            prefix = f"The reference ({source}) failed. "
            return failure if failure.cause else failure.reworded(prefix)
        path, trace = stimulus.expected_path(self._workspace.work), None
        path.write_bytes(records.encode_calls(outcome.calls))
        if outcome.trace:
            trace_path = stimulus.trace_path(self._workspace.work)
            trace_path.write_bytes(traces.encode_within_limit(outcome.trace))
            trace = LayerTrace(trace_path, source)
        printed = self._printout_path(stimulus) if program.standalone else None
        return Expected(path, f"{source}, {cpu_name()}", trace, printed)

    def _printout_path(self, stimulus: Stimulus) -> Path:
        return stimulus.expected_path(self._workspace.work).with_suffix(".printout")

    def _on_host(
        self, stimulus: Stimulus, program: Program, timeout: float
    ) -> tuple[DeviceUnderTest, Invocation] | Failure:
        target = self._plan.host_of(program)
        image, host = self._images[target, program], self._hosts[target]
        if isinstance(image, Failure):
            return image
        if isinstance(host, Failure):
            return host
        inputs = stimulus.inputs_path(self._workspace.work)
        model = program.model.path if program.runner.loads_model else None
        libraries = {each.name: each for each in image.libraries}
        root = self._plan.project.root
        try:
            files = guest_files(program, root)
        except UsageError as error:
            return Failure.from_error(error, f"{program.model.shown_path}: ")
        label = f"the reference for {program.model.shown_path} on {stimulus.input_set.name}"
        invocation = Invocation(label, image.path, image.entry, inputs, model, timeout)
        return host, replace(invocation, libraries=libraries, files=files, project=root)

    def _print_on_host(
        self, stimulus: Stimulus, program: Program, question: Question
    ) -> records.Stream | Failure:
        if isinstance(ready := self._on_host(stimulus, program, question.timeout), Failure):
            return ready
        outputs = _print(*ready, program, self._plan.project.root, question.signature)
        if isinstance(outputs, Failure):
            return outputs
        self._printout_path(stimulus).write_bytes(printout.encode(outputs))
        return records.Stream([each.values[each.known] for each in outputs])

    def _run_on_host(
        self, stimulus: Stimulus, program: Program, timeout: float, *, fresh: bool
    ) -> records.Stream | Failure:
        if isinstance(ready := self._on_host(stimulus, program, timeout), Failure):
            return ready
        host, invocation = ready[0], replace(ready[1], fresh=fresh)
        first = run_image(host, invocation)
        if isinstance(first, Failure):
            return first
        # An element that the reference never writes would otherwise be expected to hold the fill.
        invocation = replace(invocation, prefill=prefill_for(first.stream.calls))
        # The second run gives the intermediate tensors too, unless tracing upsets it.
        traced = replace(invocation, trace=shares_numbers(stimulus.program))
        second = run_image(host, traced)
        if traced.trace and (isinstance(second, Failure) or _unsteady(first, second) is not None):
            second = run_image(host, invocation)
        if isinstance(second, Failure):
            return second
        if (index := _unsteady(first, second)) is None:
            return second.stream
        if first.cached or second.cached:
            return self._run_on_host(stimulus, program, timeout, fresh=True)
        return Failure(
            status="error",
            message=f"Output {index} differs between two runs. The model must write every "
            "element, read none before writing it, and give the same answer each time.",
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


def _unsteady(first: Completed, second: Completed) -> int | None:
    """The first output that differs."""
    pairs = enumerate(zip(first.stream.tensors, second.stream.tensors, strict=False))
    return next((i for i, (one, other) in pairs if one.tobytes() != other.tobytes()), None)
