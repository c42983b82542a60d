"""All that is known of each stimulus before a target runs it. Every bundle gets the same."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from crossproof import records
from crossproof.base.roots import Roots
from crossproof.base.schema import format_size
from crossproof.build.images import Image
from crossproof.build.prepare import PreparedProgram
from crossproof.formats import traces
from crossproof.formats.bundle.archive import BundleFiles
from crossproof.formats.bundle.manifest import BundledTrace
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.dead_models import are_layers_dead, why_outputs_are_dead
from crossproof.judge.diagnose.weak_inputs import SetOutputs, weak_input_warnings
from crossproof.judge.tolerance import with_atols
from crossproof.package.expected import Expected, LayerTrace, Question
from crossproof.package.host_checks import HostVerdict, check_on_host
from crossproof.package.host_runs import HostRuns
from crossproof.package.inputs import Feed, Stimulus, feed_for
from crossproof.package.references.edge_screen import RANGES_REMEDY
from crossproof.package.references.layers import LayerReferences
from crossproof.package.references.settling import Settled, settle
from crossproof.plan import standalone
from crossproof.plan.cases import Program


class Evidence:
    def __init__(self, host: HostRuns) -> None:
        self._host = host
        self._timeouts = {
            case.program: case.timeout
            for case in host.plan.cases
            if not (case.skip or case.program.is_test_executable)
            and isinstance(host.build.prepared[case.program], PreparedProgram)
        }
        chosen = (
            case for case in host.plan.cases if not case.skip and case.program in self._timeouts
        )
        self.settled = self._settle(Stimulus(case.program, case.input_set) for case in chosen)
        images = host.build.wait_for_images()
        built = {program for (_, program), each in images.items() if isinstance(each, Image)}
        self._verdicts = self._check(built)
        self._warnings = {stimulus: list(each.warnings) for stimulus, each in self.settled.items()}
        self._networks: dict[Program, Path] = {}
        by_program: dict[Program, dict[Stimulus, Settled]] = {}
        for stimulus, each in self.settled.items():
            if isinstance(each.expected, Expected):
                by_program.setdefault(stimulus.program, {})[stimulus] = each
        for program, sets in by_program.items():
            self._warn_of_weak_inputs(program, sets)
            self._write_network(program, sets)
        self._dead = self._dead_models(by_program)
        self._traces = _within_limit(
            {
                stimulus: each.expected.trace
                for stimulus, each in self.settled.items()
                if isinstance(each.expected, Expected) and each.expected.trace
                if stimulus.program in built
            }
        )

    def verdict(self, stimulus: Stimulus) -> HostVerdict:
        verdict = self._verdicts.get(stimulus) or HostVerdict()
        if not (verdict.findings and stimulus.input_set.is_edges):
            return verdict
        others = (self._verdicts.get(e) for e in _stimuli(stimulus.program) if e != stimulus)
        if any(each and each.findings for each in others):
            return verdict  # The values are not the cause.
        *first, last = verdict.findings
        last = last.model_copy(update={"message": f"{last.message}\n{RANGES_REMEDY}"})
        return replace(verdict, findings=[*first, last])

    def warnings(self, stimulus: Stimulus) -> list[str]:
        dead = self._dead.get(stimulus.program)
        weak = (
            [f"this pass is weak: its outputs are {dead}."]
            if dead and _may_be_dead(stimulus.program)
            else []
        )
        return [*self._warnings[stimulus], *weak]

    def notes(self, stimulus: Stimulus) -> list[str]:
        settled = self.settled[stimulus]
        notes = [*_arenas(settled), *self.verdict(stimulus).notes]
        if _has_only_ones(stimulus.program) and settled.question.inputs[0]:
            notes.append("A pass is weak, since all ones is the only input set.")
        return notes

    def proves_nothing(self, stimulus: Stimulus) -> str:
        """Why agreeing with the reference cannot be a pass, if it cannot."""
        program = stimulus.program
        if program not in self._dead or stimulus.input_set.file or _may_be_dead(program):
            return ""
        return (
            f"The reference's outputs are {self._dead[program]} on every input set, and no layer "
            "shows more, so agreeing with it proves nothing.\n"
            "Give the model inputs that it responds to, with `ranges` or an input file."
        )

    def network(self, program: Program, files: BundleFiles) -> str | None:
        return files.add(self._networks[program]) if program in self._networks else None

    def trace(self, stimulus: Stimulus, files: BundleFiles, roots: Roots) -> BundledTrace | None:
        if (trace := self._traces.get(stimulus)) is None:
            return None
        first, *later = [files.add(path) for path in trace.paths] or [""]
        return BundledTrace(
            file=first or None, note=roots.portable(trace.note), later_calls=tuple(later)
        )

    def _settle(self, stimuli: Iterable[Stimulus]) -> dict[Stimulus, Settled]:
        host, seed = self._host, self._host.plan.project.settings.seed

        def unasked(stimulus: Stimulus) -> Settled | Question:
            prepared = host.build.prepared[stimulus.program]
            assert isinstance(prepared, PreparedProgram)
            feed = feed_for(stimulus, prepared.answer, seed)
            question = Question(prepared.answer, self._timeouts[stimulus.program], Feed())
            if isinstance(feed, Failure):
                return Settled(question, feed)
            return replace(question, feed=feed)

        made = host.workspace.each("", unasked, dict.fromkeys(stimuli))
        unfed = {stimulus: each for stimulus, each in made.items() if isinstance(each, Settled)}
        fed = {stimulus: each for stimulus, each in made.items() if isinstance(each, Question)}
        return LayerReferences(host).add(settle(host, fed)) | unfed

    def _check(self, built: set[Program]) -> dict[Stimulus, HostVerdict]:
        def check(stimulus: Stimulus) -> HostVerdict:
            each = self.settled[stimulus]
            return check_on_host(self._host, stimulus, each.question, each.expected)

        stimuli = [
            stimulus
            for stimulus, each in self.settled.items()
            if stimulus.program.has_own_code and stimulus.program in built
            if isinstance(found := each.expected, Expected)
            or not (found.cause or found.status == "skip")
        ]
        return self._host.workspace.each("Checking on the host", check, stimuli, "input set")

    def _write_network(self, program: Program, sets: Mapping[Stimulus, Settled]) -> None:
        stimulus, first = next(iter(sets.items()))
        if (network := first.question.prepared.network).layers:
            path = stimulus.folder(self._host.workspace.work) / "network.json"
            path.write_text(network.model_dump_json(), encoding="utf-8")
            self._networks[program] = path

    def _warn_of_weak_inputs(self, program: Program, sets: Mapping[Stimulus, Settled]) -> None:
        answer, written = (
            next(iter(sets.values())).question.prepared,
            program.model.settings.tolerance,
        )
        specs = answer.signature.outputs
        outputs = [
            SetOutputs(
                stimulus.input_set.name,
                stimulus.input_set.file is None,
                found.read(),
                [with_atols(written, atols, len(specs)) for atols in found.atols],
            )
            for stimulus, found in _expected(sets).items()
        ]
        inputs = {records.encode(call) for each in sets.values() for call in each.question.inputs}
        by_name = weak_input_warnings(
            outputs,
            specs,
            answer.network,
            has_all_sets=all(each in self.settled for each in _stimuli(program)),
            inputs_vary=len(inputs) > 1,
        )
        for stimulus in sets:
            self._warnings[stimulus] += by_name[stimulus.input_set.name]

    def _dead_models(
        self, by_program: Mapping[Program, Mapping[Stimulus, Settled]]
    ) -> dict[Program, str]:
        """A shard must say what the whole run would, so a suspect's other sets are computed too."""
        suspects = [
            program
            for program, sets in by_program.items()
            if any(each.input_set.file is None for each in sets) and _why_dead(sets)
        ]
        wanted = [each for program in suspects for each in _stimuli(program)]
        missing = [each for each in wanted if each not in self.settled]
        known = self.settled | (self._settle(missing) if missing else {})
        found = {p: _why_dead({each: known[each] for each in _stimuli(p)}) for p in suspects}
        return {program: why for program, why in found.items() if why}


def _arenas(settled: Settled) -> list[str]:
    ours = settled.question.prepared.network.arena
    theirs = settled.expected.arena if isinstance(settled.expected, Expected) else None
    if ours is None or theirs is None:
        return []
    return [f"Its arena is {ours.size:,} bytes. The reference's is {theirs:,}, on the host."]


def _stimuli(program: Program) -> list[Stimulus]:
    sets = standalone.input_sets(program)
    return [
        Stimulus(program, each) for each in sets if not standalone.untaken_reason(program, each)
    ]


def _has_only_ones(program: Program) -> bool:
    return [(s.input_set.name, s.input_set.file) for s in _stimuli(program)] == [("ones", None)]


def _may_be_dead(program: Program) -> bool:
    return _has_only_ones(program) or program.model.is_corner


def _expected(sets: Mapping[Stimulus, Settled]) -> dict[Stimulus, Expected]:
    return {s: each.expected for s, each in sets.items() if isinstance(each.expected, Expected)}


def _why_dead(sets: Mapping[Stimulus, Settled]) -> str:
    answer, known = next(iter(sets.values())).question.prepared, _expected(sets).values()
    calls = [call for each in known for call in each.read()]
    why = why_outputs_are_dead(calls, answer.signature, answer.network)
    paths = (path for each in known if each.trace for path in each.trace.paths)
    return (
        why if why and are_layers_dead(records.decode(p.read_bytes()).trace for p in paths) else ""
    )


def _within_limit(found: dict[Stimulus, LayerTrace]) -> dict[Stimulus, LayerTrace]:
    """The largest are left out first, so that the most cases keep theirs."""
    sizes = {each: sum(p.stat().st_size for p in trace.paths) for each, trace in found.items()}
    ordered = sorted(sizes, key=sizes.__getitem__)
    totals = zip(ordered, accumulate(sizes[each] for each in ordered), strict=True)
    left_out = LayerTrace(
        (),
        f"a bundle holds {format_size(traces.MAX_BUNDLE_BYTES)} of them, and this case's were left "
        "out. Split the run with --shard, or run this case alone.",
    )
    return found | {each: left_out for each, total in totals if total > traces.MAX_BUNDLE_BYTES}
