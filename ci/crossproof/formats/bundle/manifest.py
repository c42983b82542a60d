"""The schema of a bundle's `manifest.json`. Every Sha256 in it names a file in the bundle."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    Tag,
    model_validator,
)

from crossproof.base.schema import Name, Schema, Seconds, Sha256
from crossproof.config.checks import Check, Waiver
from crossproof.config.project import Budget, Tolerance, Xfail
from crossproof.config.standalone import ConsoleRules
from crossproof.config.target import EmulatorChoice
from crossproof.formats.elf import Footprint
from crossproof.formats.results import CaseLabel, Failure, SourceLine, TargetRecord
from crossproof.store.installation import Package
from crossproof.tensors.spec import OutputSpec, Signature
from crossproof.tensors.state import StatePairs

BUNDLE_FORMAT = 2
"""Format 1 lacks only keys that have defaults. Those give its cases the verdicts that they had."""

LibraryName = Annotated[str, Field(pattern=r"^\w[\w.+-]*\.so(\.\d+)*$")]

_GUEST_PATH = re.compile(r"[^./][^/]*(/[^./][^/]*){0,15}")
_MAX_NAME_BYTES = 200
_RESERVED = re.compile(r"(runner\.elf|crossproof-\w+\.bin)(/.*)?|.*\.so(\.\d+)*(/.*)?")


def check_guest_files(names: Iterable[str]) -> None:
    """Each must be a file of its own inside a case's folder, which nothing will load as code."""
    files: set[str] = set()
    folders: set[str] = set()
    for name in sorted(names, reverse=True):  # So a folder's content comes before its own name.
        is_plain = name.isprintable() and _GUEST_PATH.fullmatch(name)
        if not is_plain or max(map(len, name.encode().split(b"/"))) > _MAX_NAME_BYTES:
            raise ValueError(f"{name[:200]!r} is not a plain path inside the project")
        if _RESERVED.fullmatch(name) or name in folders or name in files:
            raise ValueError(f"the name {name!r} is taken")
        files.add(name)
        folders.update(map(str, PurePosixPath(name).parents))


def _checked(files: dict[str, str]) -> dict[str, str]:
    check_guest_files(files)
    return files


GuestFiles = Annotated[dict[str, Sha256], AfterValidator(_checked)]
"""What a program may open, by the path at which it finds each."""


class BundledImage(Schema):
    file: Sha256
    entry: NonNegativeInt
    footprint: Footprint | None
    log: str = ""
    """The compiler's and linker's warnings."""
    libraries: dict[LibraryName, Sha256] = Field(default_factory=dict)
    """Shared libraries, which are put beside the image."""
    hints: tuple[str, ...] = ()
    """What may be behind any failure of it."""


class BundledTrace(Schema):
    """The reference's intermediate tensors, as in `formats/traces.py`."""

    file: Sha256 | None
    note: str
    """What computed them. With no file, why there is none."""
    later_calls: tuple[Sha256, ...] = ()
    """`file` is for the first call, and these are for some or all of the rest."""
    is_uncounted: bool = False
    """Whether tracing leaves the image's metrics as they are."""

    @property
    def calls(self) -> tuple[str, ...]:
        return (self.file, *self.later_calls) if self.file else ()


class Finding(Schema):
    """A fault that a check found on the host. It fails the case on every target."""

    check: Check
    message: str
    source: SourceLine | None = None


Atols = tuple[NonNegativeFloat | None, ...]
"""For each output of one call, the `atol` that follows from its data. None leaves `tolerance`."""


class Runnable(Schema):
    """A case that runs in the harness: a sequence of calls, and what each should give."""

    image: BundledImage
    model: Sha256 | None = None
    """For a runner that loads its model at run time."""
    inputs: Sha256
    """A record stream with each call's inputs."""
    expected: Sha256
    """A record stream with as many calls' outputs."""
    reference: str
    signature: Signature
    tolerance: Tolerance
    timeout: Seconds
    warnings: tuple[str, ...] = ()
    network: Sha256 | None = None
    """A `tensors.layers.Network` in JSON."""
    trace: BundledTrace | None = None
    unchecked: Failure | None = None
    """The outcome of a clean run, where there is nothing to compare it with."""
    guest_files: GuestFiles = Field(default_factory=dict)
    atols: tuple[Atols, ...] = ()
    call_names: tuple[str, ...] = ()
    """What each call is given, where the set's name does not say."""
    max_instructions: PositiveInt | None = None
    """No further call starts once this many have run."""
    state: StatePairs = ()
    """The runner feeds back its own. `inputs` has the reference's, for every call."""
    is_sequence: bool = False
    """Whether the calls are the frames of a stream."""
    reference_may_forget: bool = False
    """Whether `expected` may be that of a first call each time, whatever state the model keeps."""
    checks: tuple[Check, ...] = ("outputs",)
    """Those to make of the run, as far as it allows."""
    checked: tuple[Check, ...] = ()
    """Those that ran on the host."""
    findings: tuple[Finding, ...] = ()
    mismatch_hints: tuple[str, ...] = ()
    differs_on_host: bool = False
    """Then neither the optimiser nor the target's own ways are the likely cause of a mismatch."""
    notes: tuple[str, ...] = ()
    parameters: tuple[NonNegativeInt, ...] = ()
    """As in `formats.jobs.Prepared`."""
    proves_nothing: str = ""
    """Why agreeing with the reference is an error, if it is."""

    @property
    def files(self) -> Iterator[str]:
        yield from filter(None, (self.image.file, self.model, self.inputs, self.expected))
        yield from (*self.image.libraries.values(), *self.guest_files.values())
        yield from filter(None, (self.network, *(self.trace.calls if self.trace else ())))


class Expectation(Schema):
    """What a standalone runner's printout is compared with."""

    file: Sha256
    printed: bool
    """Whether it was read from a printout too, and so has bounds beside each output."""
    reference: str
    outputs: Annotated[tuple[OutputSpec, ...], Field(min_length=1)]
    tolerance: Tolerance
    atols: Atols = ()
    warnings: tuple[str, ...] = ()
    proves_nothing: str = ""
    must_be_whole: bool = False
    """Whether an element that cannot be checked is an error."""


class StandaloneRun(Schema):
    """A program with its own `main`. Its arguments reach it in a file, and never a command line."""

    image: BundledImage
    arguments: tuple[Annotated[str, Field(pattern=r"^[^\x00]*$")], ...]
    guest_files: GuestFiles
    rules: ConsoleRules
    expectation: Expectation | None
    """None for a test executable."""
    timeout: Seconds

    @property
    def files(self) -> Iterator[str]:
        yield from (self.image.file, *self.image.libraries.values(), *self.guest_files.values())
        if self.expectation:
            yield self.expectation.file

    @model_validator(mode="after")
    def _is_sound(self) -> "StandaloneRun":
        if bool(self.expectation) == self.rules.is_test_executable:
            raise ValueError("expected outputs and patterns to read them go together")
        return self


def _kind_of_work(work: Any) -> str:
    """So that an invalid one is told what is wrong with it, and not with another kind."""
    keys = work if isinstance(work, dict) else getattr(work, "__dict__", ())
    return "failure" if "status" in keys else "standalone" if "rules" in keys else "runnable"


Work = Annotated[
    Annotated[Runnable, Tag("runnable")]
    | Annotated[StandaloneRun, Tag("standalone")]
    | Annotated[Failure, Tag("failure")],
    Discriminator(_kind_of_work),
]


class BundledCase(Schema):
    label: CaseLabel
    work: Work
    """What to run, or why there is nothing to."""
    budget: Budget = Budget()
    xfail: Xfail | None = None
    waivers: tuple[Waiver, ...] = ()

    def waives(self, check: Check) -> bool:
        return any(each.check == check for each in self.waivers)


class Manifest(Schema):
    format: Literal[1, 2] = 2
    made_by: str
    target: Name
    record: TargetRecord
    emulator: EmulatorChoice
    packages: dict[str, tuple[Package, ...]]
    """What built the images, by recipe."""
    cases: tuple[BundledCase, ...]

    @property
    def files(self) -> set[str]:
        runnable = (case.work for case in self.cases if not isinstance(case.work, Failure))
        return {file for work in runnable for file in work.files}

    @model_validator(mode="after")
    def _cases_are_planned(self) -> "Manifest":
        ids = [case.label.id for case in self.cases]
        if len(set(ids)) != len(ids) or not set(ids) <= set(self.record.plan.cases):
            raise ValueError("a case is repeated, or is not in the plan")
        return self
