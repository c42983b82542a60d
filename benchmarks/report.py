"""The findings, as Markdown and as JSON."""

import os
import platform
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measure import Measurement
from benchmarks.profiles import Share, program_of, shares, stage_of
from benchmarks.rows import Row
from benchmarks.sample import Sample

_PACKAGES = ("crossproof", "emx-onnx-cgen", "onnx", "onnxruntime", "nox")
_QUIET = 0.1


@dataclass
class BenchmarkFinding:
    """What came of one benchmark."""

    name: str
    rounds: list[list[Row]] = field(default_factory=list)
    runs: list[tuple[str, Measurement]] = field(default_factory=list)
    profiles: dict[str, Measurement] = field(default_factory=dict)
    absent: str = ""
    """What it needs and was not given."""
    invalid: str = ""

    @property
    def rows(self) -> list[Row]:
        """Each from the round with the median ratio, or the worse of the middle two."""
        return [_best_first(each)[len(each) // 2] for each in zip(*self.rounds, strict=True)]


@dataclass(frozen=True)
class Report:
    machine: dict[str, Any]
    seed: int
    sample: Sample
    findings: list[BenchmarkFinding]

    def markdown(self) -> str:
        heads = ("Work", "Against", "crossproof", "The other", "Ratio", "Target", "Result")
        cells = (row for finding in self.findings for row in _cells(finding))
        parts = [_table(heads, cells), "\n".join(self._notes())]
        for finding in self.findings:
            for label, run in finding.profiles.items():
                parts += _profile(f"{finding.name}: {label}", run, self.machine["cores"])
        return "\n\n".join(parts) + "\n"

    def json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "machine": self.machine,
            "sample": {
                "seed": self.seed,
                "tests": [test.name for test in self.sample.tests],
                "left_out": self.sample.left_out,
            },
            "benchmarks": {each.name: _finding_json(each) for each in self.findings},
        }

    def _notes(self) -> Iterator[str]:
        for finding in self.findings:
            if reason := finding.absent or finding.invalid:
                yield f"- {finding.name}: {reason.splitlines()[0]}"
            for row, rounds in zip(finding.rows, zip(*finding.rounds, strict=True), strict=True):
                ratios = ", ".join(f"{each.ratio:.3g}" for each in rounds)
                spread = f"The rounds' ratios were {ratios}." if len(rounds) > 1 else ""
                if text := " ".join(filter(None, [row.broken, row.note, spread])):
                    yield f"- {row.work}, against {row.against}: {text}"
        if self.sample.tests:
            failing = Counter(
                " and ".join(who for who, status in statuses.items() if status != "pass")
                for statuses in self.sample.left_out.values()
            )
            left_out = ", ".join(f"{count} that {who} failed" for who, count in failing.items())
            yield f"- The sample has seed {self.seed}. Left out: {left_out or 'none'}."
        machine = self.machine
        yield (
            f"- {machine['cpu']}, {machine['cores']} cores, "
            f"{machine['memory_bytes'] / 2**30:.0f} GiB, {machine['system']}."
        )
        yield f"- {', '.join(f'{name} {each}' for name, each in machine['versions'].items())}."
        if runs := [run for finding in self.findings for _, run in finding.runs]:
            capacity = machine["cores"] * sum(run.wall for run in runs)
            foreign = sum(run.foreign_cpu for run in runs) / capacity
            yield f"- Other processes took {foreign:.0%} of the cores."
            if foreign > _QUIET:
                yield "- **The machine was too busy for these times to count.**"


def describe_machine(tool_versions: Mapping[str, str]) -> dict[str, Any]:
    lines = Path("/proc/cpuinfo").read_text(errors="replace").splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    packages = {name: metadata.version(name) for name in _PACKAGES}
    return {
        "cpu": next(names, platform.machine()),
        "cores": len(os.sched_getaffinity(0)),
        "memory_bytes": psutil.virtual_memory().total,
        "system": f"{platform.system()} {platform.release()} on {platform.machine()}",
        "versions": {"Python": platform.python_version(), **packages, **tool_versions},
    }


def _best_first(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (not row.met, -row.ratio if row.is_speed_up else row.ratio))


def _cells(finding: BenchmarkFinding) -> Iterator[Sequence[str]]:
    if not finding.rounds:
        yield (finding.name, *[""] * 5, "not measured" if finding.absent else "**invalid**")
    for row in finding.rows:
        digits = 2 if row.unit == "s" else 0
        ours, theirs = (f"{each:,.{digits}f} {row.unit}" for each in (row.ours, row.theirs))
        if row.target.limit < 1:
            ratio, limit = f"{row.ratio:.1%}", f"{row.target.limit:.0%}"
        else:
            times = "times faster" if row.is_speed_up else "times"
            ratio, limit = f"{row.ratio:.2f} {times}", f"{row.target.limit:g}"
        target, result = f"{row.target.relation} {limit}", "met" if row.met else "**missed**"
        yield row.work, row.against, ours, theirs, ratio, target, result


def _profile(title: str, run: Measurement, cores: int) -> list[str]:
    def table(kind: str, found: Iterable[Share]) -> str:
        cells = (
            (
                each.name,
                f"{each.processes:,}",
                f"{each.cpu:.2f} s",
                f"{each.cpu / run.cpu:.0%}",
                f"{each.first_start:.2f} s",
                f"{each.last_end:.2f} s",
            )
            for each in found
        )
        return _table((kind, "Processes", "CPU", "Share", "First start", "Last end"), cells)

    return [
        f"### Profile of {title}",
        f"{run.wall:.2f} s, in which its {run.cpu:.2f} s of CPU time filled "
        f"{run.cpu / run.wall / cores:.0%} of {cores} cores.",
        table("Stage", shares(run, stage_of).values()),
        table("Program", shares(run, program_of).values()),
    ]


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def _finding_json(finding: BenchmarkFinding) -> dict[str, Any]:
    def row_json(row: Row) -> dict[str, Any]:
        return {**asdict(row), "ratio": row.ratio, "met": row.met}

    def run_json(run: Measurement) -> dict[str, Any]:
        return {name: getattr(run, name) for name in ("wall", "cpu", "foreign_cpu", "peak_memory")}

    return {
        "not_measured": finding.absent or None,
        "invalid": finding.invalid or None,
        "rows": list(map(row_json, finding.rows)),
        "rounds": [list(map(row_json, rows)) for rows in finding.rounds],
        "runs": [{"label": label, **run_json(run)} for label, run in finding.runs],
        "profiles": {
            label: {
                **run_json(run),
                "stages": list(map(asdict, shares(run, stage_of).values())),
                "programs": list(map(asdict, shares(run, program_of).values())),
            }
            for label, run in finding.profiles.items()
        },
    }
