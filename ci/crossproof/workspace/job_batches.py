"""Runs a runner's `prepare` or `reference` command on many jobs, in few processes."""

import json
import signal
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from crossproof.base import templates
from crossproof.base.errors import EnvironmentFailure
from crossproof.base.files import files_in
from crossproof.base.machine import cpu_name, python_fingerprint
from crossproof.base.progress import Progress
from crossproof.base.schema import Schema
from crossproof.config.runner import JobCommand
from crossproof.execute.step import Limits, Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.execute.user_environment import passed_on
from crossproof.formats.jobs import ANSWER_FILE, JOB_FILE, Refusal
from crossproof.formats.results import Failure
from crossproof.store.installation import Installation, path_variables
from crossproof.workspace.cache.memo import CacheKey, for_log, log_uncached
from crossproof.workspace.cache.python_packages import installed_builds
from crossproof.workspace.workspace import Workspace

Key = TypeVar("Key")
Answer = TypeVar("Answer", bound=Schema)

_MAX_BATCH = 250
_ROOT = '"\0'  # JSON never has this.
_STEADY = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}


@dataclass(frozen=True)
class Job:
    """One question for a command, and the folder in which it answers."""

    label: str
    """What `--verbose` calls it."""
    command: JobCommand
    folder: Path
    question: Schema
    seconds: float
    inputs: tuple[Path, ...]
    """What the job reads, beyond the `reads` in its answer."""
    tools: Sequence[Installation] = ()
    """Those that the command names."""
    decides_verdict: bool = True
    """If so, an answer that says it cannot be done is never taken from the cache."""


class JobBatches(Generic[Answer]):
    """Answers jobs from the cache, and shares out the rest between a few processes."""

    def __init__(self, workspace: Workspace, cwd: Path, answer_type: type[Answer]) -> None:
        self._workspace = workspace
        self._cwd = cwd
        self._root = json.dumps(f"{cwd}/", ensure_ascii=False)[:-1]
        """How a path in the project begins, in JSON."""
        self._installed_builds = cache(installed_builds)
        either: Any = answer_type | Refusal
        self._answers: TypeAdapter[Answer | Refusal] = TypeAdapter(either)

    def run(self, label: str, jobs: Mapping[Key, Job]) -> dict[Key, Answer | Refusal | Failure]:
        answers: dict[Key, Answer | Refusal | Failure] = {}
        by_command: dict[JobCommand, list[Key]] = {}
        cache_keys = {key: self._cache_key(job) for key, job in jobs.items()}
        for key, job in jobs.items():
            job.folder.mkdir(parents=True, exist_ok=True)
            if (cache_key := cache_keys[key]) and (answer := self._restored(cache_key, job)):
                answers[key] = answer
                continue
            (job.folder / JOB_FILE).write_text(job.question.model_dump_json(), encoding="utf-8")
            by_command.setdefault(job.command, []).append(key)

        def run_batch(keys: tuple[Key, ...]) -> None:
            found = self._run_batch([jobs[key] for key in keys])
            for key in keys:
                answers[key] = found[jobs[key].folder]
                self._remember(cache_keys[key], jobs[key], answers[key])
            advance(len(keys))

        batches = [batch for keys in by_command.values() for batch in self._split(keys)]
        progress = self._workspace.progress if label and batches else Progress()
        with progress.task(label, sum(map(len, batches)), "model") as advance:
            self._workspace.each("", run_batch, batches)
        return {key: answers[key] for key in jobs}

    def _cache_key(self, job: Job) -> CacheKey | None:
        declared = job.command.depends_on
        if declared is None:
            log_uncached(job.label, "its command has no `depends_on`")
            return None
        if (builds := self._installed_builds(declared.packages)) is None:
            names = ", ".join(declared.packages)
            log_uncached(job.label, f"one of {names} is not a package from a wheel")
            return None
        roots = self._workspace.roots(self._cwd)
        files: list[Path] = []
        for name in templates.expand_all(declared.files, {}):
            found = files_in(self._cwd / name, without="__pycache__")  # The command writes those.
            if not any(map(Path.is_file, found)):
                log_uncached(job.label, f"it depends on {for_log(name, roots)}, which has no file")
                return None
            files += found
        machine = [python_fingerprint(), builds, cpu_name(), *(each.digest for each in job.tools)]
        question = job.question.model_dump_json()
        question = self._without_root(question) if _is_ours(job) else question
        identity = [job.command.run, question, job.decides_verdict, *machine]
        return self._workspace.cache.key(job.label, identity, [*job.inputs, *files], roots)

    def _without_root(self, json_text: str) -> str:
        return json_text.replace(self._root, _ROOT)

    def _restored(self, cache_key: CacheKey, job: Job) -> Answer | Refusal | Failure | None:
        keys = (cache_key, cache_key.variant(self._root))
        if (answer := self._workspace.cache.restore(keys, job.folder)) is None:
            return None
        (job.folder / ANSWER_FILE).write_text(answer.replace(_ROOT, self._root), encoding="utf-8")
        return self._read(job)

    def _remember(
        self, cache_key: CacheKey | None, job: Job, answer: Answer | Refusal | Failure
    ) -> None:
        if cache_key is None:
            return
        is_failure = isinstance(answer, Refusal) or getattr(answer, "errors", None)
        if isinstance(answer, Failure) or (is_failure and job.decides_verdict):
            log_uncached(job.label, "it failed")
            return
        given = {job.folder / JOB_FILE, job.folder / ANSWER_FILE, *job.inputs}
        written = [path for path in sorted(job.folder.rglob("*")) if path.is_file()]
        outputs = [path for path in written if path not in given]
        reads = getattr(answer, "reads", ())
        text = (job.folder / ANSWER_FILE).read_text(encoding="utf-8")
        text = self._without_root(text) if _is_ours(job) else text
        if not all(cache_key.roots.split(each)[0] for each in reads):
            # From another place, the model would lead to other files.
            cache_key = cache_key.variant(self._root)
        self._workspace.cache.save(cache_key, outputs, text, reads, job.folder)

    def _split(self, keys: list[Key]) -> list[tuple[Key, ...]]:
        count = max(min(self._workspace.jobs, len(keys)), -(-len(keys) // _MAX_BATCH))
        return [tuple(keys[start::count]) for start in range(count)]

    def _run_batch(self, jobs: list[Job]) -> dict[Path, Answer | Refusal | Failure]:
        answers: dict[Path, Answer | Refusal | Failure] = {}
        try:
            while jobs:
                if len(jobs) > 1:
                    self._start(jobs)
                    answers |= {job.folder: found for job in jobs if (found := self._read(job))}
                    jobs = [job for job in jobs if job.folder not in answers]
                if jobs:
                    # The first with no answer is the one that may have ended the process.
                    suspect, *rest = jobs
                    outcome = self._start([suspect])
                    answers[suspect.folder] = self._read(suspect) or _crashed(outcome)
                    jobs = rest
        except EnvironmentFailure as error:
            answers |= {job.folder: Failure.from_error(error) for job in jobs}
        return answers

    def _start(self, jobs: Sequence[Job]) -> Outcome:
        variables = {"python": sys.executable, **path_variables(jobs[0].tools)}
        command = templates.expand_all(jobs[0].command.run, variables)
        step = Step(
            argv=[*command, *(str(job.folder) for job in jobs)],
            cwd=self._cwd,
            env=passed_on() | _STEADY,
            outputs=[job.folder / ANSWER_FILE for job in jobs],
            limits=Limits(seconds=max(job.seconds for job in jobs) + len(jobs) - 1),
            on_host=True,
        )
        return self._workspace.executor.run(step)

    def _read(self, job: Job) -> Answer | Refusal | Failure | None:
        try:
            return self._answers.validate_json((job.folder / ANSWER_FILE).read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError as error:
            return Failure(status="error", message=f"its {ANSWER_FILE} is not valid: {error}")


def _is_ours(job: Job) -> bool:
    """Our front ends put a path in no file but the answer, so their work can follow a project."""
    return any(word.startswith("crossproof.frontends.") for word in job.command.run)


def _crashed(outcome: Outcome) -> Failure:
    last_words = outcome.output.strip().rpartition("\n")[2][:500]
    # As when memory runs out. With no cause, an xfail would cover it.
    killed = outcome.ending is Ending.EXITED and outcome.status == -signal.SIGKILL
    return Failure(
        status="error",
        cause="environment" if killed or "No space left on device" in last_words else None,
        message=f"it {outcome.summary} with no answer{f': {last_words}' if last_words else '.'}",
        log=outcome.transcript,
    )
