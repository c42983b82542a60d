"""Runs a case under the plugin, and adds its functions and lines to its result."""

import struct
from collections import Counter
from dataclasses import replace
from pathlib import Path

from crossproof.base.wording import last_words
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, Runnable
from crossproof.formats.elf import Elf
from crossproof.formats.results import Failure, Result
from crossproof.judge.costs.functions import Counts, function_costs, line_counts
from crossproof.run.case import invocation_of
from crossproof.run.device import DeviceUnderTest
from crossproof.run.invocation import Invocation

_PLUGIN, _COUNTS = "crossproof-profiler.so", "crossproof-counts.bin"
_ROW = struct.Struct("=3Q")
_SLOWDOWN = 4
_BOUNDS = {
    "end": "crossproof_stop_counting",
    "pause": "crossproof_clock_stop",
    "resume": "crossproof_clock_start",
}
_NEEDS_QEMU = (
    "Its functions have no instructions, and its lines no coverage: that needs bare metal on QEMU."
)


def profiled(
    result: Result,
    device: DeviceUnderTest,
    bundle: Bundle,
    case: BundledCase,
    plugin: Path | Failure | None,
    timeout: float | None,
) -> Result:
    """The verdict stays, unless it is a pass and this machine cannot give what was asked for."""
    if result.profile is None or isinstance(case.work, Failure):
        return result
    invocation, counts, notes = invocation_of(bundle, case, timeout), None, (_NEEDS_QEMU,)
    if plugin and device.emulator.takes_plugins:
        calls = result.calls or 1
        invocation = replace(invocation, timeout=_SLOWDOWN * calls * invocation.timeout)
        counts = plugin if isinstance(plugin, Failure) else _count(device, invocation, plugin)
    if isinstance(counts, Failure):
        text = f"--profile failed. {counts.message}"
        if result.status != "pass" or not counts.cause:
            return result.model_copy(update={"warnings": (*result.warnings, text)})
        return result.model_copy(update={"status": "error", "message": text, "cause": counts.cause})

    names = invocation.network().symbols if isinstance(case.work, Runnable) else {}
    own = case.work.image.footprint.flash_symbols if case.work.image.footprint else {}
    found = {
        "functions": function_costs(invocation.image, counts, own.keys(), names),
        "lines": line_counts(invocation.image, counts) if counts else {},
    }
    profile = result.profile.model_copy(update=found)
    return result.model_copy(
        update={"profile": profile, "notes": (*result.notes, *(() if counts else notes))}
    )


def _count(device: DeviceUnderTest, invocation: Invocation, plugin: Path) -> Counts | Failure:
    addresses = {each.name: each.address for each in Elf.read(invocation.image).definitions}
    bounds = _BOUNDS | {"begin": "main" if invocation.is_standalone else "crossproof_engine_run"}
    if bounds["begin"] not in addresses:
        return Failure(status="error", message="The image has no symbols.")
    options = "".join(f",{key}={addresses.get(name, 1):#x}" for key, name in bounds.items())
    loaded = replace(invocation, libraries={**invocation.libraries, _PLUGIN: plugin})
    ran = device.run_with(loaded, ["-plugin", f"./{_PLUGIN},out={_COUNTS}{options}"], _COUNTS)
    if isinstance(ran, Failure):
        return ran
    if not ran.written or len(ran.written) % _ROW.size:
        message = f"With its plugin, QEMU {ran.outcome.summary}.{last_words(ran.outcome.output)}"
        return Failure(
            status="error", message=message, cause=None if ran.written == b"" else "environment"
        )
    counts = Counts(Counter(), Counter())
    for address, in_all, measured in _ROW.iter_unpack(ran.written):
        counts.in_all[address] += in_all
        counts.measured[address] += measured
    return counts
