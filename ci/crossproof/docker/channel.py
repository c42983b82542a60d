"""Our end of the conversation with a container's server. Nothing that it says is trusted."""

import contextlib
import itertools
import json
import os
import socket
import struct
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from typing import Any, Literal

from pydantic import Base64Bytes

from crossproof.base.schema import Schema
from crossproof.execute.supervisor import Ending

_FRAME_HEADER = struct.Struct(">BxxxL")
_STDOUT = 1
_MOST_LINE_BYTES = 256 << 20
_LAST_WORDS_BYTES = 2000


class SystemInfo(Schema):
    release: dict[str, str]
    """From the image's os-release."""
    architecture: str
    glibc: str


class Reply(Schema):
    id: int
    # To the settings.
    system: SystemInfo | None = None
    unseen: tuple[str, ...] = ()
    # Part of an output, ahead of the last reply to a step.
    file: int | None = None
    data: Base64Bytes = b""
    # The last.
    error: str = ""
    ending: Ending = Ending.EXITED
    status: int = -1
    output: str = ""
    met: tuple[Literal["memory", "processes"], ...] = ()
    requests: tuple[tuple[str, str], ...] = ()


class Closed(Exception):
    """The container is gone. The argument is what it last said, if anything."""


Receiver = Callable[[int, bytes], None]


class Channel:
    """The connection to one container's server. Many threads may each wait on a request."""

    def __init__(self, attached: Any) -> None:
        """`attached` is what the SDK returns: a socket, or a file around one."""
        self._attached = attached
        self._socket: socket.socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(None)
        self._ids = itertools.count()
        self._sending, self._state = threading.Lock(), threading.Lock()
        self._waiting: dict[int, tuple[Future[Reply], Receiver | None]] = {}
        self._last_words = b""
        self.closed = False
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, line: bytes) -> None:
        # If this fails, the listener finds the channel closed and says why.
        with self._sending, contextlib.suppress(OSError):
            self._socket.sendall(line)

    def ask(self, request: Mapping[str, object], receiver: Receiver | None = None) -> Reply:
        reply: Future[Reply] = Future()
        with self._state:
            if self.closed:
                raise self._ending()
            number = next(self._ids)
            self._waiting[number] = reply, receiver
        self.send(os.fsencode(json.dumps({"id": number, **request}, ensure_ascii=False)) + b"\n")
        return reply.result()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _ending(self) -> Closed:
        return Closed(self._last_words.decode(errors="replace").strip())

    def _listen(self) -> None:
        try:
            for line in self._lines():
                self._deliver(Reply.model_validate(json.loads(line.decode(errors="replace"))))
        except (OSError, ValueError, LookupError) as error:
            self._last_words += f"\n{error}".encode(errors="replace")[:_LAST_WORDS_BYTES]
        finally:
            self.close()
            with self._state:
                self.closed = True
            for reply, _ in self._waiting.values():
                reply.set_exception(self._ending())
            with self._sending:
                self._attached.close()
                self._socket.close()

    def _deliver(self, reply: Reply) -> None:
        waiting, receiver = self._waiting[reply.id]
        if reply.file is None:
            del self._waiting[reply.id]
            waiting.set_result(reply)
        elif receiver:
            receiver(reply.file, reply.data)

    def _lines(self) -> Iterator[bytes]:
        """The engine sends both of the container's streams down one socket, in frames."""
        partial = bytearray()
        with self._socket.makefile("rb") as frames:
            while len(header := frames.read(_FRAME_HEADER.size)) == _FRAME_HEADER.size:
                stream, size = _FRAME_HEADER.unpack(header)
                data = frames.read(size)
                if stream != _STDOUT:
                    self._last_words = (self._last_words + data)[-_LAST_WORDS_BYTES:]
                    continue
                *ends, rest = data.split(b"\n")
                for end in ends:
                    yield bytes(partial + end)
                    partial.clear()
                partial += rest
                if len(partial) > _MOST_LINE_BYTES:
                    raise ValueError("a reply is too long")
