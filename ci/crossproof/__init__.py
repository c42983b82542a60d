"""Cross-build ML models, run them in an emulator, and diff them against the host.

These two functions, `records` and `testing` are the public Python interface. The rest may change.
"""

import os
from collections.abc import Sequence

__all__ = ["add_sessions", "main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run `crossproof ARGV` in this process, and return its exit status."""
    from crossproof.cli import entry

    return entry.main(argv)


def add_sessions(config: str | os.PathLike[str] | None = None) -> None:
    """Call this in a noxfile to get crossproof's sessions. `config` is relative to the noxfile."""
    from crossproof import sessions

    sessions.register(config)
