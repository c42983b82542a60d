"""Runs a model that a bundle was not made for, on an image that loads its model at run time."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crossproof import records
from crossproof.base.errors import UsageError
from crossproof.base.files import shown
from crossproof.build.prepare import prepare_programs
from crossproof.config.catalog import Catalog
from crossproof.config.project import Project, Tolerance
from crossproof.config.project_file import ProjectFile
from crossproof.config.yaml_file import Table
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, Runnable
from crossproof.formats.jobs import Prepared
from crossproof.formats.results import Failure, PlanRecord, Result, Results
from crossproof.judge.tolerance import default_atol
from crossproof.judge.verdict import judge_failure
from crossproof.package.inputs import Stimulus, feed_for
from crossproof.plan.cases import Program
from crossproof.plan.models import collect_models
from crossproof.plan.selection import EVERYTHING
from crossproof.replay.by_hand import fetch_emulator
from crossproof.run.bundles import RunOptions, collect, run_bundles
from crossproof.run.case import invocation_of
from crossproof.run.device import device_for
from crossproof.run.ending import run_image
from crossproof.tensors.layers import Network
from crossproof.tensors.spec import Array, Signature, describe, zeros
from crossproof.tensors.tensor_files import read_tensors
from crossproof.workspace.fetch import fetch_recipes
from crossproof.workspace.workspace import Workspace

_Loaders = list[tuple[BundledCase, Runnable]]


@dataclass(frozen=True)
class OtherModel:
    path: Path
    inputs: str | None = None
    """An input set. By default, that of the one chosen case, or else `ones`."""
    expected: tuple[Path, ...] = ()


def with_other_model(
    workspace: Workspace,
    catalog: Catalog,
    bundles: Sequence[Bundle],
    options: RunOptions,
    other: OtherModel,
) -> list[Bundle]:
    """For each bundle with a chosen case that loads its model, one that has only the new case."""
    chosen = options.selection.apply([c.label.id for each in bundles for c in each.manifest.cases])
    made = []
    for bundle in bundles:
        cases = [case for case in bundle.manifest.cases if case.label.id in chosen]
        loaders = [
            (case, case.work)
            for case in cases
            if isinstance(case.work, Runnable) and case.work.model
        ]
        if len({work.image.file for _, work in loaders}) > 1:
            raise UsageError(
                f"Several images for {bundle.manifest.target} could load the model.",
                f"Choose one with --case, as in --case {loaders[0][0].label.id}.",
            )
        if loaders:
            made.append(_with_case(bundle, _case(workspace, catalog, bundle, loaders, other)))
        elif broken := next((case for case in cases if _lost_its_loader(catalog, case)), None):
            # Left out, its target would not show, and the others could pass without it.
            made.append(_with_case(bundle, broken.model_copy(update={"xfail": None})))
    if not made:
        raise UsageError(
            "None of these cases loads its model at run time: each has its own compiled in.",
            f"Build for the new model, with `crossproof test {shown(other.path)}`.",
        )
    return made


def run_other_model(
    workspace: Workspace,
    catalog: Catalog,
    bundles: Sequence[Bundle],
    options: RunOptions,
    other: OtherModel,
) -> Results:
    bundles = with_other_model(workspace, catalog, bundles, options, other)
    if other.expected:
        options = replace(options, selection=EVERYTHING)
        return collect(bundles, run_bundles(workspace, catalog, bundles, options))
    workspace.output.claim(f"outputs/{each.manifest.target}.npz" for each in bundles)
    workspace.fresh_folder("outputs")
    return collect(bundles, (_run_unchecked(workspace, catalog, each, options) for each in bundles))


def _lost_its_loader(catalog: Catalog, case: BundledCase) -> bool:
    runners, name = catalog.runners, case.label.runner
    failed = isinstance(case.work, Failure) and case.work.status != "skip"
    return failed and name in runners.names and runners[name].loads_model


def _case(
    workspace: Workspace, catalog: Catalog, bundle: Bundle, loaders: _Loaders, other: OtherModel
) -> BundledCase:
    case, work = loaders[0]
    program, signature, file = _prepare(
        workspace, catalog, case.label.runner, other, work.signature
    )
    model, input_set = program.model, program.model.input_sets[0]
    if other.inputs is None and len(loaders) == 1 and _same_inputs(signature, work.signature):
        inputs_name, inputs = case.label.inputs, _first_inputs(bundle, work)
    else:
        feed = feed_for(Stimulus(program, input_set), Prepared(signature=signature), seed=0)
        if isinstance(feed, Failure):
            raise UsageError(feed.message)
        if feed.is_sequence and len(feed.calls) > 1:
            raise UsageError(
                f"{other.inputs} holds {len(feed.calls):,} calls, and --model makes one.",
                f"Test a sequence with `crossproof test {shown(other.path)}`.",
            )
        inputs_name, inputs = input_set.name, feed.calls[0].tensors
    if other.expected:
        expected = read_tensors(other.expected, signature.outputs, "output")
    else:  # They only shape the output buffers, and are never compared.
        expected = list(map(zeros, signature.outputs))
    label = case.label
    case_id = "/".join((label.target, label.toolchain, label.runner, model.name, inputs_name))
    names = {"id": case_id, "model": model.shown_path, "name": model.name, "inputs": inputs_name}
    one_model = len({each.label.name for each, _ in loaders}) == 1
    tolerance = work.tolerance if one_model else Tolerance()
    atols = tuple(
        default_atol(tensor, spec, tolerance, inputs, None, Network())
        for tensor, spec in zip(expected, signature.outputs, strict=True)
    )
    return BundledCase(
        label=label.model_copy(update=names),
        work=Runnable(
            image=work.image,
            model=_add_file(bundle, file.read_bytes()),
            inputs=_add_file(bundle, records.encode(inputs)),
            expected=_add_file(bundle, records.encode(expected)),
            reference=", ".join(map(shown, other.expected)),
            signature=signature,
            tolerance=tolerance,
            atols=(atols,),
            timeout=work.timeout,
        ),
    )


def _first_inputs(bundle: Bundle, work: Runnable) -> records.Call:
    try:
        return records.decode_calls(bundle.file(work.inputs).read_bytes())[0]
    except records.MalformedStream as error:
        raise UsageError(
            f"The bundle's inputs are unreadable: {error}.", "Package it again."
        ) from error


def _prepare(
    workspace: Workspace, catalog: Catalog, runner_name: str, other: OtherModel, declared: Signature
) -> tuple[Program, Signature, Path]:
    """The local runner of that name describes the model, unless a config has to.

    The path is of what its engine loads.
    """
    if runner_name not in catalog.runners.names or not catalog.runners[runner_name].prepare:
        raise UsageError(
            f"No runner {runner_name!r} here can read a model's signature.",
            "Pass --config with the project that defines it, with a `prepare` command.",
        )
    project = ProjectFile(None, Path.cwd(), Project(), catalog, Table())
    models = collect_models(project, [str(other.path)], [other.inputs or "ones"])
    if len(models) != 1 or len(models[0].input_sets) != 1:
        raise UsageError("--model and --inputs take one file each.", "Replay them one by one.")
    program = Program(models[0], runner_name, catalog.runners[runner_name])
    if "signature" in program.runner.keys:
        return program, declared, program.model.path
    fetched = fetch_recipes(workspace, catalog, program.command_recipes(references=False))
    prepared = prepare_programs(workspace, project.root, fetched, [program])[program]
    if isinstance(prepared, Failure):
        raise UsageError(prepared.message)
    return program, prepared.answer.signature, prepared.model_to_load(program) or other.path


def _same_inputs(one: Signature, other: Signature) -> bool:
    return [(s.dtype, s.shape) for s in one.inputs] == [(s.dtype, s.shape) for s in other.inputs]


def _add_file(bundle: Bundle, content: bytes) -> str:
    sha256 = hashlib.sha256(content).hexdigest()
    if not bundle.file(sha256).exists():
        bundle.file(sha256).write_bytes(content)
    return sha256


def _with_case(bundle: Bundle, case: BundledCase) -> Bundle:
    # A plan of its own, so that its result cannot be merged with the original run's.
    digest = hashlib.sha256(case.model_dump_json().encode()).hexdigest()
    plan = PlanRecord(digest=digest, cases=(case.label.id,))
    record = bundle.manifest.record.model_copy(update={"plan": plan})
    manifest = bundle.manifest.model_copy(update={"cases": (case,), "record": record})
    return Bundle(manifest, bundle.folder)


def _run_unchecked(
    workspace: Workspace, catalog: Catalog, bundle: Bundle, options: RunOptions
) -> Result:
    (case,) = bundle.manifest.cases
    if isinstance(case.work, Failure):
        return judge_failure(case, case.work)
    assert isinstance(case.work, Runnable)
    device = device_for(workspace, fetch_emulator(workspace, catalog, bundle, options))
    ran = run_image(device, invocation_of(bundle, case, options.timeout))
    if isinstance(ran, Failure):
        return judge_failure(case, ran)
    saved = workspace.out / "outputs" / f"{bundle.manifest.target}.npz"
    np.savez(saved, *ran.stream.tensors)
    lines = [
        "It ran, but without --expected there is nothing to compare it with.",
        *(_preview(index, tensor) for index, tensor in enumerate(ran.stream.tensors)),
        f"The outputs are in {shown(saved)}.",
    ]
    return judge_failure(case, Failure(status="skip", message="\n".join(lines)))


def _preview(index: int, tensor: Array) -> str:
    values = np.array2string(tensor.ravel(), threshold=8, edgeitems=4, max_line_width=200)
    return f"Output {index}, {describe(tensor.dtype.name, tensor.shape)}: {values}"
