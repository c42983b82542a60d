"""Runs one command, and measures it from outside."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import tracer
from benchmarks.errors import Invalid
from benchmarks.memory import PeakMemory


@dataclass(frozen=True)
class Measurement:
    status: int
    wall: float
    cpu: float
    """User and system seconds of the whole tree."""
    foreign_cpu: float
    """What all other processes used of the same cores meanwhile, to the nearest clock tick."""
    peak_memory: int | None
    processes: list[tracer.Process]
    """Empty unless it was traced."""


def measure(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    log: Path,
    *,
    trace: bool = False,
    memory: bool = False,
) -> Measurement:
    with log.open("wb") as output:
        busy, started = _busy_seconds(), time.monotonic()
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=tracer.trace_me if trace else None,
            )
        except OSError as error:
            raise Invalid(f"Cannot start {argv[0]}: {error.strerror}.") from error
        except subprocess.SubprocessError as error:
            raise Invalid(
                "This system refuses ptrace, which this row or its profile needs. "
                "Run it where a process may trace its own children."
            ) from error
    sampler = PeakMemory(child.pid) if memory else None
    if sampler:
        sampler.start()
    if trace:
        status, processes = tracer.follow(child.pid)
        cpu = sum(each.cpu for each in processes)
    else:
        _, status, usage = os.wait4(child.pid, 0)
        cpu, processes = usage.ru_utime + usage.ru_stime, []
    wall = time.monotonic() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    foreign = max(0.0, _busy_seconds() - busy - cpu)
    peak = sampler.finish() if sampler else None
    return Measurement(child.returncode, wall, cpu, foreign, peak, processes)


def _busy_seconds() -> float:
    times = psutil.cpu_times(percpu=True)
    ours = (times[core] for core in os.sched_getaffinity(0))
    return sum(each.user + each.nice + each.system + each.steal for each in ours)
