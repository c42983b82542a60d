"""How a stage says what it is doing without printing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

Advance = Callable[[int], None]
Unit = Literal["bytes", "items", "percent"]


class Progress:
    """A sink for notes and progress, from any thread. It ignores them, and a subclass draws."""

    def note(self, text: str) -> None:
        """Say one line."""

    @contextmanager
    def task(self, label: str, total: int, unit: Unit = "items") -> Iterator[Advance]:
        """Track a piece of work; the yielded function adds to the amount done."""
        yield lambda amount: None
