"""Shows a compile error as it happens, since the rest of a run may take many minutes."""

import re
import threading

from crossproof.build.toolchain import Toolchain
from crossproof.formats.results import Failure
from crossproof.workspace.workspace import Workspace

NEEDS_EXCEPTIONS_OR_RTTI = re.compile(
    r"exception handling disabled|with exceptions disabled|with .-fno-rtti.|requires -frtti"
    r"|undefined reference to .typeinfo for"
    r"|error: (?:#error|static assertion failed).*(?i:exception|rtti)"
    r"|error: .*\b(?:throw_with_nested|rethrow_if_nested|target_type|dynamic_pointer_cast)\b"
)
"""C++ that fails like this is built again, where the target has an operating system."""

_MOST_SHOWN = 5


class FirstErrors:
    """Each error once, however many targets have it. Thread-safe."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._shown: set[str] = set()

    def show(self, toolchain: Toolchain, failure: Failure) -> None:
        target, headline = toolchain.target, failure.message.partition("\n")[0]
        may_be_mended = (
            target.variant
            or "undefined reference" in failure.log
            or (
                target.toolchain.bare_metal_cxxflags
                and NEEDS_EXCEPTIONS_OR_RTTI.search(failure.log)
            )
        )
        with self._lock:
            if may_be_mended or headline in self._shown or len(self._shown) == _MOST_SHOWN:
                return
            self._shown.add(headline)
        self._workspace.progress.note(self._workspace.secrets.hidden(f"{target.name}: {headline}"))
