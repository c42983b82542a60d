"""Crosses targets, models and input sets."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.hashing import file_sha256, short_hash
from crossproof.config.project import ToolchainChoice, Xfail
from crossproof.config.project_file import ProjectFile, config_in, load_project
from crossproof.formats.results import PlanRecord, ShardRecord
from crossproof.plan import standalone
from crossproof.plan.cases import Case, InputSet, Plan, PlannedModel, PlannedTarget, Program
from crossproof.plan.input_sets import set_name
from crossproof.plan.models import collect_models
from crossproof.plan.programs import Programs, unsupported_reason
from crossproof.plan.selection import EVERYTHING, Selection
from crossproof.plan.target_checks import check_target
from crossproof.plan.toolchain_choice import plan_target

_NOT_BUILT = {"description", "suffixes", "stand_in_for", "note", "reference", "reference_runner"}


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to test. Whatever is left out comes from the config."""

    models: tuple[str, ...] = ()
    config: Path | None = None
    targets: tuple[str, ...] = ()
    runner: str | None = None
    inputs: tuple[str, ...] = ()
    toolchain: ToolchainChoice | None = None
    timeout: float | None = None
    selection: Selection = EVERYTHING


def make_plan(request: Request) -> Plan:
    project, arguments = _open_project(request)
    targets = plan_targets(project, request)
    hosts = _Hosts(project, targets)
    models = collect_models(project, arguments, request.inputs, len(targets))
    programs = Programs(project, request.runner)
    by_target = {
        target: [
            case
            for model in models
            for program in programs.for_target(model, target)
            for case in _cases(project, request, program, target, hosts)
        ]
        for target in targets
    }
    cases = [case for group in by_target.values() for case in group]
    _refuse_repeats(cases)
    selection, ids = request.selection.in_project(project), [case.id for case in cases]
    chosen, shards = selection.apply(ids), selection.shard_records(ids)
    hashes = {model: _content_hash(model) for model in models}
    return Plan(
        project=project,
        host=hosts.named(project.catalog.matrix.host),
        cases=tuple(case for case in cases if case.id in chosen),
        records={
            each: _record(project, group, hashes, shards) for each, group in by_target.items()
        },
        reference_targets={
            program.runner_name: hosts.of(program)
            for case in cases
            for program in (case.program, case.program.reference)
            if program and program.runner.reference_target
        },
    )


class _Hosts:
    """Hands out the targets that references run on: the plan's own, where it has them."""

    def __init__(self, project: ProjectFile, targets: list[PlannedTarget]) -> None:
        self._project = project
        self._catalog = project.catalog
        self._known = {target.name: target for target in targets}

    def of(self, program: Program) -> PlannedTarget:
        name = program.runner.reference_target or self._catalog.matrix.host
        return self.named(self._catalog.targets.canonical(name, f"runner {program.runner_name}"))

    def named(self, name: str) -> PlannedTarget:
        if name not in self._known:
            self._known[name] = plan_target(self._project, name, "auto")
        return self._known[name]


def plan_targets(project: ProjectFile, request: Request) -> list[PlannedTarget]:
    shelf = project.catalog.targets
    if request.targets:
        names = [shelf.canonical(name) for name in request.targets]
    else:
        listed = enumerate(project.settings.targets or project.catalog.matrix.default)
        names = [shelf.canonical(name, project.place("targets", index)) for index, name in listed]
    targets = [plan_target(project, name, request.toolchain) for name in dict.fromkeys(names)]
    for target in targets:
        check_target(project.catalog, target)
    return targets


def _open_project(request: Request) -> tuple[ProjectFile, tuple[str, ...]]:
    """The project, and the models to take in place of its own."""
    folders = [Path(name) for name in request.models if name and Path(name).is_dir()]
    configs = [config for folder in folders if (config := config_in(folder))]
    if not configs or (request.config and request.config.resolve() != configs[0].resolve()):
        return load_project(request.config), request.models
    if len(request.models) > 1:
        raise UsageError(
            f"{configs[0].parent} is a project with a config of its own.",
            "Test it in a run by itself.",
        )
    return load_project(configs[0]), ()


def _cases(
    project: ProjectFile, request: Request, program: Program, target: PlannedTarget, hosts: _Hosts
) -> Iterator[Case]:
    settings = program.model.settings
    skip = unsupported_reason(program.runner_name, program.runner, target)
    uncompared = ""
    if not skip and _is_own_reference(program, target, hosts):
        reason = (
            f"The {target.name} build is this model's reference, so there is nothing to compare "
            "it with."
        )
        if program.runner.compiles_model:
            uncompared = f"It builds and runs. {reason}"
        else:
            skip = reason
    for input_set in standalone.input_sets(program):
        yield Case(
            target=target,
            program=program,
            input_set=input_set,
            timeout=request.timeout or settings.timeout or project.settings.timeout,
            budget=target.definition.budget.model_copy(
                update=settings.budget.model_dump(exclude_unset=True)
            ),
            xfail=_xfail(project, program.model, target, input_set),
            skip=skip or standalone.untaken_reason(program, input_set),
            uncompared=uncompared,
        )


def _is_own_reference(program: Program, target: PlannedTarget, hosts: _Hosts) -> bool:
    """By what is built, since a target or a runner may be another under a new name."""

    def build(of: Program, on: PlannedTarget) -> tuple[object, ...]:
        model, settings = of.model, of.model.settings
        runner = of.runner_on(on).model_dump(exclude=_NOT_BUILT)
        code = (model.path.resolve(), {each.resolve() for each in model.sources})
        return runner, code, settings.function, settings.defines, settings.flags

    if (reference := program.host_reference) is None:
        return False
    host = hosts.of(reference)
    if reference is program and program.has_own_code and "strict" in host.variants:
        return False  # The reference is the strict build, and this is the optimised one.
    return target.toolchain == host.toolchain and build(reference, host) == build(program, target)


def _xfail(
    project: ProjectFile, model: PlannedModel, target: PlannedTarget, input_set: InputSet
) -> Xfail | None:
    shelf = project.catalog.targets
    matching = [
        xfail
        for xfail in model.settings.xfail
        if target.name in [shelf.canonical(name, model.place) for name in xfail.target]
        and xfail.toolchain in (None, target.kind)
        and (not xfail.inputs or input_set.name in map(set_name, xfail.inputs))
    ]
    return matching[0] if matching else None


def _refuse_repeats(cases: list[Case]) -> None:
    """Namesakes would share their generated code and image, even with different input sets."""
    seen: dict[str, PlannedModel] = {}
    for case in cases:
        model = case.program.model
        if (other := seen.setdefault(case.program.key, model)) is not model:
            both = " and ".join(f"{m.shown_path} ({m.place or 'argument'})" for m in (other, model))
            raise UsageError(
                f"Two models are called '{model.name}': {both}.",
                "Give one of them another `name`, or list it once.",
            )


def _content_hash(model: PlannedModel) -> str:
    files = [
        # A `make` command is among the settings, and each shard makes the file for itself.
        *(() if model.settings.make else (model.path,)),
        *model.sources,
        *(each.file for each in model.input_sets if each.file),
        *(file for files in (model.stored_outputs or {}).values() for file in files),
    ]
    files += [inner for each in files if each.is_dir() for inner in sorted(each.glob("*.pb"))]
    try:
        return short_hash(*(file_sha256(file) for file in files if file.is_file()))
    except OSError as error:
        raise UsageError(
            f"Cannot read {error.filename}: {error.strerror}.", "Check its permissions."
        ) from error


def _record(
    project: ProjectFile,
    cases: list[Case],
    hashes: dict[PlannedModel, str],
    shards: tuple[ShardRecord, ...],
) -> PlanRecord:
    described = [
        (
            case.id,
            hashes[case.program.model],
            case.program.model.settings.model_dump(
                mode="json", exclude={"path"}, exclude_defaults=True
            ),
        )
        for case in cases
    ]
    text = json.dumps([project.settings.seed, described], sort_keys=True)
    digest = hashlib.sha256(text.encode()).hexdigest()
    return PlanRecord(digest=digest, cases=tuple(case.id for case in cases), shards=shards)
