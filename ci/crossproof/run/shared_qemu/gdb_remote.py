"""As much of GDB's remote protocol as it takes to load and start a program in QEMU."""

import re
import socket
import time
from collections.abc import Iterator, Sequence

_PACKET = re.compile(rb"\$([^#]*)#..", re.DOTALL)
_OUTPUT = re.compile(r"O(?:[0-9a-f]{2})*")
_BYTES_A_WRITE = 2000  # In hex, under QEMU's limit of 4096.
_PACKETS_AT_ONCE = 64  # Their replies must fit the socket's buffer, which we are not yet reading.


class Unexpected(Exception):
    """The emulator cannot be trusted with another case."""


class GdbRemote:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._received = b""

    def ask(self, packets: Sequence[str], seconds: float) -> list[str]:
        """One reply for each packet. They are sent without waiting for one another."""
        deadline, replies = time.monotonic() + seconds, []
        for start in range(0, len(packets), _PACKETS_AT_ONCE):
            some = [each.encode() for each in packets[start : start + _PACKETS_AT_ONCE]]
            self._connection.settimeout(seconds)
            self._connection.sendall(b"".join(b"$%s#%02x" % (e, sum(e) & 255) for e in some))
            replies += [self._reply(deadline) for _ in some]
        return replies

    def order(self, packets: Sequence[str], seconds: float) -> None:
        if refused := set(self.ask(packets, seconds)) - {"OK"}:
            raise Unexpected(refused)

    def output_of(self, packet: str, seconds: float) -> str:
        """What a monitor command prints."""
        deadline, printed = time.monotonic() + seconds, ""
        (reply,) = self.ask([packet], seconds)
        while reply != "OK":
            if not _OUTPUT.fullmatch(reply):
                raise Unexpected(reply)
            printed += bytes.fromhex(reply[1:]).decode(errors="replace")
            reply = self._reply(deadline)
        return printed

    def _reply(self, deadline: float) -> str:
        while not (match := _PACKET.search(self._received)):
            self._connection.settimeout(max(deadline - time.monotonic(), 1e-3))
            if not (chunk := self._connection.recv(1 << 16)):
                raise Unexpected("it has gone")
            self._received += chunk
        self._received = self._received[match.end() :]
        return match[1].decode(errors="replace")


def monitor(command: str) -> str:
    return f"qRcmd,{command.encode().hex()}"


def writes(address: int, data: bytes) -> Iterator[str]:
    for start in range(0, len(data), _BYTES_A_WRITE):
        piece = data[start : start + _BYTES_A_WRITE]
        yield f"M{address + start:x},{len(piece):x}:{piece.hex()}"
