"""The record that makes a folder a finished install."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import ConfigDict

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.hashing import file_sha256
from crossproof.base.schema import Schema, Sha256
from crossproof.store.installation import Package

FORMAT = 1
FILE_NAME = "receipt.json"

# A sound install's receipt is dated just this long before the last change to any of its files.
# No copy gets that date by chance, whether or not it keeps times.
_BACKDATED_NS = 3600 * 10**9


class Receipt(Schema):
    """What an install holds. Keys may be added: `format` changes only if a reader would err."""

    model_config = ConfigDict(extra="ignore")

    format: int
    digest: Sha256
    packages: tuple[Package, ...]
    paths: dict[str, str]
    """Relative to the install's folder, as are the keys of `sizes`."""
    sizes: dict[str, int]


def write_receipt(
    root: Path,
    paths: Mapping[str, str],
    packages: Sequence[Package],
    checkpoint: Callable[[], None],
) -> Receipt:
    files = {path: (root / path).lstat() for path in sorted(files_under(root))}
    receipt = Receipt(
        format=FORMAT,
        digest=_digest(root, paths, files, checkpoint),
        packages=tuple(packages),
        paths=dict(paths),
        sizes={path: status.st_size for path, status in files.items()},
    )
    (root / FILE_NAME).write_text(json.dumps(receipt.model_dump(), indent=1), encoding="ascii")
    _date_receipt(root, max((status.st_ctime_ns for status in files.values()), default=0))
    return receipt


def read_receipt(root: Path) -> Receipt | None:
    """None if there is no install here, or if a file of it is gone or has changed."""
    try:
        fields = json.loads((root / FILE_NAME).read_bytes())
        if fields["format"] > FORMAT:
            raise EnvironmentFailure(
                f"{root} was installed by a later release of crossproof.",
                "Upgrade crossproof, or set CROSSPROOF_HOME to another folder.",
            )
        receipt = Receipt.model_validate(fields)
        intact = _is_intact(root, receipt)
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
        return None
    return receipt if intact else None


def files_under(folder: Path | str, parent: str = "") -> Iterator[str]:
    """The relative paths of the regular files and links. Links are not followed."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from files_under(entry.path, f"{parent}{entry.name}/")
            elif entry.is_symlink() or entry.is_file():
                yield parent + entry.name


def _is_intact(root: Path, receipt: Receipt) -> bool:
    """The files are hashed unless the receipt's date says that they have not changed since."""
    touched_ns = 0
    for path, size in receipt.sizes.items():
        # Every run does this for thousands of files, and pathlib takes several times as long.
        status = os.lstat(f"{root}/{path}")
        if status.st_size != size:
            return False
        touched_ns = max(touched_ns, status.st_ctime_ns)
    if touched_ns - _BACKDATED_NS == (root / FILE_NAME).stat().st_mtime_ns:
        return True
    if _digest(root, receipt.paths, receipt.sizes, lambda: None) != receipt.digest:
        return False
    _date_receipt(root, touched_ns)
    return True


def _date_receipt(root: Path, touched_ns: int) -> None:
    with contextlib.suppress(OSError):  # A store may be read-only, or another user's.
        os.utime(root / FILE_NAME, ns=(touched_ns, touched_ns - _BACKDATED_NS))


def _digest(
    root: Path, paths: Mapping[str, str], files: Iterable[str], checkpoint: Callable[[], None]
) -> str:
    content = hashlib.sha256(json.dumps(dict(paths), sort_keys=True).encode())
    for count, path in enumerate(sorted(files)):
        if count % 256 == 0:
            checkpoint()
        content.update(json.dumps([path, _fingerprint(root / path)]).encode())
    return content.hexdigest()


def _fingerprint(file: Path) -> str:
    if file.is_symlink():
        return f"link {file.readlink()}"
    return f"{file.stat().st_mode & 0o100:o} {file_sha256(file)}"
