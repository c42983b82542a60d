"""Flags that several commands take."""

import argparse
import math
import re
from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path

Commands = Mapping[str, ArgumentParser]
"""Each command's parser, by its name."""


def add_general_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="the config; default: crossproof.yaml, but none for `replay`",
    )
    parser.add_argument(
        "--jobs", "-j", type=_positive, metavar="N", help="processes at once; default: every core"
    )
    parser.add_argument("--offline", action="store_true", help="fail rather than use the network")
    parser.add_argument(
        "--verbose",
        "-v",
        action="store_true",
        help="show each command, why it was not cached, and each case's status as it ends",
    )
    parser.add_argument("--debug", action="store_true", help="show the traceback of an error")


def add_model_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "models", nargs="*", metavar="MODEL|FOLDER", help="what to test; default: the config's"
    )
    parser.add_argument(
        "--runner", metavar="NAME", help="for every model; default: the config's, or by suffix"
    )
    parser.add_argument(
        "--inputs",
        type=_comma_list,
        action="extend",
        metavar="SETS",
        help="for every model: ones, random, edges, and .npy or .npz files, between commas",
    )


def add_target_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--target",
        dest="targets",
        type=_comma_list,
        action="extend",
        metavar="NAME",
        help="only this target; may be repeated; default: the config's",
    )
    parser.add_argument(
        "--toolchain",
        choices=["auto", "licensed", "open"],
        type=str.lower,
        help="which tools to use; default: the config's, or auto",
    )


def add_out_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default="build/crossproof",
        metavar="DIR",
        help="the output folder; default: %(default)s",
    )


def add_case_flags(parser: ArgumentParser) -> None:
    add_out_flag(parser)
    parser.add_argument(
        "--case",
        dest="cases",
        action="append",
        metavar="ID",
        help="only this case; may be a glob, and may be repeated",
    )
    parser.add_argument(
        "--shard", type=_shard, default=(1, 1), metavar="I/N", help="only part I of N, from 1"
    )
    parser.add_argument(
        "--durations",
        type=Path,
        metavar="FILE",
        help="recorded durations that balance the shards; default: the config's",
    )
    parser.add_argument(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help="for each call, in place of the config's",
    )
    parser.add_argument(
        "--no-cache", action="store_true", help="neither read nor write the cache; keep toolchains"
    )


def add_docker_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--docker", action="store_true", help="run compilers and emulators in a container"
    )


def add_allow_empty_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow-empty",
        action="store_true",
        help="exit with 0 if there is nothing to run, for a job that `report` checks later",
    )


def _comma_list(text: str) -> list[str]:
    if "," in text and Path(text).is_file():
        return [text]
    if items := [item.strip() for item in text.split(",") if item.strip()]:
        return items
    raise argparse.ArgumentTypeError("it is empty")


def _positive(text: str) -> int:
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")


def _seconds(text: str) -> float:
    try:
        seconds = float(text.removesuffix("s"))
    except ValueError:
        seconds = math.nan
    if 0 < seconds <= 1e6:
        return seconds
    raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0, up to 1e6")


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if match and 1 <= int(match[1]) <= int(match[2]):
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError(f"'{text}' is not a shard; they run from 1/N to N/N")
