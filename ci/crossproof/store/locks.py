"""Locks between threads and processes. The kernel releases those of a killed process."""

from collections.abc import Iterator
from contextlib import contextmanager

from crossproof.store.context import Context

_POLL_SECONDS = 0.1


@contextmanager
def lock_if_free(name: str, context: Context) -> Iterator[bool]:
    from filelock import FileLock, Timeout  # Slow to import, and most runs take no lock.

    folder = context.folder / ".locks"
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


@contextmanager
def locked(name: str, context: Context, waiting_note: str = "") -> Iterator[None]:
    while True:
        with lock_if_free(name, context) as held:
            if held:
                yield
                return
        if waiting_note:
            context.progress.note(waiting_note)
            waiting_note = ""
        context.pause(_POLL_SECONDS)
