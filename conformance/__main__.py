"""`python -m conformance`: writes the project, runs `crossproof test` and prints the tables."""

import argparse
import fnmatch
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import onnx

from conformance.known import KNOWN_FAILURES, TARGETS, read_known
from conformance.node_tests import node_tests, sample
from conformance.project import write_project
from conformance.tables import cause_table, caveat_table, surprises, target_table
from crossproof.base import locations
from crossproof.base.errors import CrossproofError, ExitStatus, UsageError
from crossproof.base.progress import Progress
from crossproof.formats.results_file import RESULTS_FILE, read_results
from crossproof.workspace.output.directory import OutputDirectory
from crossproof.workspace.output.layout import REPORTS


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "conformance", description="Run ONNX's node tests on the host and the default targets."
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a test's name or a glob; default: all")
    add("--target", action="append", choices=TARGETS, help="may be repeated; default: all")
    add("--sample", type=int, metavar="N", help="only N of the tests, chosen by --seed")
    add("--seed", type=int, default=0)
    add("--shard", metavar="I/N", help="only part I of N, from 1")
    add("--jobs", metavar="N", help="default: every core")
    add("--no-cache", action="store_true", help="ignore cached builds and results")
    add("--known", type=Path, default=KNOWN_FAILURES, metavar="FILE", help="the known failures")
    add("--out", type=Path, default=Path("build/conformance"), metavar="DIR")
    return parser


def _chosen(suite: list[Path], options: argparse.Namespace) -> list[Path]:
    tests = set() if options.names else set(suite)
    for pattern in options.names:
        found = {test for test in suite if fnmatch.fnmatchcase(test.name, pattern)}
        if not found:
            raise UsageError(
                f"No node test is named '{pattern}'.",
                "Give a name such as test_abs, or a glob such as 'test_conv*'.",
            )
        tests |= found
    if options.sample is None:
        return sorted(tests)
    if options.sample < 1:
        raise UsageError(f"--sample {options.sample} chooses no tests.", "Give 1 or more.")
    return sample(tests, options.sample, options.seed)


def _crossproof_test(config: Path, options: argparse.Namespace) -> int:
    command = [sys.executable, "-m", "crossproof", "test", "--toolchain=open"]
    command += [f"--config={config}", f"--out={options.out}"]
    command += [f"--target={target}" for target in options.target or ()]
    command += [f"--shard={options.shard}"] if options.shard else []
    command += [f"--jobs={options.jobs}"] if options.jobs else []
    command += ["--no-cache"] if options.no_cache else []
    return subprocess.run(command, check=False).returncode


def _run(options: argparse.Namespace) -> int:
    known = read_known(options.known)
    suite = node_tests(locations.home() / "node-tests")
    known.check_against(onnx.__version__, (test.name for test in suite))
    config = write_project(options.out, _chosen(suite, options), known)
    output = OutputDirectory(options.out.resolve(), Progress())
    with output.held():
        output.claim(REPORTS)
        output.remove_reports()
    status = _crossproof_test(config, options)
    if not (options.out / RESULTS_FILE).exists():
        return status or ExitStatus.ENVIRONMENT
    results = read_results(options.out / RESULTS_FILE).results
    print(f"\n{target_table(results, known)}")
    print(f"\n{caveat_table(results)}")
    print(f"\n{cause_table({result.name for result in results}, known)}")
    unexpected = surprises(results, known)
    for case, what in unexpected.items():
        print(f"\n{case}: {what}")
    return status or (ExitStatus.FAILED if unexpected else ExitStatus.PASSED)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _run(options)
    except CrossproofError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status


if __name__ == "__main__":
    sys.exit(main())
