"""What it means for a case that its guest asked for files that it was not given."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import TypeVar

from crossproof.diagnose.wording import at_most
from crossproof.execute import Step
from crossproof.execute.sandbox import SYSTEM
from crossproof.results import Failure, Result
from crossproof.run.invocation import CaseFolder

Told = TypeVar("Told", Failure, Result)
Requests = Sequence[tuple[str, bool]]

_PATHS_SHOWN = 5
# Its own streams, and where the C library looks for translations of its messages.
_HARMLESS = (
    *("/dev/fd", "/dev/null", "/dev/stderr", "/dev/stdin", "/dev/stdout"),
    *("/usr/share/locale", "/usr/share/locale-langpack"),
)
_REMEDY = (
    "A case sees only its own folder. List what the model reads under its `files`, and open each "
    "by its path within the project, never an absolute one."
)


@dataclass(frozen=True)
class GuestAccess:
    """Paths, as the guest spelt them."""

    refused: tuple[str, ...] = ()
    """Outside its folder. Each exists, or would have been made."""
    absent: tuple[str, ...] = ()
    """They were not there, or their folder was not."""
    system: tuple[str, ...] = ()
    """Of this machine, which an emulator has to be allowed to read."""

    @property
    def is_repeatable(self) -> bool:
        """Whether the run saw nothing but what its cache key has."""
        return not (self.refused or self.absent or self.system)

    def refusal(self) -> str:
        return f"It tried to use {_listed(self.refused)}, outside its case.\n{_REMEDY}"

    def noted_in(self, told: Told) -> Told:
        """A model may do without a file, so an absent one is only a likely cause."""
        if not self.absent:
            return told
        note = f"It tried to use {_listed(self.absent)}, which its case does not have."
        if isinstance(told, Result) and told.status == "pass":
            return told.model_copy(update={"warnings": (*told.warnings, note)})
        return told.model_copy(update={"message": f"{told.message}\n{note} {_REMEDY}"})


def guest_requests(requests: Requests, after: Sequence[str]) -> Requests:
    """Those that follow the first for any of `after`. With no `after`, all are the guest's."""
    if not after:
        return requests
    marks = {os.path.normpath(each) for each in after}
    return list(dropwhile(lambda request: os.path.normpath(request[0]) not in marks, requests))


def sort_requests(
    requests: Requests, step: Step, case: CaseFolder, project: Path | None = None
) -> GuestAccess:
    """A file that `project` has, and the case does not, counts as refused.

    That is for a reference: it and the target could otherwise agree on doing without the file.
    """
    folder, readable = step.cwd, step.sandbox.readable if step.sandbox else ()
    code = set(map(os.path.normpath, case.linked))
    made = (os.path.normpath(path) for path, changes in requests if changes)
    own = {*case.copied, *case.written, *made} - code
    found: dict[str, dict[str, None]] = {"refused": {}, "absent": {}, "system": {}}
    for written, changes in requests:
        name = os.path.normpath(written)
        stays_inside = not _is_under(name, ["", ".."])
        if (stays_inside and name in own) or _is_under(name, _HARMLESS):
            continue
        if not changes and (name in code or _is_under(name, readable)):
            continue
        kind = _kind(os.path.realpath(folder / written), changes, folder, readable)
        if kind == "absent" and project and stays_inside and os.path.isfile(project / name):  # noqa: PTH113
            kind = "refused"
        if kind:
            found[kind][written] = None
    return GuestAccess(**{kind: tuple(paths) for kind, paths in found.items()})


def _kind(path: str, changes: bool, folder: Path, readable: Sequence[Path]) -> str:
    """The field of GuestAccess that it belongs in, if any. `path` has no link in it."""
    # Path.exists raises on an overlong name.
    if not os.path.exists(os.path.dirname(path) if changes else path):  # noqa: PTH110, PTH120
        return "absent"
    if _is_under(path, [os.path.realpath(folder)]):
        return ""
    if changes:
        return "refused"
    if _is_under(path, map(os.path.realpath, readable)):
        return ""
    return "system" if _is_under(path, map(os.path.realpath, SYSTEM)) else "refused"


def _is_under(path: str, tops: Iterable[str | Path]) -> bool:
    return any(f"{path}/".startswith(f"{top}/") for top in tops)


def _listed(paths: Sequence[str]) -> str:
    return ", ".join(at_most(_PATHS_SHOWN, [repr(each[:300]) for each in paths]))
