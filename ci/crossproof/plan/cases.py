"""What a plan is made of. A plan holds one object for each thing, so they compare by identity."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from crossproof.base.hashing import short_hash
from crossproof.config.checks import CHECKS, Check
from crossproof.config.project import Budget, Model, Xfail
from crossproof.config.project_file import ProjectFile
from crossproof.config.runner import Runner
from crossproof.config.standalone import Standalone
from crossproof.config.target import Target, TargetToolchain, ToolchainKind, VariantName
from crossproof.formats.results import CaseLabel, PlanRecord
from crossproof.plan.flags import fast_math


@dataclass(frozen=True, eq=False)
class PlannedTarget:
    name: str
    definition: Target
    kind: ToolchainKind
    reason: str
    """Why this kind of toolchain was chosen, where that needs saying."""
    skip: str = ""
    """Why none of its cases can be run, if none can."""
    is_as_shipped: bool = False
    variant: VariantName | None = None
    """Set where this is the host, built in another way for a check."""

    @property
    def toolchain(self) -> TargetToolchain:
        return self.definition.toolchains[self.kind]

    @property
    def stand_in_notes(self) -> dict[str, str]:
        """By its name, what is not real about it. Empty if all is."""
        return {self.name: self.toolchain.note} if self.toolchain.stand_in_for else {}

    @property
    def folder(self) -> str:
        return f"{self.name}+{self.variant}" if self.variant else self.name

    @property
    def last_flags(self) -> tuple[str, ...]:
        return self.toolchain.variants[self.variant].flags if self.variant else ()

    @cached_property
    def variants(self) -> dict[VariantName, "PlannedTarget"]:
        def varied(name: VariantName) -> PlannedTarget:
            toolchains = {self.kind: self.toolchain.varied(name)}
            definition = self.definition.model_copy(update={"toolchains": toolchains})
            return replace(self, definition=definition, variant=name)

        return {name: varied(name) for name in self.toolchain.variants}


@dataclass(frozen=True)
class InputSet:
    name: str
    file: Path | None = None
    """None for the generated sets."""
    case: int | None = None
    """Which of a bundled program's test cases. With none, each is a call."""

    @property
    def is_edges(self) -> bool:
        return self.file is None and self.name == "edges"


@dataclass(frozen=True, eq=False)
class PlannedModel:
    name: str
    path: Path
    shown_path: str
    """Relative to the project."""
    settings: Model
    input_sets: tuple[InputSet, ...]
    sources: tuple[Path, ...]
    include_dirs: tuple[Path, ...]
    stored_outputs: dict[str, tuple[Path, ...]] | None
    place: str
    """The `file:line` that lists it, if a config does."""
    swept_defines: dict[str, str] = field(default_factory=dict)
    """Those of its `defines` that are a sweep's variables."""
    is_corner: bool = False
    """Whether its sweep has a fuller model, which is the one that must respond to its inputs."""

    @property
    def is_source(self) -> bool:
        return self.path.suffix.lower() in (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp")


@dataclass(frozen=True, eq=False)
class Program:
    """A model in the hands of one runner. It is prepared once, for every target."""

    model: PlannedModel
    runner_name: str
    runner: Runner
    reference: "Program | None" = None
    """What computes the expected outputs. None where the program's own runner does."""
    serves: str = ""
    """For a reference, the runner that it is the reference of."""
    has_own_code: bool = False
    """Whether the project's C or C++ is in it, which the host's memory checkers can then run."""
    witness: "Program | None" = None
    """The model in the hands of its runner's `edge_witness`."""
    exposes: tuple[str, ...] | None = None
    """Set for a library that a test calls: the names that it asks for, or none for all."""

    @property
    def checks(self) -> tuple[Check, ...]:
        """Those that its model does not waive."""
        waived = {each.check for each in self.model.settings.waive}
        return tuple(check for check in CHECKS if check not in waived)

    @property
    def is_called_once(self) -> bool:
        """Whether it, or its reference, cannot be called again."""
        return bool(self.standalone or (self.reference and self.reference.standalone))

    def runner_on(self, target: PlannedTarget) -> Runner:
        return self.runner.on(target.name, target.kind)

    @property
    def standalone(self) -> Standalone | None:
        own = self.runner.standalone
        return own and own.adjusted(self.model.settings.standalone)

    @property
    def is_test_executable(self) -> bool:
        return self.standalone is not None and self.standalone.is_test_executable

    @property
    def describer(self) -> "Program":
        """Whose `prepare` is used. A standalone runner may lean on its reference's."""
        has_signature = self.runner.prepare or self.model.settings.signature
        leans = self.standalone and not has_signature
        return self.reference if leans and self.reference else self

    @property
    def host_reference(self) -> "Program | None":
        """What is built for the host to compute the expected outputs, if anything is."""
        computing = self.reference or self
        if self.is_test_executable:
            return None
        if self.model.stored_outputs is not None or computing.runner.reference:
            return None
        return computing

    def command_recipes(self, *, references: bool) -> list[str]:
        """What its `prepare` command needs, and with `references`, its `reference` command."""
        commands = [self.describer.runner.prepare]
        if references and self.model.stored_outputs is None:
            commands.append((self.reference or self).runner.reference)
        return [name for each in commands if each for name in each.tools]

    @property
    def key(self) -> str:
        """A folder name that is the same in every run."""
        readable = re.sub(r"[^A-Za-z0-9_.-]", "_", self.model.name)[:64]
        if readable != self.model.name:
            readable += f"-{short_hash(self.model.name)}"
        owner = f"{self.serves}+reference" if self.serves else self.runner_name
        return f"{owner}/{readable}"


Pair = tuple[PlannedTarget, Program]
"""A program on one target, which is what an image is built for."""


@dataclass(frozen=True, eq=False)
class Case:
    target: PlannedTarget
    program: Program
    input_set: InputSet
    timeout: float
    budget: Budget
    xfail: Xfail | None
    skip: str
    """Why the case is not run, if it is not."""
    uncompared: str = ""
    """Why the case cannot pass, though it is run to see whether it fails."""

    @property
    def id(self) -> str:
        parts = (self.program.runner_name, self.program.model.name, self.input_set.name)
        return "/".join((self.target.name, self.target.kind, *parts))

    @property
    def label(self) -> CaseLabel:
        runner = self.program.runner
        stand_in_for = (*self.target.toolchain.stand_in_for, *runner.stand_in_for)
        return CaseLabel(
            id=self.id,
            target=self.target.name,
            toolchain=self.target.kind,
            stand_in=bool(stand_in_for),
            stand_in_for=tuple(dict.fromkeys(stand_in_for)),
            runner=self.program.runner_name,
            model=self.program.model.shown_path,
            name=self.program.model.name,
            inputs=self.input_set.name,
        )


@dataclass(frozen=True)
class Plan:
    project: ProjectFile
    host: PlannedTarget
    cases: tuple[Case, ...]
    """Those that this run was asked for."""
    records: dict[PlannedTarget, PlanRecord]
    """Each target's whole plan, before `--case` and `--shard`."""
    reference_targets: dict[str, PlannedTarget]
    """By runner, for those in use that name one."""

    def host_of(self, program: Program) -> PlannedTarget:
        """Where a program is built and run as a reference."""
        return self.reference_targets.get(program.runner_name, self.host)

    def reference_of(self, program: Program) -> Pair | None:
        """What is built to give the expected outputs.

        A program that is its own reference is built strictly. Otherwise both sides would share
        the optimiser's assumptions, and agree on a wrong answer.
        """
        if (computing := program.host_reference) is None:
            return None
        strict = self.checked_builds(program).get("strict") if computing is program else None
        return strict or (self.host_of(computing), computing)

    def checked_builds(self, program: Program) -> dict[VariantName, Pair]:
        """The variants of the host that the program's own code is built for."""
        if not program.has_own_code:
            return {}
        host, checks = self.host_of(program), program.checks
        runner, is_own_reference = program.runner_on(host), program.host_reference is program
        # A whole build of the project's is too much to pay for a hint.
        is_cheap = not runner.own_build and (is_own_reference or program.model.is_source)
        wanted: dict[VariantName, bool] = {
            "strict": is_own_reference or "memory" in checks,
            "sanitized": "memory" in checks or "undefined" in checks,
            "aliasing": is_cheap and "undefined" in checks,
            "fast-math": is_cheap and bool(fast_math(*runner.flags, *program.model.settings.flags)),
        }
        return {name: (each, program) for name, each in host.variants.items() if wanted[name]}

    def edge_screen(self, program: Program) -> Pair | None:
        """What shows where its reference is undefined: usually the sanitized build of that."""
        computing = program.host_reference
        if not (computing and any(each.is_edges for each in program.model.input_sets)):
            return None
        if computing.has_own_code:
            sanitized = self.host_of(computing).variants.get("sanitized")
            return (sanitized, computing) if sanitized else None
        return (self.host_of(program.witness), program.witness) if program.witness else None

    def pairs(self, *, references: bool) -> list[Pair]:
        """What has to be built. With `references`, also all that packaging runs on a host."""
        pairs = [(case.target, case.program) for case in self.cases if not case.skip]
        for program in dict.fromkeys(each for _, each in pairs) if references else ():
            pairs += filter(None, (self.reference_of(program), self.edge_screen(program)))
            pairs += self.checked_builds(program).values()
        return list(dict.fromkeys(pairs))

    @property
    def hosts(self) -> list[PlannedTarget]:
        """Every target that a reference may run on."""
        programs = [case.program for case in self.cases if not case.skip]
        programs += [each.reference for each in programs if each.reference]
        return list(dict.fromkeys(map(self.host_of, programs)))

    @property
    def targets(self) -> list[PlannedTarget]:
        return list(self.records)
