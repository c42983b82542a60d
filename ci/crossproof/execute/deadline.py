"""A deadline that a busy machine cannot trip. Runs in containers too: see docker/program.py."""

import time
from collections.abc import Callable

_CHECK_INTERVAL = 0.25
_STALL_SECONDS = 2.0
_STALL_CPU_SECONDS = 0.02
_WALL_CLOCK_FACTOR = 50


class Deadline:
    """A child's time limit.

    Once the time is up on the wall clock, a child may go on only while it is being starved:
    it has had less CPU time than the limit, and is still using what it gets.
    """

    def __init__(self, seconds: float, cpu_seconds: Callable[[], float]) -> None:
        self._cpu_seconds = cpu_seconds
        self._seconds = seconds
        self._started = self._last_progress = time.monotonic()
        self._next_check = self._started + max(seconds - _STALL_SECONDS, 0) + _CHECK_INTERVAL
        self._cpu_at_progress = 0.0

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
            cpu >= self._seconds
            or now - self._last_progress >= _STALL_SECONDS
            or elapsed >= self._seconds * _WALL_CLOCK_FACTOR
        )
