"""What a pull leaves for the push that follows it, so that the push sends only what it must."""

import contextlib
from pathlib import Path

from pydantic import Field

from crossproof.base.files import replacing
from crossproof.base.hashing import short_hash
from crossproof.base.schema import Schema
from crossproof.store import access


class Ledger(Schema):
    """What a pull found in the store. With no pull, every entry counts as new."""

    pulled_at: float = 0
    own: dict[str, str] = Field(default_factory=dict)
    """The checksums, by key, of what is in the pack that the job would replace."""
    own_written_at: float = 0
    inherited: frozenset[str] = frozenset()
    """The checksums of what other scopes hold, which need not be stored again."""


def read_ledger(folder: Path, pack: str) -> Ledger:
    try:
        return Ledger.model_validate_json(_path(folder, pack).read_bytes())
    except (OSError, ValueError):
        return Ledger()


def write_ledger(folder: Path, pack: str, ledger: Ledger) -> None:
    with contextlib.suppress(OSError), replacing(_path(folder, pack)) as file:
        file.write(ledger.model_dump_json().encode())


def _path(folder: Path, pack: str) -> Path:
    return folder / f"{short_hash(str(access.s3_object(pack)))}.json"
