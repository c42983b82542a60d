"""A deadline that a busy machine cannot trip. Runs in containers too: see docker/program.py."""

import contextlib
import os
import struct
import time
from collections.abc import Callable

_CHECK_INTERVAL = 0.25
_STALL_SECONDS = 2.0
_STALL_CPU_SECONDS = 0.02
_WALL_CLOCK_FACTOR = 50
# As in crossproof.records, which needs NumPy.
_FIRST_RECORD, _FRAME, _CALL = 8, struct.Struct("<II"), 8


class Deadline:
    """A child's time limit.

    Once the time is up on the wall clock, a child may go on only while it is being starved:
    it has had less CPU time than the limit, and is still using what it gets.
    """

    def __init__(self, seconds: float, cpu_seconds: Callable[[], float]) -> None:
        self._cpu_seconds = cpu_seconds
        self._seconds = seconds
        self._start(0.0)

    @classmethod
    def from_now(cls, seconds: float, cpu_seconds: Callable[[], float]) -> "Deadline":
        """For a child that has been running for some time."""
        deadline = cls(seconds, cpu_seconds)
        deadline.renew()
        return deadline

    def renew(self) -> None:
        self._start(self._cpu_seconds())

    def _start(self, cpu: float) -> None:
        self._started = self._last_progress = time.monotonic()
        self._next_check = self._started + max(self._seconds - _STALL_SECONDS, 0) + _CHECK_INTERVAL
        self._cpu_at_start = self._cpu_at_progress = cpu

    def passed(self) -> bool:
        now = time.monotonic()
        if now < self._next_check:
            return False
        self._next_check = now + _CHECK_INTERVAL
        cpu = self._cpu_seconds()
        if cpu - self._cpu_at_progress >= _STALL_CPU_SECONDS:
            self._last_progress, self._cpu_at_progress = now, cpu
        elapsed = now - self._started
        return elapsed >= self._seconds and (
            cpu - self._cpu_at_start >= self._seconds
            or now - self._last_progress >= _STALL_SECONDS
            or elapsed >= self._seconds * _WALL_CLOCK_FACTOR
        )


class CallWatch:
    """Sees a runner start its calls, in the record stream that it is writing."""

    def __init__(self, stream: str, calls: int) -> None:
        self._stream = stream
        self._to_come = calls - 1
        self._offset = _FIRST_RECORD
        self._next_check = time.monotonic() + _CHECK_INTERVAL

    def has_started_another(self) -> bool:
        if self._to_come <= 0 or time.monotonic() < self._next_check:
            return False
        self._next_check, before = time.monotonic() + _CHECK_INTERVAL, self._to_come
        with contextlib.suppress(OSError):
            # The guest decides what is at this path.
            file = os.open(self._stream, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                self._read_on(file)
            finally:
                os.close(file)
        return self._to_come < before

    def _read_on(self, file: int) -> None:
        while time.monotonic() < self._next_check:
            frame = os.pread(file, _FRAME.size, self._offset)
            if len(frame) < _FRAME.size:
                return
            kind, length = _FRAME.unpack(frame)
            self._offset += _FRAME.size + length
            self._to_come -= kind == _CALL
