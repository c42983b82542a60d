"""Gets the outcome of one invocation: from the cache, a shared emulator, or one of its own."""

import errno
import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from crossproof import records
from crossproof.base.errors import EnvironmentFailure
from crossproof.base.machine import python_fingerprint
from crossproof.base.roots import Roots
from crossproof.base.schema import format_size
from crossproof.base.wording import last_words
from crossproof.execute import sandbox
from crossproof.execute.step import Limits, Outcome, Step
from crossproof.execute.supervisor import Ending
from crossproof.formats.results import Failure
from crossproof.run.emulator import Emulator
from crossproof.run.guest_access import GuestAccess, guest_requests, sort_requests
from crossproof.run.invocation import IMAGE, CaseFolder, Invocation, case_folder
from crossproof.run.shared_qemu.driver import WarmPool
from crossproof.tensors.spec import Array
from crossproof.workspace.cache.executor import identity_of
from crossproof.workspace.cache.memo import CacheKey
from crossproof.workspace.workspace import Workspace

_MAX_PRINTOUT_BYTES = 4 << 20
_MAX_FILE_BYTES = 2 << 30
_MAX_EXTRA_RESULT_BYTES = 64 << 20

Ran = tuple[Outcome, bytes | None]
"""How it ended, and the record stream if it began one."""
Judged = TypeVar("Judged")


def launch(
    workspace: Workspace,
    emulator: Emulator,
    invocation: Invocation,
    prefill: Sequence[Array] | None,
    judge: Callable[[Ran | Failure], Judged],
    is_good: Callable[[Judged], bool],
    pool: WarmPool | None = None,
) -> tuple[Judged, GuestAccess]:
    """Only good news is taken from the cache or from `pool`. For any other it runs again, alone."""
    case = case_folder(invocation, prefill)
    step = _step(workspace, emulator, invocation, case)
    cache_key = _cache_key(workspace, step, case) if emulator.may_be_cached else None
    quickly = None if invocation.fresh else _by_shortcut(workspace, step, case, cache_key, pool)
    if quickly and is_good(judged := judge(quickly)):
        return judged, GuestAccess()
    most = _MAX_FILE_BYTES
    if prefill is not None and not invocation.trace:
        most = sum(each.nbytes for each in prefill) + _MAX_EXTRA_RESULT_BYTES
    with tempfile.TemporaryDirectory(prefix="case-", dir=workspace.work) as name:
        ran = _alone(workspace, step, case, Path(name), most)
        if isinstance(ran, Failure):
            hint = emulator.confinement_hint if os.strerror(errno.EACCES) in ran.message else ""
            return judge(ran.model_copy(update={"message": ran.message + hint})), GuestAccess()
        outcome = ran[0]
        start = emulator.starts_guest_after(IMAGE, case.result)
        requests = guest_requests(outcome.requests, start, case.result)
        access = sort_requests(requests, outcome.step, case, invocation.project)
    if access.refused:
        message = access.refusal() + last_words(outcome.output)
        return judge(Failure(status="fault", message=message, log=outcome.transcript)), access
    if access.is_repeatable:
        _remember(workspace, cache_key, ran)
    return judge(ran), access


def can_confine(workspace: Workspace) -> bool:
    """Under --docker, a guest gets a container of its own."""
    return bool(workspace.container_digest) or not sandbox.obstacle()


def _by_shortcut(
    workspace: Workspace,
    step: Step,
    case: CaseFolder,
    cache_key: CacheKey | None,
    pool: WarmPool | None,
) -> Ran | None:
    if cache_key and (known := workspace.cache.recall(cache_key)):
        return Outcome(step, Ending.EXITED, 0, known[0], cached=True), known[1]
    if pool is None:
        return None
    # Kept apart, so that asking for a run alone never gets a shared one back.
    cache_key = cache_key and cache_key.variant(f"shared {python_fingerprint()}")
    if cache_key and (known := workspace.cache.recall(cache_key)):
        return Outcome(step, Ending.EXITED, 0, known[0], cached=True, warm=True), known[1]
    if ran := pool.run(step, case):
        _remember(workspace, cache_key, ran)
    return ran


def _remember(workspace: Workspace, cache_key: CacheKey | None, ran: Ran) -> None:
    outcome, written = ran
    if cache_key and outcome.ok and written and _is_whole(written) and can_confine(workspace):
        workspace.cache.remember(cache_key, outcome.step.roots.portable(outcome.output), written)


def _step(
    workspace: Workspace, emulator: Emulator, invocation: Invocation, case: CaseFolder
) -> Step:
    """Yet to be given its folder."""
    limits = Limits(seconds=invocation.timeout, file_bytes=_MAX_FILE_BYTES)
    if invocation.is_standalone:
        limits = replace(limits, output_bytes=_MAX_PRINTOUT_BYTES)
    return Step(
        argv=emulator.command(IMAGE, invocation.entry, case.arguments),
        cwd=Path(),
        env=emulator.env,
        limits=limits,
        tools={emulator.installation.root: emulator.installation.digest},
        roots=Roots((("crossproof-home", workspace.home),)),
        sandbox=emulator.sandbox(case.linked.values()),
    )


def _cache_key(workspace: Workspace, step: Step, case: CaseFolder) -> CacheKey | None:
    if (identity := identity_of(replace(step, inputs=()))) is None:
        return None
    written = {name: hashlib.sha256(data).hexdigest() for name, data in case.written.items()}
    files = {**case.linked, **case.copied}
    described = ["confined", identity, workspace.container_digest, written]
    return workspace.cache.key(described, files, step.roots)


def _alone(
    workspace: Workspace, step: Step, case: CaseFolder, folder: Path, most_bytes: int
) -> Ran | Failure:
    case.fill(folder)
    result, roots = folder / case.result, Roots(((".", folder), *step.roots.folders))
    try:
        outcome = workspace.executor.run(replace(step, cwd=folder, outputs=[result], roots=roots))
    except EnvironmentFailure as error:
        return Failure.from_error(error)
    if result.is_symlink() or not result.is_file():  # A link would be read with our rights.
        return outcome, None
    if result.stat().st_size > most_bytes:
        excess = f"over {format_size(_MAX_EXTRA_RESULT_BYTES)} more than its outputs"
        message = f"The runner wrote {excess} take, so its result was not read."
        return Failure(status="error", message=message, log=outcome.transcript)
    return outcome, result.read_bytes()


def _is_whole(written: bytes) -> bool:
    try:
        return records.decode(written).complete
    except records.MalformedStream:
        return False
