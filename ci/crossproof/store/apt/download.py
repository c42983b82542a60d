"""Downloads packages, shows how far it has got, and verifies them."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from crossproof.base.errors import EnvironmentFailure
from crossproof.base.hashing import file_sha256
from crossproof.base.progress import Advance
from crossproof.store.apt.client import Apt, complaints
from crossproof.store.apt.resolve import Deb
from crossproof.store.context import Context
from crossproof.store.space import SPACE_REMEDY, require_space

_POLL_SECONDS = 0.1
_MISMATCH_REMEDY = (
    "The mirror, or a proxy on the way, served other bytes than its index lists. "
    "Try again later, or use another mirror."
)


def download(
    name: str, debs: Sequence[Deb], folder: Path, apt: Apt, context: Context
) -> dict[Deb, Path]:
    """Packages that an earlier try left in `folder` are not downloaded again."""
    folder.mkdir(exist_ok=True)
    total = sum(deb.size for deb in debs)
    needed = total + sum(deb.unpacked_size for deb in debs)
    require_space(f"Installing {name}", needed, context.folder)
    with (
        context.progress.task(f"Downloading {name}", total, "bytes") as advance,
        _reporting_growth(folder, total, advance),
    ):
        outcome = apt.run("apt-get", "download", *(deb.request for deb in debs), cwd=folder)
    if not outcome.ok:
        said = complaints(outcome.output) or f"  apt-get {outcome.summary}."
        raise EnvironmentFailure(f"Cannot download {name}:\n{said}", _remedy(outcome.output))
    # apt has checked too, unless this machine's configuration tells it not to.
    files = {file_sha256(file): file for file in folder.glob("*.deb")}
    for deb in debs:
        if deb.package.sha256 not in files:
            raise EnvironmentFailure(
                f"Cannot download {name}: {deb.request} has the wrong SHA-256.", _MISMATCH_REMEDY
            )
    return {deb: files[deb.package.sha256] for deb in debs}


def _remedy(output: str) -> str:
    if "No space left" in output or "quota exceeded" in output:
        return SPACE_REMEDY
    if "Hash Sum mismatch" in output or "unexpected size" in output:
        return _MISMATCH_REMEDY
    return "Check the network, the proxy settings and the mirrors in /etc/apt, and try again."


@contextlib.contextmanager
def _reporting_growth(folder: Path, total: int, advance: Advance) -> Iterator[None]:
    finished = threading.Event()

    def watch() -> None:
        reported, last = 0, False
        while not last:
            last = finished.wait(_POLL_SECONDS)
            with contextlib.suppress(OSError):  # apt renames a file that fails.
                size = min(total, sum(file.stat().st_size for file in folder.glob("*.deb")))
                if size > reported:
                    advance(size - reported)
                    reported = size

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
