"""One run of a library's image: sends it requests, and says what went wrong with any."""

import time
from collections.abc import Iterable, Sequence

from crossproof import records
from crossproof.calls import requests
from crossproof.calls.allocator import Allocator
from crossproof.calls.blocks import Block, Blocks
from crossproof.calls.building import BuiltLibrary
from crossproof.calls.saving import History
from crossproof.config.checks import Check
from crossproof.formats.bundle.manifest import Finding
from crossproof.formats.results import Failure
from crossproof.judge.diagnose.sanitizer_reports import Buffer, first_finding, sanitizer_reports
from crossproof.judge.verdict import status_of
from crossproof.package.host_checks import run_watched
from crossproof.run.call_server import CallServer
from crossproof.run.device import DeviceUnderTest
from crossproof.run.invocation import Invocation

_MOST_HELD_BYTES = 64 << 20
# Under the sanitizers all of it is watched, so an access that is whole rows out is still seen.
_SANITIZED_MARGIN = 16 << 10
_SANITIZER_CHECKS: tuple[Check, ...] = ("memory", "undefined")
_SAME_ON_ANY_RUN = (
    "{}\nThat is what the test found. A replay makes the same calls, and does not check it again."
)


class Broken(Exception):
    """The image can take no more requests."""

    def __init__(self, failure: Failure, if_it_ends: str) -> None:
        self.failure = failure
        self.if_it_ends = if_it_ends
        """What a replay is to say, if it runs to its end."""

    @classmethod
    def by(cls, findings: Sequence[Finding]) -> "Broken":
        message = "\n".join(each.message for each in findings)
        failure = Failure(status=status_of(findings), message=message)
        return cls(failure, as_the_test_found(message))


def as_the_test_found(message: str) -> str:
    return _SAME_ON_ANY_RUN.format(message)


class Connection:
    """The emulator starts at the first exchange."""

    def __init__(self, library: BuiltLibrary) -> None:
        self._library = library
        workspace, target = library.workspace, library.case.target
        driver = CallServer(workspace.work, library.emulator)
        self._device = DeviceUnderTest(workspace, library.emulator, [driver])
        self._greeting = records.MAGIC
        self.history = History()
        self.orders: list[bytes] = []
        """What changes the target, and goes with the next exchange."""
        memory = target.toolchain.memory
        free = memory["ram"] - memory.get("stack", 0) if "ram" in memory else 2 * _MOST_HELD_BYTES
        budget = min(free // 2, _MOST_HELD_BYTES)
        is_contiguous = target.definition.bare_metal
        self.allocator = Allocator(self._reserve, budget // 8, is_contiguous=is_contiguous)
        margin = _SANITIZED_MARGIN if library.is_sanitized else 0
        self.blocks = Blocks(self.allocator, budget, margin, self.orders)

    def close(self) -> None:
        self._device.close()

    def exchange(self, script: Iterable[tuple[bytes, bool]] = ()) -> records.Stream:
        """Each request comes with whether it is an order, or only a question. Raises Broken."""
        listed = [*((each, True) for each in self.orders), *script]
        self.orders.clear()
        library, image = self._library, self._library.image
        invocation = Invocation(
            label=library.case.id,
            image=image.path,
            entry=image.entry,
            inputs=None,
            model=None,
            timeout=library.case.timeout,
            fresh=True,
            libraries={each.name: each for each in image.libraries},
            requests=b"".join([self._greeting, *(each for each, _ in listed), requests.ANSWER]),
        )
        self._greeting, started = b"", time.monotonic()
        end, console = run_watched(self._device, invocation)
        seconds = 0 if isinstance(end, Failure) else time.monotonic() - started
        self.history.add(b"".join(each for each, is_order in listed if is_order), seconds)
        if console and (findings := self._findings(console)):
            raise Broken.by(findings)
        if isinstance(end, Failure):
            failure = end.model_copy(update={"message": "\n".join([end.message, *image.hints])})
            raise Broken(failure, f"It ran to its end. In the test it did not:\n{failure.message}")
        if console:
            print(library.workspace.secrets.hidden(console), end="")  # For pytest to capture.
        return end.stream

    def _reserve(self, size: int) -> int:
        return self.exchange([(requests.reserve(size), True)]).metrics["reserved"]

    def _findings(self, console: str) -> list[Finding]:
        if not self._library.is_sanitized:
            return []
        buffers = [_buffer(each) for each in self.blocks if each.span]
        reports = list(sanitizer_reports(console, self._library.image.path, buffers))
        checks = self._library.case.program.checks
        found = (first_finding(reports, each) for each in _SANITIZER_CHECKS if each in checks)
        return list(filter(None, found))


def _buffer(block: Block) -> Buffer:
    return Buffer(f"`{block.name}`", block.size, block.address)
