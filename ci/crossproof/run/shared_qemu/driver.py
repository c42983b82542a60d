"""The driver that lends out one bundle's shared emulators, for as long as that pays."""

import os
import threading
from collections.abc import Hashable
from dataclasses import replace

from crossproof.base.machine import python_fingerprint
from crossproof.execute.step import Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.run.driver import Ran
from crossproof.run.emulator import Emulator
from crossproof.run.invocation import IMAGE, CaseFolder
from crossproof.run.shared_qemu.gdb_remote import Unexpected
from crossproof.run.shared_qemu.image import read_image
from crossproof.run.shared_qemu.qemu import Qemu
from crossproof.workspace.workspace import Workspace

_LEAST_CASES = 8
_NOTE = "in an emulator shared with other cases"
# A longer case gains little from sharing, and this much is lost on one that hangs.
_SECONDS_A_CASE = 1.0
# Bounds what a reset leaves behind: the files that programs never closed, and translated code that
# is no longer in use, which takes most of a MiB for each case.
_CASES_A_QEMU = 64
_FREE_LOSSES, _GAINS_FOR_A_LOSS = 3, 4


def is_worth_sharing(workspace: Workspace, emulator: Emulator, cases: int) -> bool:
    return (
        cases >= _LEAST_CASES
        and emulator.launcher.warm
        and emulator.is_all_in_the_store
        and not workspace.container_digest
        and not os.environ.get("CROSSPROOF_RUN_ALONE")
    )


class SharedQemu:
    """A driver that resets and reloads a running QEMU for each image. Thread-safe."""

    def __init__(self, workspace: Workspace, emulator: Emulator) -> None:
        self.max_parallel = workspace.jobs
        self.cache_tag = f"shared {python_fingerprint()}" if emulator.may_be_cached else None
        self._folder = workspace.work
        self._lock = threading.Lock()
        self._idle: list[tuple[Hashable, Qemu]] = []
        self._gains = self._losses = 0

    def close(self) -> None:
        self._keep_idle(0)

    def run(self, step: Step, case: CaseFolder) -> Ran | None:
        """None unless the image exits with status 0."""
        if self._losses >= _FREE_LOSSES + self._gains // _GAINS_FOR_A_LOSS:
            return None
        if (image := read_image(case.linked[IMAGE])) is None:
            return None
        kind = (tuple(step.argv), image.layout)
        qemu = self._borrow(kind)
        try:
            if qemu is None or not qemu.load(case, image):
                if qemu:
                    qemu.close()
                lasting = replace(step.limits, seconds=_SECONDS_A_CASE * _CASES_A_QEMU)
                qemu = Qemu(self._folder, replace(step, limits=lasting), case, image)
                qemu.load(case, image)
            seconds = min(_SECONDS_A_CASE, step.limits.seconds / 2)
            printed, written = qemu.run(case, seconds)
        except BaseException as error:
            if qemu:
                qemu.close()
            if not isinstance(error, Unexpected | OSError):
                raise
            self._losses += 1
            return None
        self._gains += 1
        self._give_back(kind, qemu)
        return Ran(Outcome(step, Ending.EXITED, 0, printed, note=_NOTE), written)

    def _borrow(self, kind: Hashable) -> Qemu | None:
        with self._lock:
            found = [index for index, (each, _) in enumerate(self._idle) if each == kind]
            return self._idle.pop(found[-1])[1] if found else None

    def _give_back(self, kind: Hashable, qemu: Qemu) -> None:
        if qemu.cases_run >= _CASES_A_QEMU:
            qemu.close()
            return
        with self._lock:
            self._idle.append((kind, qemu))
        self._keep_idle(self.max_parallel)

    def _keep_idle(self, count: int) -> None:
        with self._lock:
            surplus = [self._idle.pop(0) for _ in range(len(self._idle) - count)]
        for _, qemu in surplus:
            qemu.close()
