"""`--docker`."""

from argparse import ArgumentParser

from crossproof.cli.arguments import shared


def add_flags(commands: shared.Commands) -> None:
    """This area has a flag, and no command."""


def add_docker_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--docker", action="store_true", help="run compilers and emulators in a container"
    )
