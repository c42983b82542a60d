"""Names the folder whose path a build tool cannot take. The tool's own error seldom does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crossproof.base import locations
from crossproof.base.errors import UsageError
from crossproof.build.own.build_requests import EquippedRunner
from crossproof.formats.results import Failure

# To CMake or Ninja these are a list, a separator, a variable or a generator expression.
_NO_SOURCE = re.compile(r"[;\\|\r\n]|\$[(<]")
# CMake also writes the paths of its build and its compilers into scripts, unescaped. And a
# list is not split after a bracket that has no partner.
_NO_TOOL = re.compile(rf'{_NO_SOURCE.pattern}|"|\$(?:ENV|CACHE)?\{{|\[(?!.*\])|^[^[]*\]')
_NO_STORE = re.compile(rf"{_NO_TOOL.pattern}|[:$]")
_NO_BUILD = re.compile(rf"{_NO_TOOL.pattern}|[<>]")
# Whether these work depends on how a Makefile or a CMakeLists.txt is written.
_DOUBTFUL = re.compile(r"""[;\\|\r\n\t$"'`#:%*?<>()&[\]]""")


@dataclass(frozen=True)
class _Place:
    name: str
    path: Path
    refused: re.Pattern[str] | None
    remedy: str


def check_for_cmake(runner: EquippedRunner, out: Path) -> None:
    for place in _places(runner, out):
        if place.refused and (found := place.refused.search(str(place.path))):
            raise UsageError(
                f"Runner {runner.name} builds with CMake, which cannot take the {_text(found)!r} "
                f"in the path of {place.name}, {_culprit(place.path, found)!r}.",
                place.remedy,
            )


def with_path_hint(failure: Failure, runner: EquippedRunner, out: Path) -> Failure:
    """For a failed build, unless the source is to blame."""
    if failure.source and "No such file" not in failure.message:
        return failure
    for place in _places(runner, out):
        if found := list(_DOUBTFUL.finditer(str(place.path))):
            marks = ", ".join(dict.fromkeys(repr(each[0]) for each in found))
            hint = (
                f"\nThe path of {place.name} has {marks}, in {_culprit(place.path, found[-1])!r}, "
                f"which build tools may misread. {place.remedy}"
            )
            return failure.model_copy(update={"message": failure.message + hint})
    return failure


def _places(runner: EquippedRunner, out: Path) -> Iterator[_Place]:
    rename = "Rename that folder, or build a copy elsewhere."
    reinstall = "Install crossproof in another folder."
    yield _Place("crossproof's installation", locations.data_root(), _NO_TOOL, reinstall)
    yield _Place("the runner's sources", runner.named_folder, _NO_SOURCE, rename)
    yield _Place("the output folder", out, _NO_BUILD, "Give --out another folder.")
    yield _Place("the store", locations.home(), _NO_STORE, "Set CROSSPROOF_HOME to another folder.")
    yield _Place("the project", runner.tools.cwd, None, rename)


def _text(found: re.Match[str]) -> str:
    return "]" if found[0].endswith("]") else found[0]


def _culprit(path: Path, found: re.Match[str]) -> str:
    """The path as far as the folder that has it."""
    text = str(path)
    return text[: found.end()] + text[found.end() :].partition("/")[0]
