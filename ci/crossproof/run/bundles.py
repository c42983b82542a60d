"""Runs the cases of some bundles. A local test, a CI job and a replay all come through here."""

import logging
import math
import re
import time
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from crossproof.base.errors import UsageError
from crossproof.base.hashing import short_hash
from crossproof.config.catalog import Catalog
from crossproof.execute import sandbox
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, Runnable, StandaloneRun
from crossproof.formats.results import Failure, Result, Results
from crossproof.judge.verdict import judge_failure
from crossproof.plan.selection import EVERYTHING, Selection
from crossproof.run.case import run_case
from crossproof.run.device import device_for
from crossproof.run.emulator import checked_launcher, reads_licence
from crossproof.run.fresh_process import can_confine
from crossproof.run.profiling.counting import profiled
from crossproof.run.qemu_plugins import build_plugin
from crossproof.run.standalone.case import run_standalone_case
from crossproof.run.strict_alignment import emulator_for_cases
from crossproof.workspace.fetch import fetch_recipes
from crossproof.workspace.workspace import Workspace

_log = logging.getLogger(__name__)
# A case with more would outstay a shared emulator, and run again.
_LONG_TRACE_BYTES = 256 << 10


@dataclass(frozen=True)
class RunOptions:
    """Which of a bundle's cases to run, and under what limits."""

    selection: Selection = EVERYTHING
    timeout: float | None = None
    allow_native: bool = False
    profile: bool = False


def run_bundles(
    workspace: Workspace, catalog: Catalog, bundles: Sequence[Bundle], options: RunOptions
) -> Generator[Result, None, None]:
    """Yields each result as its case ends. Closing the iterator early cancels the run."""
    for bundle in bundles:
        require_consent(workspace, catalog, bundle, options)
    listed = [(bundle, case) for bundle in bundles for case in bundle.manifest.cases]
    chosen = options.selection.apply([case.label.id for _, case in listed])
    cases = {case.label.id: (bundle, case) for bundle, case in listed if case.label.id in chosen}
    choices = {
        bundle.folder: bundle.manifest.emulator
        for bundle, case in cases.values()
        if not isinstance(case.work, Failure)
    }
    fetched = fetch_recipes(workspace, catalog, [choice.recipe for choice in choices.values()])
    emulators = {
        key: emulator_for_cases(workspace, catalog, fetched, choice)
        for key, choice in choices.items()
    }
    workspace.fresh_folder("logs")

    counts = Counter(bundle.folder for bundle, _ in cases.values())
    devices = {
        key: each if isinstance(each, Failure) else device_for(workspace, each, counts[key])
        for key, each in emulators.items()
    }

    running = (each for each in devices.values() if not isinstance(each, Failure))
    wants_plugin = options.profile and any(each.emulator.takes_plugins for each in running)
    plugin = build_plugin(workspace, catalog, "profiler") if wants_plugin else None

    def judged(bundle: Bundle, case: BundledCase) -> tuple[Result, str]:
        if isinstance(case.work, Failure):
            return judge_failure(case, case.work), case.work.log
        if isinstance(device := devices[bundle.folder], Failure):
            return judge_failure(case, device), ""
        device = device.with_last_driver() if _length(bundle, case) > _LONG_TRACE_BYTES else device
        run_one = run_standalone_case if isinstance(case.work, StandaloneRun) else run_case
        result, log = run_one(device, bundle, case, options.timeout)
        if options.profile:
            result = profiled(result, device, bundle, case, plugin, options.timeout)
        return result, log

    def run(case_id: str) -> Result:
        started = time.perf_counter()
        result, log = judged(*cases[case_id])
        _log.debug("%s: %s", result.status, case_id)
        return _with_log(workspace, result.timed(time.perf_counter() - started), log)

    with ExitStack() as cleanup:
        for device in devices.values():
            if not isinstance(device, Failure):
                cleanup.callback(device.close)
        # The longest first, so that no core is left waiting for one at the end. This also keeps
        # traced cases together, and only those with the same command can share an emulator.
        order = sorted(cases, key=lambda each: -_length(*cases[each]))
        finished = cleanup.enter_context(
            closing(workspace.as_each_ends("Running", run, order, "case"))
        )
        yield from (result for _, result in finished)


def _length(bundle: Bundle, case: BundledCase) -> float:
    """A guess at how long it runs: the bytes of its layers, unless it is a whole sequence."""
    work = case.work
    if isinstance(work, Runnable) and work.is_sequence and not work.max_instructions:
        return math.inf
    first = work.trace.file if isinstance(work, Runnable) and work.trace else None
    return bundle.file(first).stat().st_size if first else 0


def collect(bundles: Sequence[Bundle], arriving: Generator[Result, None, None]) -> Results:
    """All the results, in the bundles' own order."""
    with closing(arriving):  # Or an interrupt between two results would leave the cases running.
        by_id = {result.id: result for result in arriving}
    listed = dict.fromkeys(case.label.id for each in bundles for case in each.manifest.cases)
    targets = {bundle.manifest.target: bundle.manifest.record for bundle in bundles}
    return Results(results=tuple(by_id[each] for each in listed if each in by_id), targets=targets)


def require_consent(
    workspace: Workspace, catalog: Catalog, bundle: Bundle, options: RunOptions
) -> None:
    launcher = checked_launcher(catalog, bundle.manifest.emulator)
    if options.allow_native:
        return
    remedy = "If you trust where it came from, pass --allow-native."
    if reads_licence(catalog, bundle.manifest.emulator):
        danger = "could read the licence of Cadence's simulator"
        raise UsageError(f"The bundle for {bundle.manifest.target} {danger}.", remedy)
    if launcher.native:
        danger = "would run as a program on this machine"
    elif not (launcher.confined or workspace.container_digest):
        danger = "could read and change your files, since its launcher is not `confined`"
    elif not can_confine(workspace):
        danger = f"could read and change your files. To confine it, {sandbox.obstacle()}"
    else:
        return
    raise UsageError(
        f"The bundle for {bundle.manifest.target} {danger}.",
        f"{remedy} --docker confines it.",
    )


def _with_log(workspace: Workspace, result: Result, log: str) -> Result:
    if not log:
        return result
    # The id may come from someone else's bundle, so it is never used as a path.
    readable = re.sub(r"[^A-Za-z0-9_-]+", ".", result.id).strip(".")[:150]
    name = workspace.write_log(f"{readable}.{short_hash(result.id)[:8]}", log)
    return result.model_copy(update={"log": name})
