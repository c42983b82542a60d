"""From a list of package names to unpacked packages."""

from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path

from wcmatch import glob

from crossproof.base.errors import EnvironmentFailure
from crossproof.config.recipe import AptSource, InnerArchive
from crossproof.execute.step import Step
from crossproof.store.apt.client import Apt
from crossproof.store.apt.download import download
from crossproof.store.apt.resolve import Deb, providers, resolve
from crossproof.store.context import Context
from crossproof.store.locks import locked
from crossproof.store.receipt import files_under
from crossproof.store.tree import UnpackedPackage, parents
from crossproof.store.trim import GLOB_FLAGS, matching
from crossproof.store.unpack import unpack

_ALIASES_OF_USR = ("bin", "sbin", "lib", "lib64")


def fetch(name: str, source: AptSource, work: Path, context: Context) -> list[UnpackedPackage]:
    archives = _obtain(name, source, work / "debs", context)
    unpacked = [_usr_aliases(work / "aliases")]
    total = sum(deb.size for deb in archives)
    with context.progress.task(f"Unpacking {name}", total, "bytes") as advance:
        for deb, archive in archives.items():
            folder = work / deb.package.sha256
            _unpack(archive, folder, context)
            unpacked.append(UnpackedPackage(folder, deb.package))
            if source.unpack:
                unpacked += _inner(source.unpack, unpacked[-1], context)
            advance(deb.size)
    return unpacked


def _inner(inner: InnerArchive, outer: UnpackedPackage, context: Context) -> list[UnpackedPackage]:
    wanted = glob.compile(inner.members, flags=GLOB_FLAGS).match
    found = []
    for index, name in enumerate(sorted(matching([inner.archive], files_under(outer.folder)))):
        folder = outer.folder.with_name(f"{outer.folder.name}-{index}")
        unpack(outer.folder / name, folder, shown=name, checkpoint=context.pause, wanted=wanted)
        found.append(UnpackedPackage(folder, None, is_system_root=False))
    return found


def _obtain(name: str, source: AptSource, folder: Path, context: Context) -> dict[Deb, Path]:
    with _using_lists(context):
        apt = Apt(context)
        if apt.lists_expired:
            apt.update()

    def attempt() -> dict[Deb, Path]:
        with _using_lists(context):
            debs = resolve(name, source, apt)
        return download(name, debs, folder, apt, context)

    with suppress(EnvironmentFailure):
        return attempt()
    # An earlier run's lists may be damaged, or name a version that the mirror has since deleted.
    with _using_lists(context):
        if not apt.updated_in_this_run:
            apt.forget_lists()
            apt.update()
        other = _other_release(source, apt, folder.with_name("release"), context)
    if other:
        return download(name, resolve(name, source, other), folder, other, context)
    return attempt()


def _using_lists(context: Context) -> AbstractContextManager[None]:
    """Open and licensed recipes share the lists, so the lock is beside them."""
    return locked("apt", replace(context, folder=context.lists))


def _unpack(archive: Path, folder: Path, context: Context) -> None:
    """Into an empty folder, where tar lets no member out by `..` or through a link."""
    step = Step(["dpkg-deb", "--extract", str(archive), str(folder)], archive.parent)
    outcome = context.executor.run(step)
    if not outcome.ok:
        said = "\n".join(f"  {line}" for line in outcome.output.splitlines()[:6])
        raise EnvironmentFailure(
            f"Cannot unpack {archive.name}: dpkg-deb {outcome.summary}.\n{said}".rstrip(),
            "If the disk is full, free some space or set CROSSPROOF_HOME to a folder on another. "
            "Otherwise the package is faulty.",
        )
    archive.unlink()
    _merge_usr(folder)


def _merge_usr(folder: Path) -> None:
    """Move `lib/` to `usr/lib/`, and so on, so that recipes see one layout in every release."""
    files = set(files_under(folder))
    for path in files:
        top, slash, _ = path.partition("/")
        if slash and top in _ALIASES_OF_USR:
            moved = f"usr/{path}"
            if files.isdisjoint(parents(moved)):  # Never through a link.
                (folder / moved).parent.mkdir(parents=True, exist_ok=True)
                # Where a package has both, one is a link to the other.
                if moved in files and (folder / path).is_symlink():
                    (folder / path).unlink()
                else:
                    (folder / path).replace(folder / moved)


def _usr_aliases(folder: Path) -> UnpackedPackage:
    folder.mkdir()
    for alias in _ALIASES_OF_USR:
        (folder / alias).symlink_to(f"usr/{alias}")
    return UnpackedPackage(folder, None)


def _other_release(source: AptSource, own: Apt, folder: Path, context: Context) -> Apt | None:
    """An apt for the source's `fallback_release`, if that is needed and this is Debian.

    `folder` must not outlive the install, since a mirror's address may hold a password.
    """
    if not source.fallback_release:
        return None
    if all(providers(package, own) for package in source.packages):
        return None
    listed = own.run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    mirrors = dict.fromkeys(line for line in listed.output.splitlines() if " " not in line)
    if not mirrors:
        return None
    folder.mkdir()
    sources = folder / "sources.list"
    sources.write_text("".join(f"deb {each} {source.fallback_release} main\n" for each in mirrors))
    context.progress.note(f"Taking {', '.join(source.packages)} from {source.fallback_release}")
    other = Apt(context, sources)
    other.update()
    return other
