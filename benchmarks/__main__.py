"""`./nox -s benchmarks`."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.contestants import CROSSPROOF, RELEASE, Contestants
from benchmarks.errors import Invalid
from benchmarks.report import BenchmarkFinding, Report, describe_machine
from benchmarks.rows import BENCHMARKS, Setting, models_project
from benchmarks.sample import Sample, check_can_fail, draw
from benchmarks.toolchains import fetch_tools
from conformance.node_tests import node_tests

_REPOSITORY = Path(__file__).resolve().parents[1]


def main() -> int:
    options = _parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    outputs = options.out / "benchmarks.md", options.out / "benchmarks.json"
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        for stale in outputs:
            stale.unlink(missing_ok=True)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=options.out) as scratch:
            report = _run(options, Path(scratch).resolve())
    except (Invalid, OSError) as error:
        _say(f"error: {error}")
        return 2
    print(report.markdown(), end="")
    outputs[0].write_text(report.markdown(), encoding="utf-8")
    outputs[1].write_text(json.dumps(report.json(), indent=1) + "\n", encoding="utf-8")
    _say(f"Wrote {outputs[0]} and {outputs[1]}")
    if any(each.invalid for each in report.findings):
        return 2
    return 0 if all(row.met for each in report.findings for row in each.rows) else 1


def _run(options: argparse.Namespace, scratch: Path) -> Report:
    _say("Fetching toolchains")
    tools = fetch_tools()
    contestants = Contestants(tools, scratch)
    sample = Sample()
    if entered := dict.fromkeys(who for name in options.rows for who in BENCHMARKS[name].on_sample):
        _say(f"Drawing {options.cases} node tests that every contestant passes")
        suite = node_tests(options.node_tests or options.out / "node-tests")
        sample = draw(contestants, suite, options.cases, options.seed)
        _say("Checking that each contestant can fail")
        check_can_fail(contestants, entered, sample)
    setting = Setting(contestants, sample.tests, sorted(options.models.glob("*.onnx")))
    findings = [_find(name, setting, options) for name in options.rows]
    return Report(describe_machine(tools.versions), options.seed, sample, findings)


def _find(name: str, setting: Setting, options: argparse.Namespace) -> BenchmarkFinding:
    if name in ("release", "planted") and not setting.models:
        reason = f"there are no .onnx files in {options.models}. Name a folder with --models."
        return BenchmarkFinding(name, absent=reason)
    benchmark, contestants, finding = BENCHMARKS[name], setting.contestants, BenchmarkFinding(name)
    _say(f"Measuring {name}")
    try:
        for who in (CROSSPROOF, RELEASE) if name == "release" else ():
            smallest = min(setting.models, key=lambda file: file.stat().st_size)
            contestants.passing("warming up", who, models_project(contestants, [smallest]))
        contestants.history.clear()
        rounds = options.rounds or benchmark.rounds
        finding.rounds = [benchmark.measure(setting) for _ in range(rounds)]
        finding.runs = contestants.history.copy()
        missed = not all(row.met for row in finding.rows)
        if options.profile == "all" or (missed and options.profile == "missed"):
            # Tracing costs a little for each process, so it is kept out of the timed runs.
            if not all(run.processes for _, run in finding.runs):
                _say(f"Profiling {name}")
                contestants.trace_all = True
                (benchmark.to_profile or benchmark.measure)(setting)
            finding.profiles = {label: run for label, run in contestants.history if run.processes}
    except Invalid as error:
        _say(f"error: {error}")
        finding.invalid = str(error)
    finally:
        contestants.trace_all = False
    return finding


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./nox -s benchmarks --",
        description="Measure crossproof against its speed targets: see docs/performance.md.",
        epilog="Exit status: 0 all that was measured was met; 1 a row was missed; 2 a measurement "
        "was invalid, or bad usage.",
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"{', '.join(BENCHMARKS)}; default: all")
    add("--cases", type=_positive, default=200, metavar="N", help="node tests; default: 200")
    add("--seed", type=int, default=0, metavar="N", help="of the sample; default: 0")
    add("--cores", type=_positive, metavar="N", help="default: every core")
    add("--rounds", type=_positive, metavar="N", help="default: 3, or 1 for a count")
    add(
        "--profile",
        choices=["missed", "all", "none"],
        default="missed",
        help="the rows to run once more for a profile; default: missed",
    )
    for flag, default, text in (
        ("--models", _REPOSITORY.parent / "shared" / "models", "default: ../shared/models"),
        ("--node-tests", None, "where ONNX's tests are kept; default: OUT/node-tests"),
        ("--out", Path("build/benchmarks"), "default: build/benchmarks"),
    ):
        add(flag, type=Path, default=default, metavar="DIR", help=text)
    options = parser.parse_intermixed_args()
    if sys.platform != "linux":
        parser.error("the benchmarks need Linux")
    if unknown := [name for name in options.rows if name not in BENCHMARKS]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if (options.cores or 1) > (usable := len(os.sched_getaffinity(0))):
        parser.error(f"--cores: only {usable} can be used here")
    options.rows = list(dict.fromkeys(options.rows or BENCHMARKS))
    return options


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _say(line: str) -> None:
    print(line, file=sys.stderr)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
