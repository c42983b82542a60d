"""A second run for a program that handles exceptions itself, or masks them.

A stack probe or the alarm would land in its handler, or lock the core up, which is no fault of the
program's. Most such programs meet neither at the wrong time, so the first run has both.
"""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from crossproof.build.probes.insert import without_probes
from crossproof.formats.results import Failure, Result
from crossproof.judge.verdict import is_pass
from crossproof.run.emulator import Emulator
from crossproof.run.guest_access import GuestAccess
from crossproof.run.invocation import Invocation
from crossproof.run.launch import Ran, launch
from crossproof.run.shared_qemu.driver import WarmPool
from crossproof.tensors.spec import Array
from crossproof.workspace.workspace import Workspace

End = TypeVar("End")


def launch_sparing_own_traps(
    workspace: Workspace,
    emulator: Emulator,
    invocation: Invocation,
    prefill: Sequence[Array] | None,
    judge: Callable[[Ran | Failure], tuple[Result, End]],
    pool: WarmPool | None = None,
) -> tuple[tuple[Result, End], GuestAccess]:
    first = launch(workspace, emulator, invocation, prefill, judge, is_pass, pool)
    (result, end), _ = first
    went_wrong = isinstance(end, Failure) or result.status == "mismatch"
    if not went_wrong or result.cause or not (content := without_probes(invocation.image)):
        return first
    with tempfile.TemporaryDirectory(prefix="case-", dir=workspace.work) as folder:
        image = Path(folder, invocation.image.name)
        image.write_bytes(content)
        unprobed = replace(invocation, image=image)
        second = launch(workspace, emulator, unprobed, prefill, judge, is_pass)
    (other, _), _ = second
    # Of two alike, the first can say more about where it was.
    return first if other.status == result.status else second
