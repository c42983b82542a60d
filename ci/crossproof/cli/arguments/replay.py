"""`replay`."""

import argparse
from pathlib import Path

from crossproof.cli.arguments import reports, shared


def add_flags(commands: shared.Commands) -> None:
    replay = commands["replay"]
    replay.add_argument(
        "bundles",
        nargs="+",
        metavar="BUNDLE",
        help="a file, a zip, a folder, an https or s3 URL, or the URL of a GitHub Actions run",
    )
    replay.add_argument(
        "--artifact",
        dest="artifacts",
        action="append",
        metavar="NAME",
        help="only this artifact of the run; may be a glob, and may be repeated",
    )
    replay.add_argument(
        "--allow-native",
        action="store_true",
        help="trust a bundle whose code would run natively, unconfined, or able to read a licence",
    )
    shared.add_allow_empty_flag(replay)
    shared.add_case_flags(replay)
    shared.add_docker_flag(replay)
    reports.add_profile_flag(replay)
    reports.add_report_flags(replay)

    other = replay.add_argument_group("another model, for a runner that loads one at run time")
    other.add_argument("--model", type=Path, metavar="FILE", help="the model to run")
    other.add_argument(
        "--inputs",
        metavar="SET",
        help="a generated set or a file, of which the first call is made; "
        "default: the one chosen case's if they fit, or ones",
    )
    other.add_argument(
        "--expected",
        type=Path,
        action="append",
        metavar="FILE",
        help="a .npz file, or a .npy file for each output; without it nothing can pass; "
        "the tolerance is that of the chosen cases' one model, or the default",
    )

    debugging = replay.add_argument_group("debugging")
    modes = debugging.add_mutually_exclusive_group()
    modes.add_argument(
        "--print-command",
        action="store_true",
        help="lay each case out in OUT/cases and print its emulator command; run nothing",
    )
    modes.add_argument("--gdb", action="store_true", help="start one case, and wait for gdb")
    debugging.add_argument(
        "--gdb-port",
        type=_port,
        metavar="PORT",
        help="wait on this local port, which any user can reach; default: a private socket",
    )


def _port(text: str) -> int:
    if text.isdecimal() and 0 < int(text) < 1 << 16:
        return int(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not a port from 1 to 65535")
