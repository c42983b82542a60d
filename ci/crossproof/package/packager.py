"""Computes inputs and expected outputs, and writes a bundle for each target."""

from pathlib import Path

from crossproof.base import ci_job
from crossproof.base.errors import UsageError
from crossproof.build.builder import Build
from crossproof.build.images import Image
from crossproof.build.prepare import PreparedProgram
from crossproof.config.checks import in_order
from crossproof.formats.bundle.archive import BundleFiles
from crossproof.formats.bundle.manifest import (
    BundledCase,
    BundledImage,
    Expectation,
    Manifest,
    Runnable,
    StandaloneRun,
)
from crossproof.formats.elf import Elf
from crossproof.formats.results import Failure
from crossproof.judge.verdict import status_of
from crossproof.package.evidence import Evidence
from crossproof.package.expected import Expected
from crossproof.package.host_checks import HostVerdict
from crossproof.package.host_runs import HostRuns
from crossproof.package.inputs import MAX_INSTRUCTIONS, Stimulus, write_calls
from crossproof.package.manifests import bundled_image, manifest_for
from crossproof.package.reuse import bundle_path, publish_bundle
from crossproof.plan.cases import Case, Plan, PlannedTarget
from crossproof.plan.flags import fast_math
from crossproof.plan.guest_files import guest_files
from crossproof.run.standalone.arguments import command_line_for
from crossproof.store.installation import Installation
from crossproof.tensors.spec import NO_TENSORS, Signature, zeros
from crossproof.workspace.fetch import Fetched
from crossproof.workspace.workspace import Workspace

_UNCOUNTED = "crossproof_platform_uncounted"


def package(
    workspace: Workspace, plan: Plan, fetched: Fetched, build: Build
) -> dict[Path, Manifest]:
    """A bundle lists every case, with the reason for each that cannot be run."""
    packer = _Packer(workspace, plan, fetched, build)
    manifests = workspace.each("Packaging", packer.write, plan.targets, "bundle")
    return {bundle_path(workspace, target): manifests[target] for target in plan.targets}


class _Packer:
    def __init__(self, workspace: Workspace, plan: Plan, fetched: Fetched, build: Build) -> None:
        self._workspace = workspace
        self._plan = plan
        self._fetched = fetched
        self._build = build
        self._roots = workspace.roots(plan.project.root)
        self._evidence = Evidence(HostRuns(workspace, plan, fetched, build))
        self._images = build.wait_for_images()

    def write(self, target: PlannedTarget) -> Manifest:
        cases = [case for case in self._plan.cases if case.target is target]
        files = BundleFiles()
        programs = (case.program for case in cases if case.program.runner.stand_in_for)
        tools = (self._fetched.get(name) for name in target.toolchain.tools)
        built = (self._images.get((target, case.program)) for case in cases)
        manifest = manifest_for(
            target,
            [each for each in tools if isinstance(each, Installation)],
            [each for each in built if isinstance(each, Image)],
            [self._bundled(case, files) for case in cases],
            self._plan.records[target],
            stand_in_runners={each.runner_name: each.runner.note for each in programs},
            project_folder=ci_job.in_repository(self._plan.project.root),
        )
        publish_bundle(self._workspace, bundle_path(self._workspace, target), manifest, files)
        return manifest

    def _placeholder(self, case: Case, prepared: PreparedProgram) -> Expected:
        """Tensors that only shape the output buffers, and are never compared."""
        stimulus = Stimulus(case.program, case.input_set)
        path = (
            stimulus.folder(self._workspace.work) / f"{case.target.name}.{stimulus.expected_name}"
        )
        outputs = list(map(zeros, prepared.answer.signature.outputs))
        calls = self._evidence.settled[stimulus].question.calls
        return Expected(write_calls(path, [outputs] * len(calls)), "")

    def _bundled(self, case: Case, files: BundleFiles) -> BundledCase:
        work = self._work(case, files)
        if isinstance(work, Failure):
            work = work.portable(self._roots)
        waivers = case.program.model.settings.waive
        return BundledCase(
            label=case.label, work=work, budget=case.budget, xfail=case.xfail, waivers=waivers
        )

    def _work(self, case: Case, files: BundleFiles) -> Runnable | StandaloneRun | Failure:
        if case.skip:
            return Failure(status="skip", message=case.skip)
        program, stimulus = case.program, Stimulus(case.program, case.input_set)
        prepared = self._build.prepared[program]
        if isinstance(prepared, Failure):
            return prepared
        image = self._images[case.target, program]
        if program.is_test_executable:
            return image if isinstance(image, Failure) else self._standalone(case, image, files)
        expected, on_host = (
            self._evidence.settled[stimulus].expected,
            self._evidence.verdict(stimulus),
        )
        unchecked = Failure(status="skip", message=case.uncompared) if case.uncompared else None
        if (
            isinstance(expected, Failure)
            and program.runner.compiles_model
            and not (expected.cause or expected.status == "skip")
        ):
            unchecked = expected.portable(self._roots)
            expected = self._placeholder(case, prepared)
        if isinstance(expected, Failure) and (
            expected.cause == "input" or isinstance(image, Image)
        ):
            return _explained_by(on_host, expected)
        if isinstance(image, Failure):
            return image
        assert isinstance(expected, Expected)
        if on_host.trouble:
            return on_host.trouble
        signature, tolerance = prepared.answer.signature, program.model.settings.tolerance
        if tolerance.steps and not any(output.step for output in signature.outputs):
            return Failure(
                status="error",
                cause="input",
                message=f"{program.model.shown_path}: `steps` is set, and no output is quantised.\n"
                "Use rtol and atol, or give the output a `step` in a declared signature.",
            )
        found = map(self._roots.portable, self._evidence.warnings(stimulus))
        warnings = (*prepared.answer.warnings, *found)
        if program.standalone:
            expectation = Expectation(
                file=files.add(expected.printout or expected.path),
                printed=expected.printout is not None,
                reference=expected.source,
                outputs=signature.outputs,
                tolerance=tolerance,
                atols=expected.atols[0],
                warnings=warnings,
                proves_nothing=self._evidence.proves_nothing(stimulus),
                must_be_whole=not program.standalone.partial,
            )
            return self._standalone(case, image, files, signature, expectation)
        try:
            declared = guest_files(program, self._plan.project.root)
        except UsageError as error:
            return Failure.from_error(error, f"{program.model.shown_path}: ")
        feed = self._evidence.settled[stimulus].question.feed
        trace = self._evidence.trace(stimulus, files, self._roots)
        if trace and prepared.answer.traces_uncounted and Elf.read(image.path).symbols(_UNCOUNTED):
            trace = trace.model_copy(update={"is_uncounted": True})
        return Runnable(
            image=self._image(case, image, files),
            model=files.add(model) if (model := prepared.model_to_load(program)) else None,
            inputs=files.add(stimulus.inputs_path(self._workspace.work)),
            expected=files.add(expected.path),
            reference=expected.source,
            signature=signature,
            tolerance=tolerance,
            timeout=case.timeout,
            warnings=warnings,
            unchecked=unchecked,
            network=self._evidence.network(program, files),
            trace=trace,
            guest_files={name: files.add(path) for name, path in declared.items()},
            atols=expected.atols,
            call_names=tuple(each.name for each in feed.calls if each.name),
            max_instructions=None if feed.is_as_asked or len(feed.calls) < 2 else MAX_INSTRUCTIONS,
            state=feed.state,
            is_sequence=feed.is_sequence,
            reference_may_forget=expected.may_forget,
            checks=program.checks,
            checked=in_order(on_host.checked),
            findings=tuple(on_host.findings),
            mismatch_hints=(*on_host.hints, *_fast_math_hint(case.target)),
            differs_on_host=on_host.differs,
            notes=tuple(map(self._roots.portable, self._evidence.notes(stimulus))),
            parameters=prepared.answer.parameters,
            proves_nothing=self._evidence.proves_nothing(stimulus),
        )

    def _image(self, case: Case, image: Image, files: BundleFiles) -> BundledImage:
        is_sized, log = not case.program.runner.compiles_model, self._roots.portable(image.log)
        return bundled_image(image, files, is_sized=is_sized, log=log)

    def _standalone(
        self,
        case: Case,
        image: Image,
        files: BundleFiles,
        signature: Signature = NO_TENSORS,
        expectation: Expectation | None = None,
    ) -> StandaloneRun | Failure:
        program, stimulus = case.program, Stimulus(case.program, case.input_set)
        assert program.standalone
        inputs = stimulus.inputs_path(self._workspace.work)
        try:
            given = command_line_for(program, self._plan.project.root, signature, inputs)
        except UsageError as error:
            return Failure.from_error(error, f"{program.model.shown_path}: ")
        return StandaloneRun(
            image=self._image(case, image, files),
            arguments=given.arguments,
            guest_files={name: files.add(path) for name, path in given.files.items()},
            rules=program.standalone.rules,
            expectation=expectation,
            timeout=case.timeout,
        )


def _explained_by(on_host: HostVerdict, failure: Failure) -> Failure:
    """A model that is its own reference may fail as that, for the very reason that was found."""
    checks = in_order([*failure.checks, *on_host.checked])
    if not on_host.findings:
        return failure.model_copy(update={"checks": checks})
    message = "\n".join(each.message for each in on_host.findings)
    source = next((each.source for each in on_host.findings if each.source), None)
    status = status_of(on_host.findings)
    return Failure(status=status, message=message, source=source, checks=checks, log=failure.log)


def _fast_math_hint(target: PlannedTarget) -> list[str]:
    own = target.toolchain
    flags = " ".join(fast_math(*own.flags, *own.cflags, *own.cxxflags))
    return [f"This target builds with {flags}, and the reference does not."] if flags else []
