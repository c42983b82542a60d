"""Writes a test's calls as a bundle of one case, which `crossproof replay` runs as any other."""

import hashlib
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crossproof import records
from crossproof.base.errors import UsageError
from crossproof.base.schema import MAX_SECONDS, format_size
from crossproof.calls import requests
from crossproof.calls.building import BuiltLibrary
from crossproof.calls.requests import Location
from crossproof.config.project import Tolerance
from crossproof.formats.bundle.archive import BundleFiles, write_bundle
from crossproof.formats.bundle.manifest import BundledCase, Manifest, Runnable
from crossproof.formats.results import Failure, PlanRecord
from crossproof.package.manifests import bundled_image, manifest_for
from crossproof.tensors.spec import Array, OutputSpec, Signature, zeros

_MAX_HISTORY_BYTES = 256 << 20
_NOTHING = OutputSpec(dtype="uint8", shape=(0,))


class History:
    """Every request of one run that changes the target, since the last call needs their state."""

    def __init__(self) -> None:
        self._requests = bytearray()
        self._is_whole = True
        self.seconds = 0.0

    def add(self, orders: bytes, seconds: float) -> None:
        self._is_whole &= len(self._requests) + len(orders) <= _MAX_HISTORY_BYTES
        self._requests += orders if self._is_whole else b""
        self.seconds += seconds

    def mark(self) -> "Moment":
        return Moment(self._requests, len(self._requests) if self._is_whole else None, self.seconds)


@dataclass(frozen=True)
class Moment:
    """A history, as far as one call."""

    requests: bytearray
    length: int | None
    """None if it had grown too long to keep."""
    seconds: float


@dataclass(frozen=True)
class Output:
    """Something that the last call wrote, and what it should be."""

    name: str
    location: Location
    expected: Array


def save_bundle(
    path: Path,
    library: BuiltLibrary,
    moment: Moment,
    outcome: Sequence[Output] | Failure,
    tolerance: Tolerance = Tolerance(),  # noqa: B008 - immutable
) -> Path:
    """`outcome` is what to compare, or else what a replay that runs to its end is to report."""
    if moment.length is None:
        raise UsageError(
            f"The test has passed over {format_size(_MAX_HISTORY_BYTES)}, too much for a bundle.",
            "Make the call in a test of its own, or after crossproof_target.reset().",
        )
    unchecked = outcome if isinstance(outcome, Failure) else None
    outputs = () if isinstance(outcome, Failure) else outcome
    reads = [requests.read(e.location, e.expected.shape, e.expected.dtype.name) for e in outputs]
    end = records.encode([]).removeprefix(records.MAGIC)
    script = [records.MAGIC, bytes(moment.requests[: moment.length]), *reads, requests.METRICS, end]
    specs = [
        OutputSpec(name=each.name, dtype=each.expected.dtype.name, shape=each.expected.shape)
        for each in outputs
    ]
    files = BundleFiles()
    with tempfile.TemporaryDirectory(prefix="case-", dir=library.workspace.work) as folder:
        inputs, expected = Path(folder, "inputs.bin"), Path(folder, "expected.bin")
        inputs.write_bytes(b"".join(script))
        expected.write_bytes(records.encode([e.expected for e in outputs] or [zeros(_NOTHING)]))
        work = Runnable(
            image=bundled_image(library.image, files, is_sized=False),
            inputs=files.add(inputs),
            expected=files.add(expected),
            reference="the test's expected values",
            signature=Signature(outputs=tuple(specs or [_NOTHING])),
            tolerance=tolerance,
            # The earlier calls have no time limit of their own here.
            timeout=min(library.case.timeout + 2 * moment.seconds, MAX_SECONDS),
            unchecked=unchecked and library.workspace.secrets.hidden_in(unchecked),
        )
        write_bundle(path, _manifest(library, work), files)
    return path


def _manifest(library: BuiltLibrary, work: Runnable) -> Manifest:
    case, digest = library.case, hashlib.sha256(work.model_dump_json().encode()).hexdigest()
    bundled = BundledCase(label=case.label, work=work, waivers=case.program.model.settings.waive)
    plan = PlanRecord(digest=digest, cases=(case.id,))
    return manifest_for(case.target, library.tools, [library.image], [bundled], plan)
