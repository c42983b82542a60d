"""What the libraries of a pytest session have done, for the reports of its tests."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Journal:
    calls: int = 0
    save_last: Callable[[Path, str], Path] | None = None
    """Writes the latest call's bundle, given what the test then objected to."""
    waivers: dict[str, None] = field(default_factory=dict)

    def note_call(self, save: Callable[[Path, str], Path]) -> None:
        self.calls += 1
        self.save_last = save
