"""What a bundle carries so that its cases can be explained. Every target's gets the same."""

from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path

from crossproof import records
from crossproof.base.hashing import file_sha256
from crossproof.base.roots import Roots
from crossproof.base.schema import format_size
from crossproof.build.builder import Build
from crossproof.build.images import Image
from crossproof.build.prepare import PreparedProgram
from crossproof.formats import traces
from crossproof.formats.bundle.archive import BundleFiles
from crossproof.formats.bundle.manifest import BundledTrace
from crossproof.formats.jobs import Prepared
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.weak_inputs import weak_input_warnings
from crossproof.package.inputs import Stimulus
from crossproof.package.references.expected import Expected, LayerTrace
from crossproof.plan.cases import Program


class Evidence:
    def __init__(
        self, work: Path, build: Build, expected: Mapping[Stimulus, Expected | Failure]
    ) -> None:
        self._work = work
        self._warnings: dict[Stimulus, list[str]] = {}
        self._networks: dict[Program, Path] = {}
        known = {each: found for each, found in expected.items() if isinstance(found, Expected)}
        by_program: dict[Program, dict[Stimulus, Expected]] = {}
        for stimulus, found in known.items():
            by_program.setdefault(stimulus.program, {})[stimulus] = found
        for program, sets in by_program.items():
            prepared = build.prepared[program]
            assert isinstance(prepared, PreparedProgram)
            self._warnings |= self._weaknesses(program, prepared.answer, sets)
            if prepared.answer.network.layers:
                path = self._networks[program] = next(iter(sets)).folder(work) / "network.json"
                path.write_text(prepared.answer.network.model_dump_json(), encoding="utf-8")
        images = build.wait_for_images()
        built = {program for (_, program), each in images.items() if isinstance(each, Image)}
        self._traces = _within_limit(
            {each: e.trace for each, e in known.items() if e.trace and each.program in built}
        )

    def warnings(self, stimulus: Stimulus) -> list[str]:
        return self._warnings.get(stimulus, [])

    def network(self, program: Program, files: BundleFiles) -> str | None:
        return files.add(self._networks[program]) if program in self._networks else None

    def trace(self, stimulus: Stimulus, files: BundleFiles, roots: Roots) -> BundledTrace | None:
        if (trace := self._traces.get(stimulus)) is None:
            return None
        file = files.add(trace.path) if trace.path else None
        return BundledTrace(file=file, note=roots.portable(trace.note))

    def _weaknesses(
        self, program: Program, answer: Prepared, sets: Mapping[Stimulus, Expected]
    ) -> dict[Stimulus, list[str]]:
        inputs = {file_sha256(each.inputs_path(self._work)) for each in sets}
        outputs = {
            each.input_set.name: records.decode_tensors(found.path.read_bytes())
            for each, found in sets.items()
        }
        by_name = weak_input_warnings(
            outputs,
            answer.signature.outputs,
            program.model.settings.tolerance,
            answer.network,
            has_all_sets=len(sets) == len(program.model.input_sets),
            inputs_vary=len(inputs) > 1,
        )
        return {each: by_name[each.input_set.name] for each in sets}


def _within_limit(found: dict[Stimulus, LayerTrace]) -> dict[Stimulus, LayerTrace]:
    """The largest are left out first, so that the most cases keep theirs."""
    sizes = {each: trace.path.stat().st_size for each, trace in found.items() if trace.path}
    ordered = sorted(sizes, key=sizes.__getitem__)
    totals = zip(ordered, accumulate(sizes[each] for each in ordered), strict=True)
    left_out = LayerTrace(
        None,
        f"a bundle holds {format_size(traces.MAX_BUNDLE_BYTES)} of them, and this case's were left "
        "out. To find the layer, run `crossproof test --case` on it alone.",
    )
    return found | {each: left_out for each, total in totals if total > traces.MAX_BUNDLE_BYTES}
