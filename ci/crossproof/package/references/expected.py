"""What a reference is asked, and what it gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from crossproof.formats.results import Failure
from crossproof.plan.cases import PlannedTarget, Program
from crossproof.run.device import DeviceUnderTest
from crossproof.tensors.spec import Signature

Hosts = Mapping[PlannedTarget, DeviceUnderTest | Failure]
"""The device of each target that references run on."""


@dataclass(frozen=True)
class LayerTrace:
    path: Path | None
    """A record stream of intermediate tensors, within the limit for one case."""
    note: str
    """What computed them. With no path, why there are none."""


@dataclass(frozen=True)
class Expected:
    """A reference's outputs for one stimulus."""

    path: Path
    """A record stream."""
    source: str
    trace: LayerTrace | None = None
    printout: Path | None = None
    """Where the reference printed its outputs. `path` then has only the elements that it did."""


@dataclass(frozen=True)
class Question:
    """What a reference needs to know beside its stimulus."""

    signature: Signature
    timeout: float


def shares_numbers(program: Program) -> bool:
    """Whether its reference numbers traced tensors as it does. Another runner has its own."""
    return (program.reference or program).runner_name == program.runner_name
