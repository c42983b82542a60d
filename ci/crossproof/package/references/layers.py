"""Gets intermediate tensors for a model whose reference gives only its outputs.

They come from a twin: the model's own runner on the host. A twin's tensors are believed only if
its outputs agree with the reference's. Otherwise the layers go uncompared.
"""

from collections.abc import Mapping
from dataclasses import replace

from crossproof.build.builder import Build, building, needed_recipes
from crossproof.build.images import Image
from crossproof.build.prepare import PreparedProgram
from crossproof.formats.elf import Elf
from crossproof.formats.results import Failure
from crossproof.package.expected import Expected, LayerTrace, Undefined
from crossproof.package.host_runs import HostRuns
from crossproof.package.inputs import Stimulus
from crossproof.package.references.dispatch import compute_expected
from crossproof.package.references.settling import Settled
from crossproof.plan.cases import Program
from crossproof.workspace.fetch import fetch_recipes


class LayerReferences:
    def __init__(self, host: HostRuns) -> None:
        self._host = host
        # A folder of its own, because a twin has its program's name.
        self._aside = replace(host.workspace, out=host.workspace.work / "twins")
        self._plan = host.plan
        self._built = host.build

    def add(self, settled: Mapping[Stimulus, Settled]) -> dict[Stimulus, Settled]:
        lacking = {
            stimulus: found
            for stimulus, each in settled.items()
            if isinstance(found := each.expected, Expected) and found.trace is None
        }
        twins = self._twins({stimulus.program for stimulus in lacking})
        pairs = {s: Stimulus(twins[s.program], s.input_set) for s in lacking if s.program in twins}
        if not pairs:
            return dict(settled)
        asked = {twin: settled[each].question for each, twin in pairs.items()}
        recipes = {
            name for each in twins.values() for name in each.command_recipes(references=True)
        }
        fetched = fetch_recipes(
            self._aside, self._plan.project.catalog, recipes - self._host.fetched.keys()
        )
        host = HostRuns(self._aside, self._plan, self._host.fetched | fetched, self._build(twins))
        answers = compute_expected(host, asked, decide_verdicts=False)

        def with_layers(stimulus: Stimulus) -> Settled:
            trace = self._vetted(stimulus, lacking[stimulus], answers[pairs[stimulus]])
            return replace(settled[stimulus], expected=replace(lacking[stimulus], trace=trace))

        return dict(settled) | {stimulus: with_layers(stimulus) for stimulus in pairs}

    def _prepared(self, program: Program) -> PreparedProgram:
        prepared = self._built.prepared[program]
        assert isinstance(prepared, PreparedProgram)
        return prepared

    def _twins(self, programs: set[Program]) -> dict[Program, Program]:
        twins = {program: twin for program in programs if (twin := self._twin(program))}
        to_build = {program for program, twin in twins.items() if twin.host_reference}
        pointless = to_build - self._able_to_trace(to_build) if to_build else set()
        return {program: twin for program, twin in twins.items() if program not in pointless}

    def _able_to_trace(self, programs: set[Program]) -> set[Program]:
        images = {
            program: image.path
            for (_, program), image in self._built.wait_for_images().items()
            if isinstance(image, Image) and program in programs
        }
        tracing = {p for p in set(images.values()) if Elf.read(p).symbols("crossproof_trace")}
        return {program for program, image in images.items() if image in tracing}

    def _twin(self, program: Program) -> Program | None:
        """None where it would be the reference over again, or there is only one layer to blame."""
        answer = self._prepared(program).answer
        model, runner, wanted = program.model, program.runner, answer.layer_reference
        is_own_reference = program.reference is None and model.stored_outputs is None
        by_command = wanted.by == "command"
        if len(answer.network.layers) == 1 or (
            is_own_reference and by_command == bool(runner.reference)
        ):
            return None
        model = replace(model, stored_outputs=None)
        if wanted.settings:
            sources = model.sources if wanted.settings.sources else ()
            model = replace(model, settings=wanted.settings, sources=sources)
        runner = runner if by_command else runner.model_copy(update={"reference": None})
        return replace(
            program, model=model, runner=runner, reference=None, has_own_code=False, witness=None
        )

    def _build(self, twins: Mapping[Program, Program]) -> Build:
        cases = {
            case.program: replace(
                case, target=self._plan.host_of(case.program), program=twins[case.program]
            )
            for case in self._plan.cases
            if not case.skip and case.program in twins and twins[case.program].host_reference
        }
        plan = replace(self._plan, cases=tuple(cases.values()))
        recipes = needed_recipes(plan, references=False)
        fetched = fetch_recipes(self._aside, plan.project.catalog, recipes)
        with building(self._aside, plan, fetched, references=False) as built:
            images = built.wait_for_images()
        borrowed = {twin: self._prepared(program) for program, twin in twins.items()}
        return Build({**borrowed, **built.prepared}, lambda: images)

    def _vetted(
        self, stimulus: Stimulus, wanted: Expected, twin: Expected | Undefined | Failure
    ) -> LayerTrace:
        answer = self._prepared(stimulus.program).answer
        name = answer.layer_reference.name or "the host build of the same runner"
        if not isinstance(twin, Expected):
            said = twin.message if isinstance(twin, Failure) else next(iter(twin.reasons.values()))
            reason = said.partition("\n")[0]
            return LayerTrace((), f"the reference gives none, and {name} failed: {reason}")
        specs, written = answer.signature.outputs, stimulus.program.model.settings.tolerance
        if not wanted.agrees_with(twin.read(), specs, written):
            return LayerTrace(
                (),
                f"the reference gives none, and {name} cannot stand in, because its outputs are "
                "wrong too. So look for a cause that is not particular to this target.",
            )
        if twin.trace is None:
            return LayerTrace((), f"neither the reference nor {name} gives any.")
        return LayerTrace(twin.trace.paths, f"{name}, whose outputs match the reference's")
