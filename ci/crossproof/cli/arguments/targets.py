"""The command that makes targets."""

from crossproof.cli.arguments import shared


def add_flags(commands: shared.Commands) -> None:
    target = commands["target"]
    target.add_argument("action", choices=["import-clinfo"])
    target.add_argument("file", metavar="FILE", help="clinfo's output, or - for standard input")
    target.add_argument("--name", help="the target's name; by default, made from the device's")
    target.add_argument(
        "--device", metavar="NUMBER|TEXT", help="which device, by position or part of its name"
    )
    target.add_argument(
        "--out", metavar="FILE", help="default: targets/NAME/target.yaml; - for standard output"
    )
    target.add_argument("--force", action="store_true", help="replace a file that differs")
