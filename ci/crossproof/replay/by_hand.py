"""Lays a case out in a folder that stays, to be run by hand or under gdb."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crossproof import records
from crossproof.base.errors import EnvironmentFailure, UsageError
from crossproof.base.hashing import short_hash
from crossproof.config.catalog import Catalog
from crossproof.execute.step import Limits, Step
from crossproof.formats.bundle.archive import Bundle
from crossproof.formats.bundle.manifest import BundledCase, Runnable
from crossproof.formats.results import Failure
from crossproof.run.bundles import RunOptions, require_consent
from crossproof.run.case import invocation_of, prefill_for
from crossproof.run.emulator import Emulator
from crossproof.run.invocation import IMAGE, case_folder
from crossproof.run.strict_alignment import emulator_for_cases
from crossproof.workspace.fetch import fetch_recipes
from crossproof.workspace.workspace import Workspace

_DEBUGGING = Limits(seconds=7 * 24 * 3600, output_bytes=64 << 20)


@dataclass(frozen=True)
class StagedCase:
    folder: Path
    emulator: Emulator
    entry: int
    arguments: Sequence[str]

    @property
    def image(self) -> Path:
        return self.folder / IMAGE

    def step(self, gdb_at: int | str | None = None) -> Step:
        if gdb_at is None:
            argv = self.emulator.command(IMAGE, self.entry, self.arguments)
        else:
            argv = self.emulator.gdb_command(IMAGE, self.entry, self.arguments, gdb_at)
        sandbox = self.emulator.sandbox(code=())
        return Step(argv, self.folder, self.emulator.env, limits=_DEBUGGING, sandbox=sandbox)


def stage_cases(
    workspace: Workspace, catalog: Catalog, bundles: Sequence[Bundle], options: RunOptions
) -> dict[str, StagedCase | Failure]:
    """Each chosen case in a folder under `OUT/cases`, or why it has nothing to run."""
    listed = {case.label.id: (each, case) for each in bundles for case in each.manifest.cases}
    chosen = options.selection.apply(list(listed))
    workspace.fresh_folder("cases")
    staged: dict[str, StagedCase | Failure] = {}
    for case_id, (bundle, case) in listed.items():
        if case_id not in chosen:
            continue
        if isinstance(case.work, Failure):
            staged[case_id] = case.work
        else:
            emulator = fetch_emulator(workspace, catalog, bundle, options)
            name = f"{bundle.manifest.target}-{short_hash(case_id)}"
            staged[case_id] = _stage(workspace, name, emulator, bundle, case)
    return staged


def fetch_emulator(
    workspace: Workspace, catalog: Catalog, bundle: Bundle, options: RunOptions
) -> Emulator:
    choice = bundle.manifest.emulator
    require_consent(workspace, catalog, bundle, options)
    fetched = fetch_recipes(workspace, catalog, [choice.recipe])
    emulator = emulator_for_cases(workspace, catalog, fetched, choice)
    if isinstance(emulator, Failure):
        raise EnvironmentFailure(emulator.message)
    return emulator


def _prefill(bundle: Bundle, work: Runnable) -> list[records.Call]:
    try:
        expected = records.decode_calls(bundle.file(work.expected).read_bytes())
    except records.MalformedStream as error:
        raise UsageError(
            f"The bundle's expected outputs are unreadable: {error}.", "Package it again."
        ) from error
    return prefill_for(expected)


def _stage(
    workspace: Workspace,
    stem: str,
    emulator: Emulator,
    bundle: Bundle,
    listed: BundledCase,
) -> StagedCase:
    work = listed.work
    assert not isinstance(work, Failure)
    prefill = _prefill(bundle, work) if isinstance(work, Runnable) else None
    invocation = replace(invocation_of(bundle, listed), prefill=prefill)
    case = case_folder(emulator.with_plugin_files(invocation))
    folder = workspace.output.new_case(stem, [*case.linked, *case.copied, *case.written])
    # Copies in place of links, since the unpacked bundle lasts only until the next run.
    replace(case, linked={}).fill(folder)
    for name, original in case.linked.items():
        shutil.copy(original, folder / name)
    return StagedCase(folder, emulator, work.image.entry, list(case.arguments))
