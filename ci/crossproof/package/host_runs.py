"""Runs the host's builds while a bundle is being made: references, and the checks' variants."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crossproof.base import templates
from crossproof.base.errors import UsageError
from crossproof.build.builder import Build
from crossproof.build.toolchain import memory_variables
from crossproof.config.target import EmulatorChoice
from crossproof.formats.results import Failure
from crossproof.package.expected import Question
from crossproof.package.inputs import Stimulus, write_calls
from crossproof.plan.cases import Pair, Plan, PlannedTarget
from crossproof.plan.guest_files import guest_files
from crossproof.records import Call
from crossproof.run.device import DeviceUnderTest, device_for
from crossproof.run.emulator import find_emulator
from crossproof.run.invocation import HarnessOptions, Invocation, alignments_of
from crossproof.workspace.fetch import Fetched
from crossproof.workspace.workspace import Workspace

Ready = tuple[DeviceUnderTest, Invocation]


def emulator_choice(target: PlannedTarget) -> EmulatorChoice:
    choice, variables = target.toolchain.emulator, memory_variables(target)
    parameters = {key: templates.expand(text, variables) for key, text in choice.parameters.items()}
    return choice.model_copy(update={"parameters": parameters})


@dataclass(frozen=True)
class HostRuns:
    """All that packaging works with. Threads may use it once the build's images are there."""

    workspace: Workspace
    plan: Plan
    fetched: Fetched
    build: Build

    def ready(
        self, pair: Pair, stimulus: Stimulus, question: Question, *, watched: bool = False
    ) -> Ready | Failure:
        """The stimulus's inputs must have been written. `watched` uses the variant's checker."""
        target, program = pair
        checker = target.variant and target.toolchain.variants[target.variant].checker
        choice = checker if watched and checker else emulator_choice(target)
        if isinstance(image := self.build.wait_for_images()[pair], Failure):
            return image
        if isinstance(
            emulator := find_emulator(self.plan.project.catalog, self.fetched, choice), Failure
        ):
            return emulator
        try:
            files = guest_files(program, self.plan.project.root)
        except UsageError as error:
            return Failure.from_error(error, f"{program.model.shown_path}: ")
        prepared = self.build.prepared[program]
        assert not isinstance(prepared, Failure), "or there would be no image"
        invocation = Invocation(
            label=f"{program.model.shown_path} for {target.folder} on {stimulus.input_set.name}",
            image=image.path,
            entry=image.entry,
            inputs=stimulus.inputs_path(self.workspace.work),
            model=prepared.model_to_load(program),
            timeout=question.timeout,
            calls=len(question.calls),
            libraries={each.name: each for each in image.libraries},
            files=files,
            project=self.plan.project.root,
            options=HarnessOptions(
                alignments=alignments_of(question.prepared.signature),
                unguarded="memory" not in stimulus.program.checks,
            ),
        )
        return device_for(self.workspace, emulator), invocation


def on_other_inputs(invocation: Invocation, name: str, calls: Sequence[Call]) -> Invocation:
    assert invocation.inputs
    return replace(
        invocation, inputs=write_calls(invocation.inputs.with_suffix(f".{name}.bin"), calls)
    )
