"""The commands that fill and manage the store."""

from crossproof.cli.arguments import shared

_ACTIONS = (
    "list: what is installed, and which toolchain each target would use; "
    "remove NAME...: delete installs; "
    "pin URL|store:KEY|FILE...: print an archive's entry for a recipe; "
    "push NAME...: freeze installs in the private store; "
    "env NAME...: install them, and print their variables as export lines"
)


def add_flags(commands: shared.Commands) -> None:
    fetch = commands["fetch"]
    shared.add_target_flags(fetch)
    shared.add_docker_flag(fetch)

    toolchain = commands["toolchain"]
    toolchain.add_argument(
        "action", choices=["list", "remove", "pin", "push", "env"], help=_ACTIONS
    )
    toolchain.add_argument(
        "names", nargs="*", metavar="NAME", help="a recipe; --target stands for all of a target's"
    )
    shared.add_target_flags(toolchain)
    toolchain.add_argument(
        "--unused",
        action="store_true",
        help="remove: only the installs that no project uses any longer",
    )
    toolchain.add_argument(
        "--github", action="store_true", help="env: append to GITHUB_ENV and GITHUB_PATH"
    )
