"""How a stage says what it is doing without printing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]
Unit = str
"""`bytes`, `percent`, or what is counted, in the singular."""


class Progress:
    """A sink for notes and progress, from any thread. It ignores them, and a subclass draws."""

    def note(self, text: str) -> None:
        """Say one line."""

    @contextmanager
    def task(self, label: str, total: int, unit: Unit = "step") -> Iterator[Advance]:
        """Track a piece of work; the yielded function adds to the amount done."""
        yield lambda amount: None
