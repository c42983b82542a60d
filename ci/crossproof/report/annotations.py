"""GitHub's annotations: workflow commands that put a failure on its line of source."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from crossproof.base.wording import counted
from crossproof.formats.results import Result, Results
from crossproof.formats.results_file import PAGE_FILE
from crossproof.report import sentences
from crossproof.report.replay_command import replay_command
from crossproof.report.text import printable, shortened

_MAX_SHOWN = 10  # GitHub drops a step's further errors without a word.
_MAX_CHARACTERS = 2500
_MAX_COMMANDS = 3
_MAX_TITLE = 200
_NOT_THE_PROJECT = ("work/", "crossproof/runners/", "crossproof/targets/", "crossproof-home/")
_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})

_Place = tuple[str, int]
"""A file in the repository and a line. Empty and 0 where they are not known."""


def render(results: Results, out: Path) -> list[str]:
    """One for each line at fault, however many cases it fails. Those with a line come first."""
    groups: dict[tuple[_Place, str, str], list[Result]] = {}
    for result in results.results:
        if result.failed and not result.annotated:
            place = _place(result, results)
            key = place, result.status, "" if place[0] else result.message
            groups.setdefault(key, []).append(result)
    commands = [_command(problem, title="crossproof") for problem in results.problems]
    for (place, _, _), group in sorted(groups.items(), key=lambda item: not item[0][0][1]):
        commands.append(_for_group(group, place, results, out))
    if len(commands) > _MAX_SHOWN:
        more = counted(len(commands) - _MAX_SHOWN + 1, "more failure")
        commands[_MAX_SHOWN - 1 :] = [_command(f"{PAGE_FILE} has {more}.", title="crossproof")]
    return commands


def _place(result: Result, results: Results) -> _Place:
    """The line at fault if it is in the repository, or else the model's file."""
    record = results.targets.get(result.target)
    folder = (record.project_folder if record else None) or "."
    candidates = [(result.model, 0)]
    source = result.details.source if result.details else None
    if source and not source.file.startswith(_NOT_THE_PROJECT):
        candidates.insert(0, (source.file, max(source.line, 0)))
    for file, line in candidates:
        path = posixpath.normpath(posixpath.join(folder, file))
        if file and not path.startswith(("/", "../")):
            return path, line
    return "", 0


def _for_group(group: Sequence[Result], place: _Place, results: Results, out: Path) -> str:
    first = group[0]
    others = f" and {len(group) - 1:,} more" if len(group) > 1 else ""
    title = f"{first.status}: {first.id[:_MAX_TITLE]}{sentences.stand_in_label(first)}{others}"
    commands = [f"$ {replay_command(results, each, out)}" for each in group[:_MAX_COMMANDS]]
    message = "\n".join([shortened(first.message, _MAX_CHARACTERS), *commands])
    return _command(message, file=place[0], line=str(place[1] or ""), title=title)


def _command(message: str, **properties: str) -> str:
    settings = ",".join(
        f"{name}={printable(value).translate(_IN_PROPERTIES)}"
        for name, value in properties.items()
        if value
    )
    return f"::error {settings}::{printable(message).translate(_IN_MESSAGES)}"
