"""The commands and their flags. Each module here adds those of one area."""

import argparse

from crossproof.cli.arguments import (
    cache,
    docs,
    github,
    replay,
    reports,
    stages,
    targets,
    toolchains,
)
from crossproof.cli.arguments.shared import add_general_flags

# In the order that a user meets them: trying a model, setting up a project, then running it in CI.
_COMMANDS = {
    "test": "build, package, run and compare every case",
    "init": "write a config, a noxfile and a workflow for the models found here",
    "doctor": "say what this machine has and lacks for each target",
    "replay": "run and compare the cases in a bundle; needs no compiler",
    "workflow": "generate the GitHub Actions workflow from the config",
    "fetch": "put the targets' compilers and emulators in the store",
    "build": "build the runners, into OUT/images",
    "package": "build, and write OUT/bundles/TARGET.tar.gz",
    "report": "merge the results of several runs, check them and report on them",
    "matrix": "print CI's jobs as JSON, with the targets left out and why",
    "durations": "write or refresh the file that balances shards",
    "cache": "share the cache between CI jobs, through the private store",
    "toolchain": "list, remove, pin, push or export toolchains",
    "flags": "print a target's compilers, flags and CMake toolchain file, for a shell",
    "target": "make a target from what clinfo printed on a board",
    "docs": "print a page of the manual",
}
_EXIT_STATUSES = (
    "Exit status: 0 all passed; 1 a case did not, or all were skipped; "
    "2 bad usage, config or bundle; 3 the environment failed."
)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="crossproof",
        description="Cross-build ML models, run them in an emulator, and diff against the host.",
        epilog=_EXIT_STATUSES,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        made = commands.add_parser(
            name, help=summary, description=summary, epilog=_EXIT_STATUSES, allow_abbrev=False
        )
        made.set_defaults(parser=made)
        add_general_flags(made)
    for area in (cache, docs, github, replay, reports, stages, targets, toolchains):
        area.add_flags(commands.choices)
    return parser


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = make_parser()
    arguments, left_over = parser.parse_known_args(argv)
    if left_over and arguments.command:
        # Only a command's own parser can take models both before and after flags.
        rest = argv[argv.index(arguments.command) + 1 :]
        base = argparse.Namespace(command=arguments.command, version=arguments.version)
        arguments = arguments.parser.parse_intermixed_args(rest, base)
    elif left_over:
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    if not (arguments.command or arguments.version):
        parser.error("give a command, as in `crossproof test model.onnx`; --help lists them")
    return arguments
