"""What every part of an install works with."""

from dataclasses import dataclass
from pathlib import Path

from crossproof.base.progress import Progress
from crossproof.execute.step import Executor, Step
from crossproof.store.system import System
from crossproof.store.transfer.receive import Download


@dataclass(frozen=True)
class Context:
    folder: Path
    """The part of the store that belongs to this distribution and architecture."""
    lists: Path
    """Where package managers keep their indexes. No install needs them, so CI does not save it."""
    executor: Executor
    progress: Progress
    started: float
    """When this run opened the store, in seconds since the epoch."""
    system: System

    def pause(self, seconds: float = 0) -> None:
        """Wait as a step of the executor, so that a cancelled run raises Cancelled here."""
        self.executor.run(Step(["sleep", f"{seconds:g}"], cwd=Path("/"), on_host=True))

    def download(self, label: str, sha256: str | None, limit: int | None = None) -> Download:
        return Download(sha256, limit, label, self.progress, self.pause)
