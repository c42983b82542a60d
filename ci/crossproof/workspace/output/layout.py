"""What crossproof writes in an output folder, and under which names."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from crossproof.formats.results_file import JUNIT_FILE, PAGE_FILE, RESULTS_FILE

MARKER = ".made-by-crossproof"
"""Lists the files that crossproof wrote in the folder that holds it."""
BUNDLES = "bundles"
PREVIOUS_RESULTS = f"{RESULTS_FILE}.previous"
REPORTS = (RESULTS_FILE, JUNIT_FILE, PAGE_FILE, PREVIOUS_RESULTS)
DISCARDED = "discarded-"
"""Begins the name of a folder in `work` that is being deleted."""


@dataclass(frozen=True)
class FolderKind:
    """What one folder may hold, as patterns over its paths. An empty folder's ends in a slash."""

    made: re.Pattern[str]
    """What a run may write there without naming it first."""
    in_the_way: re.Pattern[str]
    """Someone else's file at such a path would be overwritten, or taken for the run's own."""
    named: tuple[str, bytes] | None = None
    """The suffix and the first bytes of the files that a run does name first."""
    is_incremental: bool = False
    """A run builds on what the last one left."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{each})" for each in patterns or ["(?!)"]), re.DOTALL)


_NAME, _HASH = "[^/]+", "[0-9a-f]{12}"
_WORK_FOLDERS = (
    "(bundles|crate-builds|crates|downloads|engines|generated|last-bundles|last-generated|objects"
    "|references|twins)"
)
_SCRATCH = _any_of(
    f"{_WORK_FOLDERS}(/(.*/)?)?",
    rf"objects/{_NAME}/({_HASH}-{_NAME}|cc\w{{6}}(\.{_NAME})?)",
    f"((last-)?generated|references|engines|crates)/{_NAME}/{_NAME}/.+",
    r"(last-)?bundles/\d+/[0-9a-f]{64}",
    rf"(downloads/\d+|twins/(work|images|builds)|crate-builds/{_NAME}-{_HASH})(/.*)?",
    rf"(case-|warm-|{DISCARDED})\w{{8}}/.*",
    rf"withdrawn-{_NAME}\.tar\.gz",
)
_SITE = f"{_NAME}/{_NAME}/{_NAME}"

KINDS = {
    "work": FolderKind(_SCRATCH, _SCRATCH),
    "logs": FolderKind(_any_of(rf"([\w.-]*\.[0-9a-f]{{8}}|{_HASH})\.log"), _any_of()),
    "images": FolderKind(
        _any_of(".*/", rf"{_NAME}/{_NAME}/({_NAME}\.so(\.\d+)*|cc\w{{6}}\.{_NAME})"),
        _any_of(),
        named=(".elf", b"\x7fELF"),
    ),
    "builds": FolderKind(
        _any_of(".*/", f"{_SITE}/(build|crossproof)/.+", f"crate-builds/{_NAME}-{_HASH}/.+"),
        _any_of(
            f"{_SITE}/(build|crossproof(/.+)?)",
            rf"{_SITE}/build/.*(\.(a|d|elf|o|obj|rlib|so|ninja|cmake)|CMakeCache\.txt)",
        ),
        is_incremental=True,
    ),
    "cases": FolderKind(
        _any_of(rf"{_NAME}-{_HASH}(-\d+)?/(runner\.elf|(inputs|prefill|model)\.bin)?"), _any_of()
    ),
    "outputs": FolderKind(_any_of(), _any_of(), named=(".npz", b"PK")),
}


def is_run_folder(folder: Path) -> bool:
    """Whether runs fill it, so that a search for the user's sources and models must pass it by."""
    return folder.name in KINDS and os.path.lexists(folder / MARKER)
