"""Lends out the shared emulators of one bundle, for as long as that pays."""

import threading
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from crossproof.execute.step import Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.run.invocation import IMAGE, CaseFolder
from crossproof.run.shared_qemu.gdb_remote import Unexpected
from crossproof.run.shared_qemu.program import read_program
from crossproof.run.shared_qemu.qemu import Qemu

# A longer case gains little from sharing, and this much is lost on one that hangs.
_SECONDS_A_CASE = 1.0
# Bounds what a reset may leave behind, such as the files that programs never closed.
_CASES_A_MACHINE = 256
_FREE_LOSSES, _GAINS_FOR_A_LOSS = 3, 4


class WarmPool:
    """Safe to share between threads."""

    def __init__(self, folder: Path, most_idle: int) -> None:
        self._folder = folder
        self._most_idle = most_idle
        self._lock = threading.Lock()
        self._idle: list[tuple[Hashable, Qemu]] = []
        self._gains = self._losses = 0

    def close(self) -> None:
        self._keep_idle(0)

    def run(self, step: Step, case: CaseFolder) -> tuple[Outcome, bytes] | None:
        """None unless the image exits with status 0."""
        if self._losses >= _FREE_LOSSES + self._gains // _GAINS_FOR_A_LOSS:
            return None
        if (program := read_program(case.linked[IMAGE])) is None:
            return None
        kind = (tuple(step.argv), program.layout)
        machine = self._borrow(kind)
        try:
            if machine is None or not machine.load(case, program):
                if machine:
                    machine.close()
                lasting = replace(step.limits, seconds=_SECONDS_A_CASE * _CASES_A_MACHINE)
                machine = Qemu(self._folder, replace(step, limits=lasting), case, program)
                machine.load(case, program)
            seconds = min(_SECONDS_A_CASE, step.limits.seconds / 2)
            printed, written = machine.run(case, seconds)
        except BaseException as error:
            if machine:
                machine.close()
            if not isinstance(error, Unexpected | OSError):
                raise
            self._losses += 1
            return None
        self._gains += 1
        self._give_back(kind, machine)
        return Outcome(step, Ending.EXITED, 0, printed, warm=True), written

    def _borrow(self, kind: Hashable) -> Qemu | None:
        with self._lock:
            found = [index for index, (each, _) in enumerate(self._idle) if each == kind]
            return self._idle.pop(found[-1])[1] if found else None

    def _give_back(self, kind: Hashable, machine: Qemu) -> None:
        if machine.cases_run >= _CASES_A_MACHINE:
            machine.close()
            return
        with self._lock:
            self._idle.append((kind, machine))
        self._keep_idle(self._most_idle)

    def _keep_idle(self, count: int) -> None:
        with self._lock:
            surplus = [self._idle.pop(0) for _ in range(len(self._idle) - count)]
        for _, machine in surplus:
            machine.close()
