"""Runs a standalone runner's host build, as a reference."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.formats.results import Failure
from crossproof.plan.cases import Program
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.invocation import Invocation
from crossproof.run.standalone.arguments import launch_for
from crossproof.run.standalone.ending import read_standalone_ending
from crossproof.run.standalone.printout import Printed
from crossproof.tensors.spec import Signature


def print_on_host(
    host: DeviceUnderTest,
    invocation: Invocation,
    program: Program,
    root: Path,
    signature: Signature,
) -> Sequence[Printed] | Failure:
    """`invocation` is as it would be for the harness."""
    assert program.standalone and invocation.inputs
    try:
        given = launch_for(program, root, signature, invocation.inputs)
    except UsageError as error:
        return Failure.from_error(error, f"{program.model.shown_path}: ")
    invocation = replace(invocation, arguments=given.arguments, files=given.files)
    rules = program.standalone.rules

    def judge(ran: Ran | Failure) -> Sequence[Printed] | Failure:
        end = read_standalone_ending(host.emulator, invocation, rules, signature.outputs, ran)
        if isinstance(end, Failure):
            return end
        return (
            Failure(status="error", message=end.problem, log=end.log)
            if end.problem
            else end.outputs
        )

    end, access = host.launch(invocation, judge, lambda end: not isinstance(end, Failure))
    return access.noted_in(end) if isinstance(end, Failure) else end
