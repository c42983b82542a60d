"""Ctrl-C, a cancelled CI job and a closed terminal all stop a command in the same way."""

import _thread
import os
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_LOCKING = (threading.Condition.__enter__.__code__, threading.Condition.__exit__.__code__)


class Signalled(KeyboardInterrupt):
    """An interrupt that knows which signal caused it."""

    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    previous = {
        number: signal.signal(number, _interrupt)
        for number in numbers
        if signal.getsignal(number) is not signal.SIG_IGN  # As SIGHUP is under nohup.
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _interrupt(number: int, frame: FrameType | None) -> None:
    if not any(each.f_code in _LOCKING for each, _ in traceback.walk_stack(frame)):
        raise Signalled(number)
    # Raising here would leave a future or a queue locked, and its worker waiting for ever.
    # So the signal is sent again, by a thread that takes no lock to start.
    _thread.start_new_thread(os.kill, (os.getpid(), number))
