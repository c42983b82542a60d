"""`crossproof workflow`."""

import difflib
import shlex
from argparse import Namespace

from crossproof.base.errors import ExitStatus
from crossproof.base.files import shown
from crossproof.cli import common
from crossproof.config.project_file import load_project
from crossproof.github.workflow import generate


def run(arguments: Namespace) -> ExitStatus:
    workflow = generate(load_project(arguments.config))
    name, existing = shown(workflow.path), workflow.on_disk()
    if existing == workflow.text:
        common.say(f"{name} is up to date.")
        return ExitStatus.PASSED
    if not arguments.check:
        workflow.write()
        common.say(f"Wrote {name}")
        return ExitStatus.PASSED
    if existing is not None:
        old, new = existing.splitlines(), workflow.text.splitlines()
        for line in difflib.unified_diff(old, new, name, "generated", lineterm=""):
            common.say(line)
    config = ["--config", str(arguments.config)] if arguments.config else []
    common.say(f"{name} is {'missing' if existing is None else 'out of date'}.")
    common.say(f"Run `{shlex.join(['crossproof', 'workflow', *config])}`, and commit it.")
    return ExitStatus.FAILED
