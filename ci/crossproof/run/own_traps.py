"""A second run for a program that handles exceptions itself, or masks them.

A stack probe or the alarm would land in its handler, or lock the core up, which is no fault of the
program's. Most such programs meet neither at the wrong time, so the first run has both.
"""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from crossproof.build.probes.insert import without_probes
from crossproof.formats.results import Failure, Result
from crossproof.run.device import DeviceUnderTest
from crossproof.run.driver import Ran
from crossproof.run.guest_access import GuestAccess
from crossproof.run.invocation import Invocation

Judged = TypeVar("Judged", bound=tuple[Result, object, *tuple[object, ...]])


def launch_sparing_own_traps(
    device: DeviceUnderTest,
    invocation: Invocation,
    judge: Callable[[Ran | Failure], Judged],
) -> tuple[Judged, GuestAccess]:
    """`judge` gives the result, then how the run ended, then whatever else its caller wants."""

    def is_pass(judged: Judged) -> bool:
        return judged[0].status == "pass"

    first = device.launch(invocation, judge, is_pass)
    result, end = first[0][:2]
    went_wrong = isinstance(end, Failure) or result.status == "mismatch"
    if not went_wrong or result.cause or not (content := without_probes(invocation.image)):
        return first
    with tempfile.TemporaryDirectory(prefix="case-", dir=device.workspace.work) as folder:
        image = Path(folder, invocation.image.name)
        image.write_bytes(content)
        unprobed = replace(invocation, image=image)
        second = device.with_last_driver().launch(unprobed, judge, is_pass)
    other = second[0][0]
    # Of two alike, the first can say more about where it was.
    return first if other.status == result.status else second
