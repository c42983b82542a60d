"""Pairs each model with a runner and a reference."""

import os
from dataclasses import replace
from pathlib import Path
from typing import get_args

from crossproof.base.errors import UsageError, choices_remedy
from crossproof.config.project import RUNNER_KEYS
from crossproof.config.project_file import ProjectFile
from crossproof.config.runner import Runner
from crossproof.config.target import ToolchainKind
from crossproof.plan import flags, paths, standalone
from crossproof.plan.cases import PlannedModel, PlannedTarget, Program


def unsupported_reason(runner_name: str, runner: Runner, target: PlannedTarget) -> str:
    if target.skip:
        return target.skip
    runner = runner.on(target.name, target.kind)
    if runner.platform != target.definition.platform:
        example = f" Try --target {runner.reference_target}." if runner.reference_target else ""
        return (
            f"Runner {runner_name} is for {runner.platform} targets, and {target.name} is not "
            f"one.{example}"
        )
    if target.definition.bare_metal and not runner.bare_metal:
        return (
            f"Runner {runner_name} needs an operating system, and {target.name} has none. "
            f"If you have it built for {target.name}, say where under the runner's `targets`."
        )
    if runner.requires and target.kind != runner.requires:
        return (
            f"Not tested: runner {runner_name} builds only with a licensed toolchain, "
            f"and {target.name} uses its open one."
        )
    if runner.cargo and not target.toolchain.rust_target:
        return f"Runner {runner_name} is written in Rust, and {target.name} has no `rust_target`."
    return ""


class Programs:
    """Hands out one Program for each model and runner."""

    def __init__(self, project: ProjectFile, forced_runner: str | None) -> None:
        self._project = project
        self._runners = project.catalog.runners
        self._forced_runner = forced_runner and self._runners.canonical(forced_runner)
        self._made: dict[tuple[PlannedModel, str], Program] = {}

    def for_target(self, model: PlannedModel, target: PlannedTarget) -> list[Program]:
        names = self._choose_runners(model, target)
        for name in names:
            if (model, name) not in self._made:
                program = self._program(model, name, reference=self._reference(model, name))
                standalone.check(program, _where(model))
                _check_keys(program)
                self._made[model, name] = program
        return [self._made[model, name] for name in names]

    def _program(
        self, model: PlannedModel, name: str, *, reference: Program | None = None, serves: str = ""
    ) -> Program:
        runner = self._runner(name)
        is_projects = model.is_source or bool(model.sources) or self._runners.is_declared(name)
        is_c_engine = not (runner.standalone or runner.cargo or runner.compiles_model)
        witness = None if serves else self._witness(model, name, runner)
        return Program(model, name, runner, reference, serves, is_projects and is_c_engine, witness)

    def _witness(self, model: PlannedModel, runner_name: str, runner: Runner) -> Program | None:
        """With none of the model's own code, which is for its own runner."""
        if runner.edge_witness is None:
            return None
        name = self._runners.canonical(runner.edge_witness, f"runner {runner_name}")
        plain = model.settings.model_copy(update={"defines": {}, "flags": (), "options": {}})
        model = replace(model, sources=(), settings=plain)
        return Program(model, name, self._runner(name), serves=f"{runner_name}+edges")

    def _runner(self, name: str) -> Runner:
        """With the keys of its `targets` checked, and aliases among them replaced."""
        runner, targets = self._runners[name], {}
        place = self._project.place("define", "runners", name, "targets")
        for written, changes in runner.targets.items():
            target, slash, kind = written.partition("/")
            key = f"{self._project.catalog.targets.canonical(target, place)}{slash}{kind}"
            if slash and kind not in get_args(ToolchainKind):
                remedy = choices_remedy(kind, get_args(ToolchainKind))
                raise UsageError(f"{place}: unknown toolchain '{kind}' in '{written}'.", remedy)
            if key in targets:
                raise UsageError(
                    f"{place}: runner {name} has two entries for {key}.", f"Write both as '{key}'."
                )
            targets[key] = changes
        return runner.model_copy(update={"targets": targets})

    def _choose_runners(self, model: PlannedModel, target: PlannedTarget) -> list[str]:
        if self._forced_runner:
            return [self._forced_runner]
        if wanted := model.settings.runner:
            return list(dict.fromkeys(self._runners.canonical(n, model.place) for n in wanted))
        suffix = model.path.suffix.lower()
        takers = [name for name in self._runners.names if suffix in self._runners[name].suffixes]
        if not takers:
            known = {each for name in self._runners.names for each in self._runners[name].suffixes}
            raise UsageError(
                f"{_where(model)}: no runner takes {suffix or 'suffix-less'} files.",
                f"Runners take {', '.join(sorted(known))}. For another format, set `runner`.",
            )
        # The project's own runners are never passed over, for one of ours or for each other.
        if declared := [name for name in takers if self._runners.is_declared(name)]:
            return declared
        best = min(
            takers,
            key=lambda name: (
                bool(unsupported_reason(name, self._runners[name], target)),
                bool(self._runners[name].stand_in_for),
            ),
        )
        return [best]

    def _taker(self, path: str, usual: str) -> str:
        """The runner for a reference's file, which may be in another language than its model."""
        suffix = Path(path).suffix.lower()
        takers = [name for name in self._runners.names if suffix in self._runners[name].suffixes]
        is_foreign = self._runners[usual].suffixes and takers and usual not in takers
        return takers[0] if is_foreign else usual

    def _reference(self, model: PlannedModel, runner_name: str) -> Program | None:
        wanted = model.settings.reference
        if model.stored_outputs is not None:
            return None
        default = self._runners[runner_name].reference_runner or runner_name
        if wanted and wanted.source:
            default = self._taker(wanted.source, default)
        name = self._runners.canonical((wanted and wanted.runner) or default, model.place)
        engine = self._runners[runner_name].engine
        if name != runner_name and not (engine and self._runners[name].engine == engine):
            # Sources and flags are written for one engine, and mean nothing to another.
            defines = model.swept_defines if wanted and wanted.source else {}
            plain = model.settings.model_copy(update={"defines": defines, "flags": ()})
            model = replace(model, sources=(), settings=plain)
        if wanted:
            kept = flags.for_reference(model.settings.flags, self._project.root)
            own = {"flags": kept if wanted.flags is None else wanted.flags}
            model = replace(model, settings=model.settings.model_copy(update=own))
        if wanted and wanted.source:
            path = paths.find(wanted.source, self._project.root, "reference", model.place)[0]
            shown_path = os.path.relpath(path, self._project.root)
            as_it_is = model.settings.model_copy(update={"make": None})
            model = replace(model, path=path, shown_path=shown_path, settings=as_it_is)
        if wanted and wanted.function:
            if "function" not in self._runners[name].keys:
                raise UsageError(
                    f"{_where(model)}: the reference's runner {name} does not use `function`.",
                    "Remove the key, or set the reference's `runner`.",
                )
            settings = model.settings.model_copy(update={"function": wanted.function})
            model = replace(model, settings=settings)
        if wanted and wanted.sources is not None:
            sources = paths.find_all(wanted.sources, self._project.root, "source file", model.place)
            model = replace(model, sources=sources)
        if not wanted and name == runner_name:
            return None
        program = self._program(model, name, serves=runner_name)
        is_another_file = wanted and wanted.model_fields_set == {"source"}
        if program.runner.engine and not is_another_file:
            # Its build is asked for, in place of the official runtime that its engine brings.
            return replace(program, runner=program.runner.model_copy(update={"reference": None}))
        return program


def _check_keys(program: Program) -> None:
    settings, runner = program.model.settings, program.runner
    describer = program.describer.runner
    needs_signature = "signature" in describer.keys or not describer.prepare
    needs_signature &= not program.is_test_executable
    taken = {*runner.keys, *(program.reference.runner.keys if program.reference else ())}
    taken |= {"standalone"} if runner.standalone else set()
    given = (RUNNER_KEYS & settings.model_fields_set) - (
        {"signature"} if needs_signature else set()
    )
    if unused := sorted(given - taken):
        raise UsageError(
            f"{_where(program.model)}: runner {program.runner_name} does not use `{unused[0]}`.",
            "Remove the key, or set `runner`.",
        )
    call_keys = settings.signature.call_keys if settings.signature else []
    if call_keys and "arguments" not in runner.keys:
        raise UsageError(
            f"{_where(program.model)}: runner {program.runner_name} does not use `{call_keys[0]}`.",
            "It is for a C or C++ function. Remove the key, or set `runner`.",
        )
    if needs_signature and settings.signature is None:
        raise UsageError(
            f"{_where(program.model)}: runner {program.runner_name} needs a `signature`.",
            "In crossproof.yaml, give the model one like this:\n"
            "  signature:\n"
            "    inputs: [{dtype: float32, shape: [64]}]\n"
            "    outputs: [{dtype: float32, shape: [61]}]",
        )


def _where(model: PlannedModel) -> str:
    return f"{model.place}: {model.shown_path}" if model.place else model.shown_path
