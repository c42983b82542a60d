"""What it means for a case that its guest asked for files that it was not given."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TypeVar

from crossproof.base.wording import at_most
from crossproof.execute.file_watch import CHANGE, CREATE, PEEK, READ, STAT
from crossproof.execute.sandbox import SYSTEM
from crossproof.execute.step import Step
from crossproof.formats.results import Failure, Result
from crossproof.run.invocation import CaseFolder

Told = TypeVar("Told", Failure, Result)
Requests = Sequence[tuple[str, str]]

_PATHS_SHOWN = 5
# Its own streams, and where the C library looks for its locale.
_HARMLESS = (
    *("/dev/fd", "/dev/null", "/dev/stderr", "/dev/stdin", "/dev/stdout"),
    *("/usr/lib/locale", "/usr/share/locale", "/usr/share/locale-langpack"),
)
_REMEDY = (
    "A case sees only its own folder. List what the model reads under its `files`, and open each "
    "by its path within the project, never an absolute one."
)


@dataclass(frozen=True)
class GuestAccess:
    """The files that a guest asked for beyond its case's, as it spelt them."""

    refused: tuple[str, ...] = ()
    """Outside its folder. Each exists, or would have been made."""
    absent: tuple[str, ...] = ()
    """They were not there, or their folder was not."""
    system: tuple[str, ...] = ()
    """What it could learn of all the same: the system's files, and whether another exists."""

    @property
    def is_repeatable(self) -> bool:
        """Whether the run saw nothing but what its cache key has."""
        return not (self.refused or self.absent or self.system)

    def refusal(self) -> str:
        remedy = f"{_REMEDY} It may write only in that folder."
        return f"It tried to use {_listed(self.refused)}, outside its case.\n{remedy}"

    def noted_in(self, told: Told) -> Told:
        """A model may do without a file, so an absent one is only a likely cause."""
        if not self.absent:
            return told
        note = f"It tried to use {_listed(self.absent)}, which its case does not have."
        if isinstance(told, Result) and told.status == "pass":
            return told.model_copy(update={"warnings": (*told.warnings, note)})
        return told.model_copy(update={"message": f"{told.message}\n{note} {_REMEDY}"})


def guest_requests(requests: Requests, start: Sequence[str], result: str) -> Requests:
    """Those from the first for any of `start`. With no `start`, the image is the program.

    Until the harness makes its `result`, a PEEK or a STAT is taken for the loader's.
    """
    marks, own = set(map(os.path.normpath, start)), []
    has_started, in_main = not marks, False
    for path, use in requests:
        has_started |= os.path.normpath(path) in marks
        in_main |= path == result
        if has_started and (in_main or use not in (PEEK, STAT)):
            own.append((path, use))
    return own


def sort_requests(requests: Requests, step: Step, case: CaseFolder) -> GuestAccess:
    """A file that the project has, and the case does not, counts as refused.

    That is for a reference: it and the target could otherwise agree on doing without the file.
    """
    project = case.project
    folder, readable = step.cwd, step.sandbox.readable if step.sandbox else ()
    code, own = set(map(os.path.normpath, case.linked)), _own_files(requests, case)
    found: dict[str, dict[str, None]] = {"refused": {}, "absent": {}, "system": {}}
    for written, use in requests:
        name = os.path.normpath(written)
        if (name in own and name not in code) or _is_under(name, _HARMLESS):
            continue
        if use not in (CHANGE, CREATE) and (name in code or _is_under(name, readable)):
            continue
        kind = _kind(os.path.realpath(folder / written), use, folder, readable)
        may_be_declared = kind == "absent" and not _is_under(name, ["", ".."])
        if project and may_be_declared and use != CREATE and os.path.exists(project / name):  # noqa: PTH110
            kind = "refused"
        if kind:
            found[kind][written] = None
    return GuestAccess(**{kind: tuple(paths) for kind, paths in found.items()})


def _own_files(requests: Requests, case: CaseFolder) -> set[str]:
    """What its folder had, or what it made there. Either may be gone by now."""
    given = [PurePath(each) for each in (*case.copied, *case.written)]
    own = {".", *(str(each) for path in given for each in (path, *path.parents))}
    made: set[str] = set()
    read = {written for written, use in requests if use == READ}
    for written, use in requests:
        path = PurePath(os.path.normpath(written))
        if use == CREATE and str(path.parent) in own and path.name != "..":
            made |= {str(path)} - own
            own.add(str(path))
        elif use == CHANGE and str(path.parent) in made and str(path) not in read:
            own.add(str(path))  # It clears up a link or a temporary file, whose making is not seen.
    return own


def _kind(path: str, use: str, folder: Path, readable: Sequence[Path]) -> str:
    """The field of GuestAccess that it belongs in, if any. `path` has no link in it."""
    # Path.exists raises on an overlong name.
    if not os.path.exists(os.path.dirname(path) if use == CREATE else path):  # noqa: PTH110, PTH120
        return "absent"
    if _is_under(path, [os.path.realpath(folder)]):
        return ""
    if use in (CHANGE, CREATE):
        return "refused"
    if _is_under(path, map(os.path.realpath, readable)):
        return ""
    if use == STAT or _is_under(path, map(os.path.realpath, SYSTEM)):
        return "system"
    # The C library copes without its settings, as in a bare container.
    return "absent" if use == PEEK and _is_under(path, ["/etc"]) else "refused"


def _is_under(path: str, tops: Iterable[str | Path]) -> bool:
    return any(f"{path}/".startswith(f"{top}/") for top in tops)


def _listed(paths: Sequence[str]) -> str:
    return ", ".join(at_most(_PATHS_SHOWN, [repr(each[:300]) for each in paths]))
