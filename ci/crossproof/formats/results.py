"""The schema of `results.json`, and the exit status that follows from it."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from crossproof.base import sweep_names
from crossproof.base.errors import CrossproofError, ExitStatus
from crossproof.base.roots import Roots
from crossproof.base.schema import Extensible, Schema, Sha256, with_fields
from crossproof.config.metrics import METRICS
from crossproof.config.project import Xfail
from crossproof.formats.profile import Branch, Growth, Profile

RESULTS_FORMAT = 1

Cause = Literal["input", "environment"]
"""Set where the fault lies with what the user gave or with the machine, not with the model."""

ACCEPTED_STATUSES = frozenset({"pass", "xfail", "skip"})


class CaseLabel(Extensible):
    id: str
    target: str
    toolchain: str
    stand_in: bool
    stand_in_for: tuple[str, ...]
    runner: str
    model: str
    name: str
    inputs: str


@with_fields(dict.fromkeys(METRICS, int))
class Metrics(Extensible):
    """A case's figure for each metric. None where it could not be measured."""

    @property
    def measured(self) -> dict[str, int]:
        return {name: value for name, value in vars(self).items() if value is not None}


class SourceLine(Extensible):
    file: str
    """Relative to the project, where it is the project's."""
    line: int
    function: str = ""


class OutputSample(Extensible):
    """Some elements of one output that differs, for a plot. None stands for NaN or infinity."""

    name: str
    positions: tuple[int, ...]
    expected: tuple[float | None, ...]
    actual: tuple[float | None, ...]


class LayerError(Extensible):
    name: str
    operator: str
    max_abs_error: float | None
    diverges: bool


class CallErrors(Extensible):
    """A stream's largest error in each call. None stands for NaN or infinity."""

    errors: tuple[float | None, ...]
    stride: int = 1
    """How many calls each entry is the largest of."""
    first_wrong: int | None = None
    """Counting from 1."""


class Waived(Extensible):
    check: str
    reason: str


class Details(Extensible):
    """What the message says, as data."""

    source: SourceLine | None = None
    """Where a fault, a hang or a build error is."""
    outputs: tuple[OutputSample, ...] = ()
    layers: tuple[LayerError, ...] = ()
    """In the order that they ran."""


class PartialCheck(Extensible):
    """How many of the outputs' elements could not be checked."""

    elements: int
    unprinted: int
    coarse: int
    """Printed with too few digits to tell whether they are within tolerance."""


class ReportedTest(Extensible):
    """One test of a GoogleTest or Unity executable."""

    name: str
    status: str
    """`pass`, `fail` or `skip`."""
    message: str = ""
    source: SourceLine | None = None


class Replay(Extensible):
    """What `crossproof replay` needs to run a case again."""

    sources: tuple[str, ...]
    """URLs, or paths relative to `results.json`."""
    allow_native: bool = False
    config: str | None = None
    timeout: float | None = None
    docker: bool = False
    artifacts: tuple[str, ...] = ()
    other_model: tuple[str, ...] = ()
    """The flags of a `replay --model`, whose cases have no id in the bundle."""


class Result(CaseLabel):
    status: str
    message: str = ""
    max_abs_error: float | None = None
    cached: bool = False
    seconds: float | None = Field(default=None, ge=0)
    """How long it took to run and compare. None where the cache answered."""
    metrics: Metrics = Metrics()
    profile: Profile | None = None
    checks: tuple[str, ...] = ()
    """Those that ran."""
    waived: tuple[Waived, ...] = ()
    calls: int | None = None
    """How many calls of the model were compared."""
    error_by_call: CallErrors | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What was checked less than usual, where that asks nothing of the reader."""
    cause: Cause | None = None
    details: Details | None = None
    reference: str = ""
    partial: PartialCheck | None = None
    tests: int | None = None
    """How many a test executable reported."""
    test_results: tuple[ReportedTest, ...] = ()
    log: str | None = None
    """A file, relative to `results.json`."""
    replay: Replay | None = None
    """Set by a merge, since shards have bundles of their own. Otherwise the target has it."""
    baseline: Metrics | None = None
    """The same case's metrics in the run that `--baseline` named."""
    growth: tuple[Growth, ...] = ()
    """The parts that have grown most since then."""
    missing: bool = False
    """A merge expected this result and found none."""
    annotated: bool = False
    """GitHub has been told of this failure."""

    @property
    def sweep(self) -> dict[str, str]:
        """Its model's value of each variable."""
        return sweep_names.split(self.name)[1]

    @property
    def failed(self) -> bool:
        return self.status not in ACCEPTED_STATUSES

    def timed(self, seconds: float) -> "Result":
        """A cache hit says nothing of how long the case takes, so it gets no time."""
        return self.model_copy(update={"seconds": None if self.cached else round(seconds, 3)})


class ShardRecord(Extensible):
    """One `--shard`, and all else that decided which cases it got."""

    index: PositiveInt
    count: PositiveInt
    durations: Sha256 | None = None
    """The digest of the figures that balanced it."""
    pool: str
    """A hash of the ids that were assigned, for every target of the run."""
    patterns: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.index}/{self.count}"

    @model_validator(mode="after")
    def _is_one_of_them(self) -> Self:
        if self.index > self.count:
            raise ValueError(f"there is no shard {self.name}")
        return self


class PlanRecord(Extensible):
    """All that was planned for one target, so that a merge can tell what is missing or foreign."""

    digest: Sha256
    cases: tuple[str, ...]
    shards: tuple[ShardRecord, ...] = ()
    """Those that this bundle or these results hold. Only a merge has several."""

    def is_same_plan(self, other: "PlanRecord") -> bool:
        return (self.digest, self.cases) == (other.digest, other.cases)


class TargetRecord(Extensible):
    toolchain: str
    toolchain_reason: str = ""
    stand_in_for: tuple[str, ...] = ()
    stand_in_notes: dict[str, str] = Field(default_factory=dict)
    """What runs in place of the real thing, by the name of the target or runner."""
    built_with: dict[str, str] = Field(default_factory=dict)
    """The versions of the compiler, and of the packages that give code to an image."""
    branches: tuple[Branch, ...] = ()
    plan: PlanRecord
    replay: Replay | None = None
    project_folder: str | None = None
    """Relative to the repository. Known only under GitHub Actions."""

    def holding(self, shards: Iterable[ShardRecord]) -> "TargetRecord":
        plan = self.plan.model_copy(update={"shards": tuple(shards)})
        return self.model_copy(update={"plan": plan})


class BaselineRecord(Extensible):
    source: str
    """As it was given to `--baseline`."""
    max_growth: dict[str, float]
    """In percent, by metric."""
    other_toolchains: dict[str, str] = Field(default_factory=dict)
    """For each target that was built with other tools then, how they differ."""
    is_missing: bool = False
    """Whether it had nothing to compare with, which `--allow-no-baseline` let pass."""


class Results(Extensible):
    format: int = RESULTS_FORMAT
    results: tuple[Result, ...]
    targets: dict[str, TargetRecord] = Field(default_factory=dict)
    baseline: BaselineRecord | None = None
    problems: tuple[str, ...] = ()
    """What is wrong with the run as a whole. Any of them fails it."""
    merged: bool = False
    """Made by `crossproof report` from other files."""

    def replay_of(self, result: Result) -> Replay | None:
        record = self.targets.get(result.target)
        return result.replay or (record.replay if record else None)

    @property
    def exit_status(self) -> ExitStatus:
        if self.problems:
            return ExitStatus.USAGE
        if failures := [result for result in self.results if result.failed]:
            return failure_status(result.cause for result in failures)
        ran = any(result.status != "skip" for result in self.results)
        return ExitStatus.PASSED if ran else ExitStatus.FAILED


class Failure(Schema):
    """Why a stage has nothing for a case. It travels on in place of the stage's product."""

    status: Literal["mismatch", "fault", "timeout", "build-error", "error", "skip"]
    message: str
    cause: Cause | None = None
    log: str = ""
    source: SourceLine | None = None
    checks: tuple[str, ...] = ()
    """Those that ran all the same."""

    def reworded(self, prefix: str) -> "Failure":
        return self.model_copy(update={"message": prefix + self.message})

    def portable(self, roots: Roots) -> "Failure":
        texts = {"message": roots.portable(self.message), "log": roots.portable(self.log)}
        return self.model_copy(update=texts)

    def is_covered_by(self, xfail: Xfail | None) -> bool:
        return xfail is not None and xfail.status == self.status and not self.cause

    @classmethod
    def from_error(cls, error: CrossproofError, prefix: str = "") -> "Failure":
        causes: dict[ExitStatus, Cause] = {
            ExitStatus.USAGE: "input",
            ExitStatus.ENVIRONMENT: "environment",
        }
        return cls(status="error", message=f"{prefix}{error}", cause=causes.get(error.exit_status))


def failure_status(causes: Iterable[Cause | None]) -> ExitStatus:
    """The exit status for some failures. With none, it is a pass."""
    found = set(causes)
    if "input" in found:
        return ExitStatus.USAGE
    if "environment" in found:
        return ExitStatus.ENVIRONMENT
    return ExitStatus.FAILED if found else ExitStatus.PASSED
