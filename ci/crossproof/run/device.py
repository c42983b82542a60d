"""Gets the outcome of one invocation: from the cache, or from one of the target's drivers."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from crossproof import records
from crossproof.base.roots import Roots
from crossproof.base.wording import last_words
from crossproof.execute.step import Limits, Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.formats.results import Failure
from crossproof.run.driver import Driver, Ran
from crossproof.run.emulator import Emulator
from crossproof.run.fresh_process import FreshProcess, can_confine
from crossproof.run.guest_access import GuestAccess
from crossproof.run.invocation import IMAGE, MAX_FILE_BYTES, CaseFolder, Invocation, case_folder
from crossproof.run.shared_qemu.driver import SharedQemu, is_worth_sharing
from crossproof.workspace.cache.executor import identity_of
from crossproof.workspace.cache.memo import CacheKey, log_uncached
from crossproof.workspace.workspace import Workspace

_MAX_PRINTOUT_BYTES = 4 << 20

Judged = TypeVar("Judged")


class DeviceUnderTest:
    """Where one target's images run: an emulator, and the drivers that can start it.

    The last driver takes every image, and its word is final. The cache and any drivers before it
    are shortcuts, from which only good news is taken. For any other, the image runs again.
    """

    def __init__(self, workspace: Workspace, emulator: Emulator, drivers: Sequence[Driver]) -> None:
        self.workspace = workspace
        self.emulator = emulator
        self._drivers = drivers
        self._slots = {driver: threading.Semaphore(driver.max_parallel) for driver in drivers}

    def close(self) -> None:
        for driver in self._drivers:
            driver.close()

    def with_last_driver(self) -> "DeviceUnderTest":
        """For a run that a shortcut is unlikely to settle."""
        device = copy(self)
        device._drivers = self._drivers[-1:]
        return device

    def launch(
        self,
        invocation: Invocation,
        judge: Callable[[Ran | Failure], Judged],
        is_good: Callable[[Judged], bool],
    ) -> tuple[Judged, GuestAccess]:
        case, last = case_folder(self.emulator.with_plugin_files(invocation)), self._drivers[-1]
        step = self._step(invocation, case)
        keys = self._cache_keys(invocation.label, step, case)
        if not invocation.fresh and (quickly := self._by_shortcut(step, case, keys)):
            if is_good(judged := judge(quickly)):
                return judged, GuestAccess()
            log_uncached(invocation.label, "it did not pass, so it runs again by itself")
        ran = self._run(last, step, case, keys.get(last))
        assert ran is not None, "the last driver takes every image"
        if isinstance(ran, Failure):
            return judge(ran), GuestAccess()
        if ran.access.refused:
            message = ran.access.refusal() + last_words(ran.outcome.output)
            refusal = Failure(status="fault", message=message, log=ran.outcome.transcript)
            return judge(refusal), ran.access
        return judge(ran), ran.access

    def run_with(
        self, invocation: Invocation, options: Sequence[str], result: str = ""
    ) -> Ran | Failure:
        """With more options for the emulator, which may itself write `result`. Never cached."""
        case = case_folder(self.emulator.with_plugin_files(invocation))
        case = replace(case, result=result or case.result)
        step = self._step(invocation, case)
        step = replace(step, argv=[step.argv[0], *options, *step.argv[1:]])
        ran = self._run(self._drivers[-1], step, case, None)
        assert ran is not None, "the last driver takes every image"
        return ran

    def _by_shortcut(
        self, step: Step, case: CaseFolder, keys: dict[Driver, CacheKey]
    ) -> Ran | None:
        if known := self.workspace.cache.recall(*reversed(keys.values())):
            note, _, printed = known[0].partition("\n")
            return Ran(Outcome(step, Ending.EXITED, 0, printed, cached=True, note=note), known[1])
        for driver in self._drivers[:-1]:
            ran = self._run(driver, step, case, keys.get(driver))
            # A guest that asked for other files may have the right outputs, and still be at fault.
            if isinstance(ran, Ran) and ran.access.is_repeatable:
                return ran
        return None

    def _run(
        self, driver: Driver, step: Step, case: CaseFolder, key: CacheKey | None
    ) -> Ran | Failure | None:
        with self._slots[driver]:
            ran = driver.run(step, case)
        if key and isinstance(ran, Ran):
            if obstacle := self._obstacle_to_caching(ran):
                log_uncached(key.label, obstacle)
            else:
                printed = ran.outcome.step.roots.portable(ran.outcome.output)
                text = f"{ran.outcome.note}\n{printed}"
                self.workspace.cache.remember(key, text, ran.written or b"")
        return ran

    def _obstacle_to_caching(self, ran: Ran) -> str:
        if not (ran.outcome.ok and _is_whole(ran.written or b"")):
            return "it did not finish"
        if not ran.access.is_repeatable:
            return "it asked for a file that is not its case's"
        return "" if can_confine(self.workspace) else "this machine cannot confine it"

    def _step(self, invocation: Invocation, case: CaseFolder) -> Step:
        """A driver gives it its folder."""
        emulator = self.emulator
        limits = Limits(
            seconds=invocation.timeout, file_bytes=MAX_FILE_BYTES, calls=invocation.calls
        )
        if invocation.is_standalone:
            limits = replace(limits, output_bytes=_MAX_PRINTOUT_BYTES)
        return Step(
            argv=emulator.command(IMAGE, invocation.entry, case.arguments),
            cwd=Path(),
            env=emulator.env,
            limits=limits,
            tools={emulator.installation.root: emulator.installation.digest},
            roots=Roots((("crossproof-home", self.workspace.home),)),
            sandbox=emulator.sandbox(case.linked.values()),
        )

    def _cache_keys(self, label: str, step: Step, case: CaseFolder) -> dict[Driver, CacheKey]:
        """One for each driver, so that asking for one never gets another's result back."""
        tags = {each: each.cache_tag for each in self._drivers if each.cache_tag is not None}
        if not tags:
            log_uncached(label, "its launcher is not `repeatable`, `confined` and in the store")
            return {}
        if (identity := identity_of(replace(step, inputs=()), label)) is None:
            return {}
        written = {name: hashlib.sha256(data).hexdigest() for name, data in case.written.items()}
        described = ["confined", identity, self.workspace.container_digest, written]
        key = self.workspace.cache.key(label, described, {**case.linked, **case.copied}, step.roots)
        return {driver: key.variant(tag) for driver, tag in tags.items()} if key else {}


def device_for(workspace: Workspace, emulator: Emulator, cases: int = 1) -> DeviceUnderTest:
    """The one place that chooses drivers. A device for many `cases` has to be closed."""
    last = FreshProcess(workspace, emulator)
    if not emulator.plugins and is_worth_sharing(workspace, emulator, cases):
        return DeviceUnderTest(workspace, emulator, [SharedQemu(workspace, emulator), last])
    return DeviceUnderTest(workspace, emulator, [last])


def _is_whole(written: bytes) -> bool:
    try:
        return records.decode(written).complete
    except records.MalformedStream:
        return False
