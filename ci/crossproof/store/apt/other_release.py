"""Turns to another Debian release for a package that this machine's does not have."""

from pathlib import Path

from crossproof.config.recipe import AptSource
from crossproof.store.apt.client import Apt
from crossproof.store.apt.providers import providers
from crossproof.store.context import Context


def other_release(source: AptSource, own: Apt, folder: Path, context: Context) -> Apt | None:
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
