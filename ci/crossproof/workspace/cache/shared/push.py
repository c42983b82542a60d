"""Replaces a job's own pack with what the job used, and a little of what it used before."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from crossproof.store.transfer.s3 import Connection
from crossproof.workspace.cache.entries import EntryFile, verified_checksum
from crossproof.workspace.cache.shared import MANUAL
from crossproof.workspace.cache.shared.ledger import Ledger, read_ledger, write_ledger
from crossproof.workspace.cache.shared.packs import Packed, write_pack
from crossproof.workspace.cache.shared.place import SharedCache, room_for

_DAY_SECONDS = 24 * 3600
_KEEP_UNUSED_SECONDS = 7 * _DAY_SECONDS
_UNUSED_ALLOWANCE_BYTES = 128 << 20


@dataclass(frozen=True)
class Pushed:
    entries: int
    uploaded_bytes: int


def push(place: SharedCache, pack: str) -> Pushed | None:
    """None if the store already has all that the job used."""
    ledger = read_ledger(place.notes, pack)
    files = sorted(place.entries.files(), key=lambda each: -each.used)
    used = [each for each in files if each.used >= ledger.pulled_at]
    used = _fitting(_not_inherited(place, ledger, used), place.max_bytes)
    has_news = any(ledger.own.get(each.key) != place.entries.checksum(each.key) for each in used)
    # A pack that is in use is written once a day regardless, so that it does not expire.
    is_due = time.time() - ledger.own_written_at > _DAY_SECONDS
    if not (used and (has_news or is_due)):
        return None
    wanted = used + _still_worth_keeping(place, ledger, files, _room(used))
    checksums: dict[str, str] = {}
    with place.scratch() as scratch:
        file = scratch / "pack"
        count = write_pack(file, place.layout, _packed(place, wanted, checksums))
        Connection(MANUAL).upload(file, pack)
        pushed = Pushed(count, file.stat().st_size)
    now_there = {"own": checksums, "own_written_at": time.time()}
    write_ledger(place.notes, pack, ledger.model_copy(update=now_there))
    return pushed


def _still_worth_keeping(
    place: SharedCache, ledger: Ledger, files: Iterable[EntryFile], used_bytes: int
) -> list[EntryFile]:
    """So that a job that stopped early, or a change that is taken back, loses little."""
    oldest = time.time() - _KEEP_UNUSED_SECONDS
    unused = [f for f in files if f.key in ledger.own and oldest < f.used < ledger.pulled_at]
    room = min(max(used_bytes, _UNUSED_ALLOWANCE_BYTES), place.max_bytes - used_bytes)
    return _fitting(unused, room)


def _not_inherited(
    place: SharedCache, ledger: Ledger, files: Iterable[EntryFile]
) -> list[EntryFile]:
    """A key that the job's own pack has stays in it, or its old content would hide the new."""
    return [
        each
        for each in files
        if each.key in ledger.own or place.entries.checksum(each.key) not in ledger.inherited
    ]


def _fitting(files: Iterable[EntryFile], room: int) -> list[EntryFile]:
    chosen = []
    for each in files:
        if room_for(each.size) <= room:
            room -= room_for(each.size)
            chosen.append(each)
    return chosen


def _room(files: Iterable[EntryFile]) -> int:
    return sum(room_for(each.size) for each in files)


def _packed(
    place: SharedCache, files: Iterable[EntryFile], checksums: dict[str, str]
) -> Iterator[Packed]:
    """Another run may have evicted a file since it was listed, and a damaged one stays here."""
    for each in files:
        data = place.entries.read(each.key)
        if checksum := verified_checksum(each.key, data):
            checksums[each.key] = checksum
            yield Packed(each.key, max(int(each.used), 0), data)
