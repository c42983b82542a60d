"""`crossproof docs`."""

from argparse import Namespace
from pathlib import PurePath

from crossproof.base.errors import ExitStatus, UsageError, choices_remedy
from crossproof.base.locations import data_root
from crossproof.cli import common


def run(arguments: Namespace) -> ExitStatus:
    pages = {path.stem: path for path in (data_root() / "docs").rglob("*.md")}
    if arguments.page is None:
        width = max(map(len, pages))
        for name, path in sorted(pages.items()):
            title = path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
            common.console().out(f"{name:{width}}  {title}")
        return ExitStatus.PASSED
    # Pages link to each other as in `../reference/keys.md#ci`.
    name = PurePath(arguments.page.partition("#")[0].lower()).stem
    if name not in pages:
        raise UsageError(f"The manual has no page '{arguments.page}'.", choices_remedy(name, pages))
    common.console().out(pages[name].read_text(encoding="utf-8"), end="")
    return ExitStatus.PASSED
