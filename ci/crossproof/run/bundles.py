"""Runs the cases of some bundles. A local test, a CI job and a replay all come through here."""

import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from crossproof.base.errors import UsageError
from crossproof.base.hashing import short_hash
from crossproof.config.catalog import Catalog
from crossproof.execute import sandbox
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, StandaloneRun
from crossproof.formats.results import Failure, Result, Results
from crossproof.judge.verdict import judge_failure
from crossproof.plan.selection import EVERYTHING, Selection
from crossproof.run.case import run_case
from crossproof.run.emulator import Emulator, checked_launcher, find_emulator
from crossproof.run.launch import can_confine
from crossproof.run.shared_qemu.driver import WarmPool
from crossproof.run.standalone.case import run_standalone_case
from crossproof.workspace.fetch import fetch_recipes
from crossproof.workspace.workspace import Workspace

_LEAST_CASES_TO_SHARE = 8


@dataclass(frozen=True)
class RunOptions:
    selection: Selection = EVERYTHING
    timeout: float | None = None
    allow_native: bool = False


def run_bundles(
    workspace: Workspace, catalog: Catalog, bundles: Sequence[Bundle], options: RunOptions
) -> Results:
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
    emulators = {key: find_emulator(catalog, fetched, choice) for key, choice in choices.items()}
    workspace.fresh_folder("logs")

    counts = Counter(bundle.folder for bundle, _ in cases.values())
    pools = {
        key: WarmPool(workspace.work, workspace.jobs)
        for key, emulator in emulators.items()
        if isinstance(emulator, Emulator) and _may_share(workspace, emulator, counts[key])
    }

    def judged(bundle: Bundle, case: BundledCase) -> tuple[Result, str]:
        if isinstance(case.work, Failure):
            return judge_failure(case, case.work), case.work.log
        emulator, timeout = emulators[bundle.folder], options.timeout
        if isinstance(emulator, Failure):
            return judge_failure(case, emulator), ""
        if isinstance(case.work, StandaloneRun):
            return run_standalone_case(workspace, emulator, bundle, case, timeout)
        return run_case(workspace, emulator, bundle, case, timeout, pools.get(bundle.folder))

    def run(case_id: str) -> Result:
        started = time.perf_counter()
        result, log = judged(*cases[case_id])
        return _with_log(workspace, result.timed(time.perf_counter() - started), log)

    with ExitStack() as cleanup:
        for pool in pools.values():
            cleanup.enter_context(closing(pool))
        results = workspace.each("Running", run, cases)
    targets = {bundle.manifest.target: bundle.manifest.record for bundle in bundles}
    return Results(results=tuple(results.values()), targets=targets)


def _may_share(workspace: Workspace, emulator: Emulator, cases: int) -> bool:
    return (
        cases >= _LEAST_CASES_TO_SHARE
        and emulator.launcher.warm
        and emulator.is_all_in_the_store
        and not workspace.container_digest
        and not os.environ.get("CROSSPROOF_RUN_ALONE")
    )


def require_consent(
    workspace: Workspace, catalog: Catalog, bundle: Bundle, options: RunOptions
) -> None:
    launcher = checked_launcher(catalog, bundle.manifest.emulator)
    if options.allow_native:
        return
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
        "If you trust where it came from, pass --allow-native. --docker confines it.",
    )


def _with_log(workspace: Workspace, result: Result, log: str) -> Result:
    if not log:
        return result
    # The id may come from someone else's bundle, so it is never used as a path.
    readable = re.sub(r"[^A-Za-z0-9_-]+", ".", result.id).strip(".")[:150]
    name = workspace.write_log(f"{readable}.{short_hash(result.id)[:8]}", log)
    return result.model_copy(update={"log": name})
