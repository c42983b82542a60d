"""What every stage works with: an output folder, the executor, the store and some threads."""

import os
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from crossproof.base import locations
from crossproof.base.progress import Progress
from crossproof.base.redaction.secrets import Secrets
from crossproof.base.roots import Roots
from crossproof.execute.local import LocalExecutor
from crossproof.execute.redacting import RedactingExecutor
from crossproof.execute.step import Executor, Step
from crossproof.store.store import Store
from crossproof.workspace.cache.entries import machine_cache
from crossproof.workspace.cache.executor import CachingExecutor
from crossproof.workspace.cache.memo import Cache
from crossproof.workspace.output.directory import OutputDirectory
from crossproof.workspace.workers import Workers, abandon, as_completed

T = TypeVar("T")
R = TypeVar("R")
Background = Callable[[Callable[[], object]], None]
"""Takes a piece of low-priority work."""

UNPACKED = "bundles"
"""The folder in `work` for bundles' files."""
GENERATED = "generated"
"""And the one for what `prepare` commands write."""


@dataclass(frozen=True)
class Workspace:
    """All that one run works with. Every stage is handed one."""

    out: Path
    output: OutputDirectory
    home: Path
    executor: Executor
    cache: Cache
    store: Store
    progress: Progress
    workers: Workers
    secrets: Secrets
    container_digest: str = ""
    """Identifies the images in which steps run. Empty on this machine."""

    @property
    def jobs(self) -> int:
        return self.workers.count

    @property
    def work(self) -> Path:
        """Intermediate files. Emptied at the start of every run."""
        return self.out / "work"

    def from_last_run(self, name: str) -> Path:
        """What that had in UNPACKED or GENERATED. The next run deletes what this one leaves."""
        return self.work / f"last-{name}"

    def roots(self, project_root: Path) -> Roots:
        return Roots(
            (
                ("work", self.work),
                ("images", self.out / "images"),
                ("crossproof/runners", locations.data_root() / "runners"),
                ("crossproof/targets", locations.data_root() / "targets"),
                ("crossproof-home", self.home),
                (".", project_root),
            ),
            self.secrets,
        )

    def fresh_folder(self, kind: str, *inner: str) -> Path:
        """`OUT/kind/inner`, with nothing left in it of earlier runs."""
        if self.out == self.output.path:
            return self.output.empty(kind, *inner)
        folder = self.out.joinpath(kind, *inner)  # A side build's, in `work`, where all is new.
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def write_log(self, stem: str, text: str) -> str:
        """Returns its path, relative to `out`."""
        return self.output.new_log(stem, self.secrets.hidden(text).encode(errors="replace"))

    @contextmanager
    def working(self, names: Iterable[str]) -> Iterator[None]:
        """Claim `work` and the other places that the run writes, and empty `work`.

        Deleting the last run's files takes a while, so it goes on beside the block.
        """
        self.output.claim(["work", *names])
        discarded = self.output.discard_work()
        for name in (UNPACKED, GENERATED):
            with suppress(OSError):
                (discarded / name).rename(self.from_last_run(name))
        with ThreadPoolExecutor(1) as pool:
            # In a child, since a thread would compete for Python's lock.
            pool.submit(self.executor.run, Step(["rm", "-rf", str(discarded)], self.out))
            yield

    def each(
        self, label: str, work: Callable[[T], R], items: Iterable[T], unit: str = "step"
    ) -> dict[T, R]:
        """As `as_each_ends`, but gives all the results at the end, in the order of `items`."""
        distinct = dict.fromkeys(items)
        with closing(self.as_each_ends(label, work, distinct, unit)) as finished:
            results = dict(finished)
        return {item: results[item] for item in distinct}

    def as_each_ends(
        self, label: str, work: Callable[[T], R], items: Collection[T], unit: str = "step"
    ) -> Generator[tuple[T, R], None, None]:
        """Do `work` on the distinct items in parallel. An empty label shows no progress."""
        progress = self.progress if label and items else Progress()
        futures: dict[Future[R], T] = {}
        with progress.task(label, len(items), unit) as advance, self._cancel_on_exit(futures):
            futures.update((self.workers.submit(partial(work, item)), item) for item in items)
            for future in as_completed(futures):
                yield futures[future], future.result()
                advance(1)

    @contextmanager
    def in_background(self) -> Iterator[Background]:
        """Takes low-priority work for cores that would idle. What the block leaves stays undone."""
        futures: list[Future[object]] = []
        with self._cancel_on_exit(futures):
            yield lambda work: futures.append(self.workers.submit(work, low_priority=True))

    @contextmanager
    def beside(self, work: Callable[[], object]) -> Iterator[None]:
        """For work that mostly waits, and so takes no worker. The block ends once it has."""
        with ThreadPoolExecutor(1) as pool, self._cancel_on_exit(futures := [pool.submit(work)]):
            yield
            next(as_completed(futures)).result()

    @contextmanager
    def _cancel_on_exit(self, futures: Collection[Future[R]]) -> Iterator[None]:
        """Work that has not started is dropped. After an error, running children are ended too."""
        try:
            yield
            abandon(futures)
        except BaseException:
            self.executor.cancel()
            abandon(futures)
            raise


def new_workspace(
    out: Path, jobs: int | None, progress: Progress, *, use_cache: bool = True
) -> Workspace:
    """For work that leaves the output folder alone."""
    home, local, secrets = locations.home(), LocalExecutor(), Secrets()
    cache = Cache(*machine_cache(), enabled=use_cache, secrets=secrets)
    return Workspace(
        out=out.resolve(),
        output=OutputDirectory(out.resolve(), progress),
        home=home,
        executor=RedactingExecutor(CachingExecutor(local, cache)),
        cache=cache,
        store=Store(home, local, progress),
        progress=progress,
        workers=Workers(jobs or _usable_cores()),
        secrets=secrets,
    )


@contextmanager
def open_workspace(
    out: Path, jobs: int | None, progress: Progress, *, use_cache: bool = True
) -> Iterator[Workspace]:
    """Take the output folder for one run, waiting for any other run that has it."""
    workspace = new_workspace(out, jobs, progress, use_cache=use_cache)
    with workspace.output.held():
        yield workspace
    workspace.cache.trim()


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
