"""The driver that starts a new emulator for each image, in a new folder."""

import errno
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.roots import Roots
from crossproof.base.schema import format_size
from crossproof.execute import sandbox
from crossproof.execute.step import Step
from crossproof.formats.results import Failure
from crossproof.run.driver import Ran
from crossproof.run.emulator import Emulator
from crossproof.run.guest_access import guest_requests, sort_requests
from crossproof.run.invocation import IMAGE, MAX_EXTRA_RESULT_BYTES, CaseFolder
from crossproof.workspace.workspace import Workspace


class FreshProcess:
    """A driver that takes any image, and leaves nothing of one case for the next to see."""

    def __init__(self, workspace: Workspace, emulator: Emulator) -> None:
        self._workspace = workspace
        self._emulator = emulator
        self.max_parallel = workspace.jobs
        self.cache_tag = "alone" if emulator.may_be_cached else None

    def run(self, step: Step, case: CaseFolder) -> Ran | Failure:
        with tempfile.TemporaryDirectory(prefix="case-", dir=self._workspace.work) as folder:
            try:
                return self._run_in(Path(folder), step, case)
            except EnvironmentFailure as error:
                failure = Failure.from_error(error)
        is_denied = os.strerror(errno.EACCES) in failure.message
        hint = self._emulator.confinement_hint if is_denied else ""
        return failure.model_copy(update={"message": failure.message + hint})

    def close(self) -> None:
        pass

    def _run_in(self, folder: Path, step: Step, case: CaseFolder) -> Ran | Failure:
        case.fill(folder)
        result, roots = folder / case.result, Roots(((".", folder), *step.roots.folders))
        limits = replace(step.limits, stream=str(result))
        step = replace(step, cwd=folder, outputs=[result], roots=roots, limits=limits)
        outcome = self._workspace.executor.run(step)
        written = None
        if result.is_file() and not result.is_symlink():  # A link would be read with our rights.
            if result.stat().st_size > case.max_result_bytes:
                excess = f"over {format_size(MAX_EXTRA_RESULT_BYTES)} more than its outputs"
                message = f"The runner wrote {excess} take, so its result was not read."
                return Failure(status="error", message=message, log=outcome.transcript)
            written = result.read_bytes()
        start = self._emulator.starts_guest_after(IMAGE, case.result)
        requests = guest_requests(outcome.requests, start, case.result)
        return Ran(outcome, written, sort_requests(requests, outcome.step, case))


def can_confine(workspace: Workspace) -> bool:
    """Under --docker, a guest gets a container of its own."""
    return bool(workspace.container_digest) or not sandbox.obstacle()
