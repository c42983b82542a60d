"""The commands that set a project and its CI up."""

from crossproof.cli.arguments import shared


def add_flags(commands: shared.Commands) -> None:
    init = commands["init"]
    init.add_argument(
        "--install",
        metavar="URL|PATH",
        help="where CI gets crossproof; default: the git URL that this one came from, if any",
    )
    init.add_argument(
        "--target",
        dest="targets",
        type=lambda text: text.split(","),
        action="extend",
        metavar="NAME",
        help="may be repeated; default: the usual ones",
    )
    init.add_argument(
        "--schema",
        action="store_true",
        help="only write or renew the config's JSON Schema, as after an upgrade",
    )

    workflow = commands["workflow"]
    workflow.add_argument(
        "--check", action="store_true", help="write nothing, and exit with 1 if it is out of date"
    )

    matrix = commands["matrix"]
    shared.add_target_flags(matrix)
    matrix.add_argument(
        "--fork", action="store_true", help="as for a fork's pull request; default: from the event"
    )
    matrix.add_argument(
        "--github-output", action="store_true", help="also write the step's outputs and summary"
    )
