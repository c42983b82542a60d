"""Starts crossproof and the baselines alike, and checks what they say that they did."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.baselines.job import VERDICTS
from benchmarks.cases import CASES
from benchmarks.errors import Invalid
from benchmarks.measure import Measurement, measure
from benchmarks.release import COMMIT, unpack_commit
from benchmarks.toolchains import MODEL_TARGETS, NODE_TARGET, FetchedTools, program

CROSSPROOF, RELEASE, TUNED = "crossproof", "release", "tuned"
MODELS, KERNEL = "models", "kernel"
_DEFAULT_INPUT_SETS = {CROSSPROOF: 3, RELEASE: 2}
_LOG_LINES_SHOWN = 30
_COMMAND = (sys.executable, "-P", "-m", "crossproof")  # PYTHONPATH says whose.


@dataclass(frozen=True)
class Attempt:
    run: Measurement
    statuses: dict[str, str]
    """By the name of a node test, or by the id of any other case."""
    fresh: set[str]
    """The cases that were not reported as cached."""


class Contestants:
    """crossproof and the baselines, run in `scratch` with a CROSSPROOF_HOME of their own."""

    def __init__(self, tools: FetchedTools, scratch: Path) -> None:
        self.cores = len(os.sched_getaffinity(0))
        self.trace_all = False
        self.history: list[tuple[str, Measurement]] = []
        self._scratch = scratch
        self._home, self._out, self._log = scratch / "home", scratch / "out", scratch / "log"
        for install in tools.installs:
            copy = self._home / install.relative_to(tools.home)
            shutil.copytree(install, copy, symlinks=True, copy_function=_link_or_copy)
        self._toolchains = set(self._home.iterdir())
        self._commands = scratch / "commands.json"
        self._commands.write_text(json.dumps(asdict(tools.commands)))
        # Little is inherited: no shared cache, no CI reports, and no ban on writing bytecode.
        inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        paths = [*map(Path, inherited), Path(__file__).parents[1]]
        self._env = {
            "PATH": "/usr/bin:/bin",
            "LC_ALL": "C.UTF-8",
            "HOME": str(Path.home()),
            "CROSSPROOF_HOME": str(self._home),
            "PYTHONPATH": os.pathsep.join(str(each.resolve()) for each in paths),
            # crossproof gives its generator these, and an idle pool of threads costs CPU time.
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "ORT_DISABLE_TELEMETRY": "1",
        }

    def new_project(self, name: str) -> Path:
        project = self._scratch / "projects" / name
        if project.exists():
            shutil.rmtree(project)
        project.mkdir(parents=True)
        return project

    def command(
        self, label: str, name: str, *arguments: str, cwd: Path | None = None
    ) -> Measurement:
        argv = [program(name), *arguments]
        run = measure(argv, cwd or self._scratch, self._env, self._log, trace=self.trace_all)
        if run.status:
            raise self.invalid(f"{label} exited with status {run.status}")
        self.history.append((label, run))
        return run

    def passing(
        self,
        label: str,
        who: str,
        project: Path,
        *,
        cold: bool = True,
        trace: bool = False,
        memory: bool = False,
    ) -> Attempt:
        """As `attempt`, but every case must pass, and in a cold run none may be cached."""
        attempt = self.attempt(who, project, cold=cold, trace=trace, memory=memory)
        failed = {name: each for name, each in attempt.statuses.items() if each != "pass"}
        if failed or attempt.run.status:
            raise self.invalid(f"{label} exited with status {attempt.run.status}: {failed}")
        if cold and (cached := sorted(attempt.statuses.keys() - attempt.fresh)):
            raise self.invalid(f"{label} was cold, yet took these from a cache: {cached}")
        self.history.append((label, attempt.run))
        print(f"  {label}: {attempt.run.wall:.2f} s", file=sys.stderr)
        return attempt

    def attempt(
        self,
        who: str,
        project: Path,
        *,
        cold: bool = True,
        trace: bool = False,
        memory: bool = False,
    ) -> Attempt:
        """Test KERNEL, or a project of CASES or MODELS. Each case must get a verdict."""
        if cold:
            self._forget_everything()
        folder = next((each for each in (MODELS, CASES) if (project / each).exists()), None)
        is_models = folder != CASES
        is_ours, env = who in (CROSSPROOF, RELEASE), self._env
        verdicts = self._out / ("results.json" if is_ours else VERDICTS)
        verdicts.unlink(missing_ok=True)
        if is_ours:
            argv, env = self._crossproof(folder), self._release_env if who == RELEASE else env
        else:
            argv = [sys.executable, "-m", f"benchmarks.baselines.{who}", str(self._commands)]
            argv += [CASES, str(self._out), str(self.cores)]
        trace = trace or self.trace_all
        run = measure(argv, project, env, self._log, trace=trace, memory=memory)
        if not verdicts.exists():
            raise self.invalid(f"{who} exited with status {run.status}, and gave no verdicts")
        attempt = _read_attempt(run, verdicts, is_ours, is_models)
        planned = len(list((project / folder).iterdir())) if folder else 1
        planned *= len(MODEL_TARGETS) * _DEFAULT_INPUT_SETS[who] if is_models else 1
        if len(attempt.statuses) != planned:
            raise self.invalid(f"{who} gave {len(attempt.statuses)} verdicts on {planned} cases")
        return attempt

    def results_of(self, label: str, project: Path) -> list[dict[str, Any]]:
        """Test a project that has a config, whatever its verdicts and its toolchains."""
        self._forget_everything()
        argv = [program("crossproof"), "test", f"--out={self._out}", f"--jobs={self.cores}"]
        self.history.append((label, measure(argv, project, {**os.environ, **self._env}, self._log)))
        if not (results := self._out / "results.json").exists():
            raise self.invalid(f"{label} gave no results")
        return list(json.loads(results.read_bytes())["results"])

    def first_nox(self, commit: str) -> Measurement:
        """With no environment, no store and no cache of pip's, but the machine's own mirrors."""
        folder = self.new_project("first")
        clone, label = unpack_commit(commit, folder / "clone"), f"./nox at {commit}"
        env = {**os.environ, "CROSSPROOF_HOME": str(folder / "home"), "PIP_NO_CACHE_DIR": "1"}
        run = measure([os.path.realpath(sys.executable), "nox"], clone, env, self._log)
        if run.status:
            raise self.invalid(f"{label} exited with status {run.status}")
        self.history.append((label, run))
        print(f"  {label}: {run.wall:.2f} s", file=sys.stderr)
        return run

    @cached_property
    def _release_env(self) -> dict[str, str]:
        """Its recipes may differ from today's, so it first fetches its own toolchains."""
        env = self._env | {"PYTHONPATH": str(unpack_commit(COMMIT, self._scratch / RELEASE) / "ci")}
        argv = [*_COMMAND, "fetch", "--toolchain=open"]
        argv += [f"--target={each}" for each in MODEL_TARGETS]
        if measure(argv, self._scratch, {**os.environ, **env}, self._log).status:
            raise self.invalid("The release could not fetch its toolchains")
        return env

    def invalid(self, problem: str) -> Invalid:
        """For a problem with the latest run."""
        ending = self._log.read_text(errors="replace").splitlines()[-_LOG_LINES_SHOWN:]
        return Invalid("\n  ".join([f"{problem}. Its output ended:", *ending]))

    def _crossproof(self, folder: str | None) -> list[str]:
        targets: Sequence[str] = [NODE_TARGET] if folder == CASES else MODEL_TARGETS
        return [
            *(*_COMMAND, "test", "--offline", "--toolchain=open"),
            *filter(None, [folder]),
            *(f"--target={each}" for each in targets),
            *(f"--out={self._out}", f"--jobs={self.cores}"),
        ]

    def _forget_everything(self) -> None:
        for entry in (self._out, *set(self._home.iterdir()) - self._toolchains):
            if entry.is_dir():
                shutil.rmtree(entry)
            else:
                entry.unlink(missing_ok=True)


def _read_attempt(run: Measurement, verdicts: Path, is_ours: bool, is_models: bool) -> Attempt:
    written = json.loads(verdicts.read_bytes())
    if not is_ours:
        return Attempt(run, written, set(written))
    results = {
        each["id"] if is_models else Path(each["model"]).parent.name: each
        for each in written["results"]
    }
    statuses = {name: each["status"] for name, each in results.items()}
    return Attempt(run, statuses, {name for name, each in results.items() if not each["cached"]})


def _link_or_copy(source: str, target: str) -> None:
    """No symbolic link: GCC would report its headers as lying outside the store."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
