"""The rows of the table, and how each is measured once."""

import json
import operator
import os
import re
import shutil
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cases import add_serial, copy_case, copy_cases
from benchmarks.contestants import CROSSPROOF, KERNEL, MODELS, RELEASE, TUNED, Contestants
from benchmarks.errors import Invalid
from benchmarks.measure import Measurement
from benchmarks.planted.project import tally, write_project
from benchmarks.profiles import EMULATE, TOOL_STAGES, shares, stage_of
from benchmarks.release import COMMIT
from benchmarks.toolchains import MODEL_TARGETS, NODE_TARGET
from benchmarks.weights import write_dense_model

_MLPERF_TINY = ("anomaly_detection", "image_classification", "visual_wake_words")
_SCALE = 10
_STARTS, _EDITS = 21, 3
_FEW_WEIGHTS = 2 << 20
# Two runs of the same work differ by a few bytes, as in the names of temporary files.
_WRITING_MARGIN = 1.1
_GDB_REPLY_BYTES = 2048  # Among others, a case runs in a QEMU that answers through its gdb server.
_RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


@dataclass(frozen=True)
class SpeedTarget:
    relation: str
    limit: float


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    unit: str
    ours: float
    theirs: float
    target: SpeedTarget
    note: str = ""
    broken: str = ""
    """Why it is missed whatever the ratio."""

    @property
    def is_speed_up(self) -> bool:
        return self.target.relation == "at least" and self.unit == "s"

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours if self.is_speed_up else self.ours / self.theirs

    @property
    def met(self) -> bool:
        return not self.broken and _RELATIONS[self.target.relation](self.ratio, self.target.limit)


@dataclass(frozen=True)
class Setting:
    """The contestants, and the tests and models that they are measured on."""

    contestants: Contestants
    tests: Sequence[Path]
    models: Sequence[Path]

    @property
    def work(self) -> str:
        return f"{len(self.tests):,} node tests on {NODE_TARGET}"

    def project(self, count: int | None = None) -> tuple[Path, list[Path]]:
        """A new copy of the sample or of its first cases, and the folder of each."""
        project = self.contestants.new_project("sample")
        return project, copy_cases(self.tests[:count], project)


def kernel(setting: Setting) -> list[Row]:
    contestants, seconds = setting.contestants, {}
    for who in (CROSSPROOF, RELEASE):
        project = contestants.new_project(KERNEL)
        shutil.copytree(Path(__file__).with_name(KERNEL), project, dirs_exist_ok=True)
        source = project / "fir.c"
        contestants.passing(f"{who}, cold", who, project)
        edited, unchanged = [], []
        for turn in range(_EDITS):
            source.write_text(re.sub(r"TAP \S+", f"TAP 0.2{turn}f", source.read_text(), count=1))
            after = contestants.passing(f"{who}, edited", who, project, cold=False)
            if after.fresh != after.statuses.keys():
                raise Invalid(f"{who} did not run every case again after an edit.")
            edited.append(after.run.wall)
            again = contestants.passing(f"{who}, again", who, project, cold=False)
            unchanged.append(again.run.wall)
        seconds[who] = statistics.median(edited), statistics.median(unchanged)
    edit, rerun = zip(seconds[CROSSPROOF], seconds[RELEASE], strict=True)
    work, against = f"One C kernel on {len(MODEL_TARGETS)} targets", f"release {COMMIT}"
    return [
        Row(f"{work}, edited", against, "s", *edit, SpeedTarget("at most", 1)),
        Row(f"{work}, nothing changed", against, "s", *rerun, SpeedTarget("at most", 0.6)),
    ]


def tuned(setting: Setting) -> list[Row]:
    project, _ = setting.project()
    ours, theirs = (
        setting.contestants.passing(f"{who}, cold", who, project).run for who in (CROSSPROOF, TUNED)
    )
    work, target = f"{setting.work}, cold", SpeedTarget("at least", 1.25)
    return [Row(work, "the tuned baseline", "s", ours.wall, theirs.wall, target)]


def release(setting: Setting) -> list[Row]:
    project = models_project(setting.contestants, setting.models)
    ours, theirs = (
        setting.contestants.passing(f"{who}, cold", who, project).run
        for who in (CROSSPROOF, RELEASE)
    )
    work = f"{len(setting.models)} models on {len(MODEL_TARGETS)} targets, cold"
    return [
        Row(work, f"release {COMMIT}", "s", ours.wall, theirs.wall, SpeedTarget("at most", 1.25))
    ]


def planted(setting: Setting) -> list[Row]:
    project = setting.contestants.new_project("planted")
    write_project(project, [each for each in setting.models if each.stem in _MLPERF_TINY])
    found = tally(setting.contestants.results_of("planted", project))

    def row(outcome: str, names: list[str]) -> Row:
        rest = "; ".join(each for each in found.planted if each not in names)
        counts, target = (len(names), len(found.planted)), SpeedTarget("at least", 0.99)
        note = f"Not {outcome}: {rest}." if rest else ""
        return Row(f"Faults {outcome}", "those planted", "faults", *counts, target, note)

    return [row("caught", found.caught), row("blamed on the right layer", found.blamed)]


def models_project(contestants: Contestants, files: Sequence[Path]) -> Path:
    project = contestants.new_project(MODELS)
    (project / MODELS).mkdir()
    for file in files:
        shutil.copy(file, project / MODELS)
    return project


def again(setting: Setting) -> list[Row]:
    project, _ = setting.project()
    cold = setting.contestants.passing("cold", CROSSPROOF, project).run
    warm = setting.contestants.passing("again", CROSSPROOF, project, cold=False).run
    target = SpeedTarget("under", 0.1)
    return [Row(f"{setting.work}, again", "the cold run", "s", warm.wall, cold.wall, target)]


def changed(setting: Setting) -> list[Row]:
    """The same change is made in the whole sample, and in a project of that one model.

    One process may serve many cases, so the bytes that each stage writes are compared too.
    """
    attempts = []
    for label, count in (("among the others", None), ("alone", 1)):
        project, cases = setting.project(count)
        setting.contestants.passing(f"before the change, {label}", CROSSPROOF, project)
        add_serial(cases[0], 1)
        attempts.append(
            setting.contestants.passing(
                f"after the change, {label}", CROSSPROOF, project, cold=False, trace=True
            )
        )
    among, alone = attempts
    _require_every_stage(alone.run)
    done, needed = shares(among.run, stage_of), shares(alone.run, stage_of)
    counts, broken = [], []
    for stage in TOOL_STAGES:
        processes, written = (
            (done[stage].processes, done[stage].written) if stage in done else (0, 0)
        )
        own = needed[stage]
        counts.append(f"{stage} {processes} ({own.processes}) and {written:,} ({own.written:,})")
        allowed = own.written * _WRITING_MARGIN + (_GDB_REPLY_BYTES if stage == EMULATE else 0)
        if processes > own.processes or written > allowed:
            broken.append(f"Stage {stage} did more than the one model needs.")
    name = setting.tests[0].name
    if name not in among.fresh or EMULATE not in done:
        broken.append("The changed model was not run again.")
    return [
        Row(
            f"{setting.work}, one changed",
            "that model alone",
            "run",
            len(among.fresh),
            len(alone.fresh),
            SpeedTarget("at most", 1),
            note=f"Processes and bytes written, with those of {name} alone in brackets: "
            f"{'; '.join(counts)}.",
            broken=" ".join(broken),
        )
    ]


def _require_every_stage(run: Measurement) -> None:
    if unseen := [stage for stage in TOOL_STAGES if stage not in shares(run, stage_of)]:
        raise Invalid(
            f"No process was seen to {' or '.join(unseen)}. "
            "If a program has a new name, add it to benchmarks/profiles.py."
        )


def scale(setting: Setting) -> list[Row]:
    def run(copies: int) -> Measurement:
        project = setting.contestants.new_project("scale")
        for serial, test in enumerate([*setting.tests] * copies):
            add_serial(copy_case(test, project, f"{test.name}_{serial:05}"), serial)
        label = f"{copies * len(setting.tests):,} cases"
        return setting.contestants.passing(label, CROSSPROOF, project, memory=True).run

    few, many = run(1), run(_SCALE)
    work, against = (f"{copies * len(setting.tests):,} cases" for copies in (_SCALE, 1))
    memory = _peak_mebibytes(many), _peak_mebibytes(few)
    return [
        Row(f"{work}, time", against, "s", many.wall, few.wall, SpeedTarget("under", 11)),
        Row(f"{work}, peak memory", against, "MiB", *memory, SpeedTarget("under", 2)),
    ]


def weights(setting: Setting) -> list[Row]:
    def run(size: int) -> Measurement:
        project = models_project(setting.contestants, [])
        write_dense_model(project / MODELS / "dense.onnx", size)
        label = f"{size >> 20} MiB of weights"
        return setting.contestants.passing(label, CROSSPROOF, project, memory=True).run

    small, large = run(_FEW_WEIGHTS), run(_SCALE * _FEW_WEIGHTS)
    work, against = (f"{each * _FEW_WEIGHTS >> 20} MiB of weights" for each in (_SCALE, 1))
    memory = _peak_mebibytes(large), _peak_mebibytes(small)
    return [
        Row(f"{work}, time", against, "s", large.wall, small.wall, SpeedTarget("under", 11)),
        Row(f"{work}, peak memory", against, "MiB", *memory, SpeedTarget("under", 2)),
    ]


def _peak_mebibytes(run: Measurement) -> float:
    if not run.peak_memory:
        raise Invalid("Cannot measure memory: /proc/PID/smaps_rollup is not readable here.")
    return run.peak_memory / 2**20


def first_run(setting: Setting) -> list[Row]:
    ours, theirs = (setting.contestants.first_nox(each).wall for each in ("HEAD", COMMIT))
    work = "A first `./nox` in a fresh clone"
    return [Row(work, f"release {COMMIT}", "s", ours, theirs, SpeedTarget("at most", 1))]


def start_up(setting: Setting) -> list[Row]:
    commands = [("crossproof", "--help"), ("nox", "--version")]
    turns = [
        [setting.contestants.command(" ".join(each), *each).wall for each in commands]
        for _ in range(1 + _STARTS)
    ]
    # The first turn compiles the bytecode.
    ours, theirs = (1000 * statistics.median(times) for times in zip(*turns[1:], strict=True))
    return [
        Row("`crossproof --help`", "`nox --version`", "ms", ours, theirs, SpeedTarget("at most", 1))
    ]


def small_call(setting: Setting) -> list[Row]:
    contestants, rows = setting.contestants, []
    project = contestants.new_project("call")
    shutil.copytree(Path(__file__).with_name("small_call"), project / "small_call")
    for target in MODEL_TARGETS:
        options = [f"--crossproof-target={target}", "--crossproof-toolchain=open", "-c", os.devnull]
        test = [f"--rootdir={project}", "--import-mode=importlib", "small_call/timing.py"]
        contestants.command(f"calls on {target}", "pytest", *options, *test, cwd=project)
        ours, theirs = json.loads((project / "seconds.json").read_bytes())
        work, goal = f"A small call from pytest on {target}", SpeedTarget("under", 0.1)
        rows.append(Row(work, "a QEMU start", "µs", 1e6 * ours, 1e6 * theirs, goal))
    return rows


@dataclass(frozen=True)
class Benchmark:
    measure: Callable[[Setting], list[Row]]
    rounds: int
    """By default. One is enough for a count."""
    on_sample: tuple[str, ...] = (CROSSPROOF,)
    """The contestants that it sets to the node tests."""
    to_profile: Callable[[Setting], object] | None = None
    """What a profile runs, if not all of `measure`."""


BENCHMARKS = {
    "kernel": Benchmark(kernel, 3, ()),
    "release": Benchmark(release, 3, ()),
    "tuned": Benchmark(tuned, 3, (CROSSPROOF, TUNED)),
    "planted": Benchmark(planted, 1, (), to_profile=lambda _: None),
    "again": Benchmark(again, 3),
    "changed": Benchmark(changed, 1),
    "scale": Benchmark(scale, 3),
    "weights": Benchmark(weights, 3, ()),
    "first": Benchmark(first_run, 3, (), to_profile=lambda _: None),
    "call": Benchmark(small_call, 3, (), to_profile=lambda _: None),
    "help": Benchmark(start_up, 1, ()),
}
