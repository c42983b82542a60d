"""Progress as bars on a terminal, and as plain lines anywhere else."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from crossproof.base.progress import Advance, Progress, Unit
from crossproof.base.wording import counted
from crossproof.report.text import one_line

SECONDS_BETWEEN_LINES = 15.0


def progress_for(console: Console) -> Progress:
    interactive = console.is_terminal and not console.is_dumb_terminal and "CI" not in os.environ
    return _Bars(console) if interactive else _Lines(console)


def _amount(value: float, unit: Unit) -> str:
    return f"{value / 1e6:.1f} MB" if unit == "bytes" else counted(round(value), unit)


def _how_far(done: float, total: float, unit: Unit) -> str:
    if unit == "percent":  # Of a build tool, which may not say.
        return f"{done:.0f}%" if done else "under way"
    part = _amount(done, unit) if unit == "bytes" else f"{done:,.0f}"
    return f"{part} of {_amount(total, unit)}"


class _Lines(Progress):
    def __init__(self, console: Console) -> None:
        self._console = console

    def note(self, text: str) -> None:
        self._console.print(Text(one_line(text)), soft_wrap=True)

    @contextmanager
    def task(self, label: str, total: int, unit: Unit = "step") -> Iterator[Advance]:
        self.note(label if unit == "percent" else f"{label} ({_amount(total, unit)})")
        amounts, ended, start = list[int](), threading.Event(), time.monotonic()

        def keep_saying() -> None:
            while not ended.wait(SECONDS_BETWEEN_LINES):
                seconds = time.monotonic() - start
                self.note(f"{label}: {_how_far(sum(amounts), total, unit)} after {seconds:.0f} s")

        threading.Thread(target=keep_saying, daemon=True).start()
        try:
            yield amounts.append
        finally:
            ended.set()


class _AmountColumn(bars.ProgressColumn):
    def render(self, task: bars.Task) -> Text:
        return Text(_how_far(task.completed, task.total or 0, task.fields["unit"]))


class _Bars(_Lines):
    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._lock = threading.Lock()
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            _AmountColumn(),
            bars.TimeElapsedColumn(),
            console=console,
            transient=True,
        )

    @contextmanager
    def task(self, label: str, total: int, unit: Unit = "step") -> Iterator[Advance]:
        with self._lock:
            task = self._bars.add_task(one_line(label), total=total, unit=unit)
            self._bars.start()
        try:
            yield lambda amount: self._bars.advance(task, amount)
        finally:
            with self._lock:
                self._bars.remove_task(task)
                if not self._bars.tasks:
                    self._bars.stop()
