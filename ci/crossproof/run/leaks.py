"""Tells a heap that grows for ever from one that fills up, as a cache or a history does."""

from dataclasses import replace

from crossproof.base.wording import amount
from crossproof.formats.bundle.manifest import Finding
from crossproof.judge.diagnose.backtrace import backtrace_of
from crossproof.records import AfterCall, Stream
from crossproof.run.device import DeviceUnderTest
from crossproof.run.ending import written_so_far
from crossproof.run.invocation import Invocation

REPEATS = 512


def find_leak(device: DeviceUnderTest, invocation: Invocation, inspected: Stream) -> Finding | None:
    """`inspected` came from `invocation`. If its heap grew, the last call is repeated."""
    calls = inspected.after_calls
    if _growth(calls, since=0) <= 0:
        return None

    # A leak may well use up the heap or the time, so what the run wrote until then will do.
    longer = replace(invocation, trace=False).with_options(repeats=REPEATS, unguarded=True)
    stream, _ = device.launch(longer, written_so_far, lambda each: each.complete)
    calls = max(calls, stream.after_calls, key=len)
    half = (len(calls) - 1) // 2
    if (growth := _growth(calls, since=half)) <= 0:
        return None
    site = backtrace_of(invocation.image, [calls[-1].site - 2] if calls[-1].site else [])
    each_call = amount(max(round(growth / (len(calls) - 1 - half)), 1))
    lines = [f"Fault: the heap leaks. Each call leaves {each_call} more allocated."]
    if site.source:
        lines.append(f"The latest block that is never freed was allocated{site.where}.")
    return Finding(check="calls", message="\n".join(lines), source=site.source)


def _growth(calls: list[AfterCall], since: int) -> int:
    """Of the most that was in use, so that a buffer which fills and empties does not count."""
    sizes = [each.heap or 0 for each in calls]
    return max(sizes, default=0) - max(sizes[: since + 1], default=0)
