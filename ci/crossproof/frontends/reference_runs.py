"""A ReferenceJob's runs, in order, for a `reference` command to fill in."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crossproof import records
from crossproof.formats.jobs import ReferenceJob
from crossproof.formats.traces import Trace
from crossproof.tensors.state import fed


@dataclass
class Run:
    name: str
    """As in the job's `outputs`."""
    inputs: records.Call
    is_first: bool
    """Of its case."""
    wants_trace: bool
    outputs: records.Call | None = None
    trace: Trace = ()


def runs_of(job: ReferenceJob, folder: Path) -> Iterator[Run]:
    """What the caller sets in each is written before the next comes."""
    earlier: records.Call | None = None
    room = 0
    for index, (source, name) in enumerate(zip(job.inputs, job.outputs, strict=True)):
        inputs = records.decode_tensors((folder / source).read_bytes())
        if is_first := not (index and job.calls and job.calls[index]):
            room = job.trace_bytes if job.traces else 0
        elif earlier is not None:
            inputs = fed(inputs, earlier, job.state)
        yield (run := Run(name, inputs, is_first, wants_trace=room > 0))
        if (earlier := run.outputs) is not None:
            (folder / name).write_bytes(records.encode(earlier))
        if run.wants_trace and run.trace:
            room -= (folder / job.traces[index]).write_bytes(records.encode_trace(run.trace, {}))
