"""The commands that make and describe targets."""

from crossproof.cli.arguments import shared


def add_flags(commands: shared.Commands) -> None:
    flags = commands["flags"]
    shared.add_target_flags(flags)
    shared.add_out_flag(flags)
    flags.add_argument(
        "--standalone", action="store_true", help="link a program that has its own main"
    )
    flags.add_argument(
        "--cxx-library", action="store_true", help="also build libstdc++, for bare metal"
    )

    target = commands["target"]
    target.add_argument("action", choices=["import-clinfo"], help="read an OpenCL device's limits")
    target.add_argument("file", metavar="FILE", help="clinfo's output, or - for standard input")
    target.add_argument("--name", help="the target's name; by default, made from the device's")
    target.add_argument(
        "--device",
        metavar="NUMBER|TEXT",
        help="a position from 0, or part of a name; needed if the devices differ",
    )
    target.add_argument(
        "--out", metavar="FILE", help="default: targets/NAME/target.yaml; - for standard output"
    )
    target.add_argument("--force", action="store_true", help="replace a file that differs")
