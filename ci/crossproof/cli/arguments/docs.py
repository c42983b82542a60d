"""`docs`."""

from crossproof.cli.arguments import shared


def add_flags(commands: shared.Commands) -> None:
    commands["docs"].add_argument(
        "page", nargs="?", metavar="PAGE", help="such as tutorial or keys; default: list them"
    )
