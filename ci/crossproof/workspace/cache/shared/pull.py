"""Fills the cache from every pack that a job may read, the nearest first, up to its limit."""

import re
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.store import access
from crossproof.store.transfer.receive import Download
from crossproof.store.transfer.s3 import Connection, Listed
from crossproof.workspace.cache.entries import verified_checksum
from crossproof.workspace.cache.shared import MANUAL
from crossproof.workspace.cache.shared.ledger import Ledger, write_ledger
from crossproof.workspace.cache.shared.packs import SUFFIX, UnreadablePack, read_pack
from crossproof.workspace.cache.shared.place import SharedCache, room_for

_PACK_NAME = re.compile(rf"\w[\w.-]*{re.escape(SUFFIX)}", re.ASCII)
_DOWNLOADS_AT_ONCE = 8
_FAILURES_TO_GIVE_UP = 3
# A push takes an entry for used if its time is after the pull's, and a file's clock is coarse.
_CLOCK_MARGIN_SECONDS = 2


@dataclass
class Pulled:
    packs: int = 0
    downloaded_bytes: int = 0
    added: int = 0
    is_full: bool = False
    """Whether the cache's limit kept anything out."""
    troubles: list[str] = field(default_factory=list)


def pull(place: SharedCache) -> Pulled:
    connection, unpacker = Connection(MANUAL), _Unpacker(place)
    try:
        packs = _to_download(connection, place, unpacker.pulled)
        with place.scratch() as scratch:
            _download_all(connection, packs, scratch, unpacker, place.max_bytes)
    finally:
        # Also after a failure, or the push would go by an earlier job's.
        if own_pack := place.own_pack:
            write_ledger(place.notes, own_pack, unpacker.ledger())
    place.entries.trim()
    return unpacker.pulled


def _download_all(
    connection: Connection, packs: list[Listed], scratch: Path, unpacker: "_Unpacker", limit: int
) -> None:
    """Several at once, and unpacked in order."""
    given_up = threading.Event()

    def pause(seconds: float) -> None:
        if given_up.wait(seconds):
            raise CancelledError

    def download(index: int) -> Path:
        file = scratch / str(index)
        connection.download(packs[index].location, file, Download(limit=limit, pause=pause))
        return file

    pool, failures = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE), 0
    try:
        downloads = [pool.submit(download, index) for index in range(len(packs))]
        for pack, done in zip(packs, downloads, strict=True):
            try:
                file = done.result()
            except EnvironmentFailure as error:
                unpacker.pulled.troubles.append(str(error))
                if (failures := failures + 1) == _FAILURES_TO_GIVE_UP:
                    return
            else:
                unpacker.unpack(pack, file)
                file.unlink()
    finally:
        given_up.set()
        pool.shutdown(cancel_futures=True)


def _to_download(connection: Connection, place: SharedCache, pulled: Pulled) -> list[Listed]:
    chosen, room = [], place.max_bytes
    for scope in place.origin.readable:
        listed = connection.list(f"{scope}/{place.name}")
        packs = [each for each in listed if _PACK_NAME.fullmatch(each.name)]
        packs.sort(key=lambda each: (each.name != place.part + SUFFIX, -each.written_at))
        for pack in packs:
            if pack.size > room:
                pulled.is_full = True
            else:
                room -= pack.size
                chosen.append(pack)
    return chosen


class _Unpacker:
    def __init__(self, place: SharedCache) -> None:
        self.pulled = Pulled()
        self._place = place
        self._room = place.max_bytes
        self._began = time.time() - _CLOCK_MARGIN_SECONDS
        self._own: dict[str, str] = {}
        self._own_written_at = 0.0
        self._inherited: set[str] = set()

    def unpack(self, pack: Listed, file: Path) -> None:
        self.pulled.packs += 1
        self.pulled.downloaded_bytes += pack.size
        checksums: dict[str, str] = {}
        try:
            self._adopt_entries(file, checksums)
        except UnreadablePack as error:
            name = access.s3_object(pack.location)
            self.pulled.troubles.append(f"{name} {error}, so some work is done again.")
        else:
            if pack.location == self._place.own_pack:
                self._own_written_at = pack.written_at
        if pack.location == self._place.own_pack:
            self._own = checksums
        elif not pack.location.startswith(f"{self._place.origin.writable}/"):
            self._inherited.update(checksums.values())

    def _adopt_entries(self, file: Path, checksums: dict[str, str]) -> None:
        long_ago = self._began - _CLOCK_MARGIN_SECONDS
        for key, used, data in read_pack(file, self._place.layout):
            self._room -= room_for(len(data))
            if self._room < 0:
                self.pulled.is_full = True
                return
            if (checksum := verified_checksum(key, data)) is None:
                raise UnreadablePack("is damaged")
            checksums[key] = checksum
            self.pulled.added += self._place.entries.adopt(key, data, min(used, long_ago))

    def ledger(self) -> Ledger:
        return Ledger(
            pulled_at=self._began,
            own=self._own,
            own_written_at=self._own_written_at,
            inherited=frozenset(self._inherited),
        )
