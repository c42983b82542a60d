"""The `archive` source: one pinned file, from the first of several places that has it."""

from pathlib import Path, PurePosixPath

from crossproof.base import templates
from crossproof.base.errors import EnvironmentFailure
from crossproof.config.recipe import PRIVATE_SCHEMES, URL_SCHEMES, ArchiveSource, Pinned
from crossproof.store import access
from crossproof.store.context import Context
from crossproof.store.downloads import download_https, download_s3
from crossproof.store.installation import Package
from crossproof.store.transfer.addresses import without_secrets
from crossproof.store.transfer.receive import Download, verify
from crossproof.store.tree import UnpackedPackage
from crossproof.store.unpack import unpack


def fetch(name: str, source: ArchiveSource, work: Path, context: Context) -> list[UnpackedPackage]:
    folder = work / "unpacked"
    fetch_into(name, source, folder / source.into, work, context, strip=source.strip)
    package = Package(name=file_name(source.locations[0]), version="", sha256=source.sha256)
    return [UnpackedPackage(folder, package, is_system_root=False)]


def fetch_into(
    name: str, pinned: Pinned, folder: Path, work: Path, context: Context, *, strip: int = 0
) -> None:
    scratch = work / "archive"
    location, archive = _first_good_copy(name, pinned, scratch, context)
    shown, limit = file_name(location), pinned.max_unpacked
    unpack(archive, folder, shown=shown, checkpoint=context.pause, strip=strip, limit=limit)
    scratch.unlink(missing_ok=True)


def obtain(location: str, scratch: Path, wanted: Download) -> Path:
    """Returns `scratch`, unless the file is on this machine already."""
    if location.startswith(PRIVATE_SCHEMES):
        download_s3(location, scratch, wanted)
    elif location.startswith(URL_SCHEMES):
        download_https(location, scratch, wanted)
    else:
        file = _local(location)
        if not file.is_file():
            raise EnvironmentFailure(f"{file} is not a file.", "Check the path.")
        try:
            verify(str(file), file, wanted.sha256)
        except OSError as error:
            raise EnvironmentFailure(
                f"Cannot read {file}: {error.strerror}.", "Check its permissions."
            ) from None
        return file
    return scratch


def obstacle(pinned: Pinned) -> str:
    """Why none of the places can even be tried, or nothing if one can. Contacts nothing."""
    obstacles = [_obstacle(location) for location in pinned.locations]
    return ", and ".join(dict.fromkeys(obstacles)) if all(obstacles) else ""


def file_name(location: str) -> str:
    return PurePosixPath(without_secrets(location)).name.rpartition(":")[2]


def _first_good_copy(
    name: str, pinned: Pinned, scratch: Path, context: Context
) -> tuple[str, Path]:
    failures: list[EnvironmentFailure] = []
    for location in pinned.locations:
        if failures:
            context.progress.note(" ".join(failures[-1].problem.split()))
            context.progress.note(f"Trying {without_secrets(location)}")
        label = f"Downloading {file_name(location)}"
        try:
            wanted = context.download(label, pinned.sha256, pinned.max_unpacked)
            return location, obtain(location, scratch, wanted)
        except EnvironmentFailure as failure:
            failures.append(failure)
    problems = "".join(f"\n{failure.problem}" for failure in failures).replace("\n", "\n  ")
    remedies = "\n".join(dict.fromkeys(failure.remedy for failure in failures))
    raise EnvironmentFailure(f"Cannot fetch {name}:{problems}", remedies)


def _obstacle(location: str) -> str:
    if location.startswith(PRIVATE_SCHEMES):
        return access.obstacle(location)
    if location.startswith(URL_SCHEMES) or _local(location).is_file():
        return ""
    return f"{file_name(location)} is not on this machine"


def _local(location: str) -> Path:
    return Path(templates.expand(location, {})).expanduser()
