"""The part of a download that every protocol shares: resuming, retrying and verifying."""

import errno
import math
import os
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from crossproof.base.errors import EnvironmentFailure, UsageError
from crossproof.base.hashing import file_sha256
from crossproof.base.progress import Advance, Progress
from crossproof.base.schema import format_size
from crossproof.store.space import SPACE_REMEDY, require_space
from crossproof.store.transfer.retry import Interrupted, retrying

CHUNK_BYTES = 1 << 16
_TIMEOUT_VARIABLE = "CROSSPROOF_NETWORK_TIMEOUT"
_CHECKPOINT_SECONDS = 0.5


@dataclass(frozen=True)
class Download:
    """What is wanted of a download. Every field is optional."""

    sha256: str | None = None
    limit: int | None = None
    """The most bytes to accept."""
    label: str = "Downloading"
    progress: Progress = field(default_factory=Progress)
    pause: Callable[[float], None] = time.sleep
    """Waits between tries. It is also called with 0 now and then, and may raise to cancel."""


@dataclass(frozen=True)
class Body:
    """A server's answer to one try."""

    start: int
    """Where `chunks` begins in the file: the offset that was asked for, or 0."""
    size: int | None
    """Of the whole file."""
    chunks: Iterable[bytes]


Opener = Callable[[int], AbstractContextManager[Body]]


def timeout_seconds() -> float:
    """How long a server may stay silent."""
    text = os.environ.get(_TIMEOUT_VARIABLE) or "30"
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise UsageError(f"{_TIMEOUT_VARIABLE} is '{text}'.", "Set it to a number of seconds.")


def receive(shown: str, opener: Opener, file: Path, wanted: Download) -> None:
    """`file` appears whole and verified, or not at all. `shown` names the origin in errors."""
    partial = file.with_name(f".{file.name}.{os.getpid()}.part")
    try:
        with partial.open("wb") as stream:
            _Receiver(shown, opener, stream, partial.parent, wanted).run()
        verify(shown, partial, wanted.sha256)
        partial.replace(file)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        raise EnvironmentFailure(
            f"Cannot save {shown} in {file.parent}: {error.strerror}.",
            SPACE_REMEDY if full else "Check that the folder exists and can be written to.",
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def verify(shown: str, file: Path, sha256: str | None) -> None:
    actual = file_sha256(file) if sha256 else None
    if sha256 and actual == sha256:
        return
    with file.open("rb") as stream:
        opening = stream.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if opening.startswith(b"<") and (b"<html" in opening or b"<!doctype html" in opening):
        raise EnvironmentFailure(
            f"{shown} gave an HTML page instead of the file.",
            "That is usually a sign-in, consent or error page from the server or a proxy. "
            "Use an address that leads straight to the file.",
        )
    if sha256:
        raise EnvironmentFailure(
            f"{shown} has the wrong SHA-256: {actual}, where {sha256} is expected.",
            "The file was changed or damaged. Change the pin only if you know why it differs.",
        )


class _Receiver:
    def __init__(
        self, shown: str, opener: Opener, stream: BinaryIO, folder: Path, wanted: Download
    ) -> None:
        self._shown, self._opener, self._stream = shown, opener, stream
        self._folder, self._wanted = folder, wanted
        self._task = ExitStack()
        self._advance: Advance | None = None
        self._furthest = 0

    def run(self) -> None:
        with self._task:
            while not retrying(self._shown, self._get_further, self._wanted.pause):
                self._wanted.pause(0)

    def _get_further(self) -> bool:
        """Whether that was the end. A try that gets further than any before is no failure."""
        before = self._furthest
        try:
            self._try()
        except Interrupted:
            if self._furthest == before:
                raise
            return False
        return True

    def _try(self) -> None:
        with self._opener(self._stream.tell()) as body:
            self._stream.seek(body.start)
            self._stream.truncate()
            if body.size is not None:
                self._check_limit(body.size)
                require_space(self._shown, body.size - body.start, self._folder)
            if self._advance is None:
                task = self._wanted.progress.task(self._wanted.label, body.size or 0, "bytes")
                self._advance = self._task.enter_context(task)
            checked = time.monotonic()
            for chunk in body.chunks:
                self._stream.write(chunk)
                done = self._stream.tell()
                self._check_limit(done)
                if done > self._furthest:
                    self._advance(done - self._furthest)
                    self._furthest = done
                if time.monotonic() - checked > _CHECKPOINT_SECONDS:
                    self._wanted.pause(0)
                    checked = time.monotonic()
            if body.size is not None and self._stream.tell() < body.size:
                raise Interrupted("the connection was cut")

    def _check_limit(self, size: int) -> None:
        if self._wanted.limit is not None and size > self._wanted.limit:
            raise EnvironmentFailure(
                f"{self._shown} is larger than the limit of {format_size(self._wanted.limit)}.",
                "Check that the address is of the right file.",
            )
