"""The flags and commands that make reports."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from crossproof.cli.arguments import shared
from crossproof.config.metrics import DEFAULT_MAX_GROWTH, HEADLINES, growth_limit


def add_flags(commands: shared.Commands) -> None:
    report = commands["report"]
    report.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a results.json, or a folder to search"
    )
    shared.add_out_flag(report)
    report.add_argument(
        "--target",
        dest="targets",
        type=_names,
        action="extend",
        metavar="NAME",
        help="fail if this target has no results; may be repeated",
    )
    add_report_flags(report)
    durations = commands["durations"]
    durations.add_argument(
        "paths",
        nargs="*",
        type=Path,
        default=[Path("build/crossproof")],
        metavar="PATH",
        help="a results.json, or a folder to search; default: build/crossproof",
    )
    durations.add_argument(
        "--durations",
        type=Path,
        metavar="FILE",
        help="the file to write; default: the config's, or else crossproof-durations.json",
    )
    durations.add_argument(
        "--prune", action="store_true", help="remove these targets' cases that were not planned"
    )
    doctor = commands["doctor"]
    shared.add_target_flags(doctor)
    doctor.add_argument(
        "--docker", action="store_true", help="check the Docker engine, in place of the toolchains"
    )


def add_profile_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--profile",
        action="store_true",
        help="also give figures for each function, and line coverage in OUT/coverage.info",
    )


def add_report_flags(parser: ArgumentParser) -> None:
    """For the commands that end in reports."""
    parser.add_argument(
        "--baseline", type=Path, metavar="PATH", help="an earlier results.json to compare with"
    )
    parser.add_argument(
        "--allow-no-baseline",
        action="store_true",
        help="if the baseline is absent, unreadable or of other cases, say so and go on",
    )
    parser.add_argument(
        "--max-growth",
        type=_growth_limits,
        action="extend",
        metavar="[METRIC=]PERCENT",
        help="the limit over the baseline, as in 5%%, ram=0 or flash=off; off only shows the "
        f"change; may be repeated; default: {DEFAULT_MAX_GROWTH:g}%% for "
        f"{', '.join(HEADLINES[:-1])} and {HEADLINES[-1]}",
    )
    parser.add_argument(
        "--github",
        choices=["all", "summary", "annotations", "none"],
        default="all",
        help="what to write under GitHub Actions; default: %(default)s",
    )


def _names(text: str) -> list[str]:
    if all(names := [name.strip() for name in text.split(",")]):
        return names
    raise ArgumentTypeError("a name is empty")


def _growth_limits(text: str) -> list[tuple[str, float | None]]:
    try:
        return list(map(growth_limit, _names(text)))
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from error
