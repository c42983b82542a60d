"""`crossproof durations`."""

from argparse import Namespace
from pathlib import Path

from crossproof.base.errors import ExitStatus, UsageError
from crossproof.base.files import shown
from crossproof.base.wording import counted
from crossproof.cli import common
from crossproof.config.project_file import load_project
from crossproof.formats.results_file import RESULTS_FILE, find_results, read_results
from crossproof.plan.shards.durations import Durations
from crossproof.plan.shards.durations_file import configured_file, read_durations, write_durations
from crossproof.plan.shards.refresh import refresh

_DEFAULT_NAME = "crossproof-durations.json"
_NOT_TIMED = "A case is not timed if it fails or comes from the cache, which --no-cache avoids."


def run(arguments: Namespace) -> ExitStatus:
    project = load_project(arguments.config)
    named: Path | None = arguments.durations or configured_file(project)
    path = named or project.root / _DEFAULT_NAME
    old = read_durations(path) if path.exists() else Durations({})
    files = dict.fromkeys(file for each in arguments.paths for file in find_results(each))
    where = ", ".join(map(str, arguments.paths))
    if not files:
        raise UsageError(f"There is no {RESULTS_FILE} in {where}.", "Run `crossproof test` first.")
    new = refresh(old, [read_results(file) for file in files], prune=arguments.prune)
    if not (new.measured or old.recorded):
        raise UsageError(f"No case in {where} has a time.", _NOT_TIMED)

    timed = f"{counted(new.measured, 'case')} timed"
    if new.durations.recorded == old.recorded:
        common.say(f"{shown(path)} is unchanged: {timed}.")
    else:
        write_durations(new.durations, path)
        removed = f", {new.unplanned:,} removed" if arguments.prune else ""
        common.say(
            f"Wrote {shown(path)}: {timed}, {new.added:,} new, {new.changed:,} changed{removed}."
        )
    if new.unknown:
        common.say(f"{counted(new.unknown, 'planned case')} will be estimated. {_NOT_TIMED}")
    elif not new.measured:
        common.say(_NOT_TIMED)
    if new.unplanned and not arguments.prune:
        common.say(
            f"--prune would remove {counted(new.unplanned, 'case')} that no run here planned."
        )
    if not named:
        common.say(f"To use it, put `durations: {_DEFAULT_NAME}` in the config.")
    return ExitStatus.PASSED
