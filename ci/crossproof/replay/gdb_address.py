"""Where an emulator waits for gdb. Whoever connects there can act as this user."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from crossproof.base.errors import EnvironmentFailure
from crossproof.replay.by_hand import StagedCase


class GdbAddress(NamedTuple):
    for_emulator: int | str
    for_gdb: str


@contextmanager
def gdb_address(case: StagedCase, port: int | None) -> Iterator[GdbAddress]:
    """A socket that only this user can open, unless the user or the launcher asks for a port."""
    if port or case.emulator.launcher.gdb:
        port = free_port(port)
        yield GdbAddress(port, f"127.0.0.1:{port}")
        return
    # A confined emulator writes only in its own folder, whose path may be too long for a socket's.
    with (
        tempfile.TemporaryDirectory(prefix="gdb-", dir=case.folder) as private,
        tempfile.TemporaryDirectory(prefix="crossproof-") as short,
    ):
        real, link = Path(private, "socket"), Path(short, "gdb")
        link.symlink_to(real)
        yield GdbAddress(str(real.relative_to(case.folder)), str(link))


def free_port(wanted: int | None) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", wanted or 0))
        except OSError as error:
            raise EnvironmentFailure(
                f"Cannot listen on port {wanted}: {error.strerror}.", "Choose another --gdb-port."
            ) from error
        return int(probe.getsockname()[1])
