"""Paths as a CI job sees them: from the root of the checkout."""

from pathlib import Path

from crossproof.base import ci_job
from crossproof.base.errors import UsageError


def repository_root(folder: Path) -> Path:
    """The checkout that holds `folder`. With none yet, `folder` is taken for its root."""
    folder = folder.resolve()
    # In a container that lacks git, a job's checkout has no .git.
    job = ci_job.checkout()
    roots = (each for each in (folder, *folder.parents) if each == job or (each / ".git").exists())
    return next(roots, folder)


def in_repository(path: Path, folder: Path, place: str) -> str:
    """`path`, relative to the root of the repository that holds `folder`."""
    root, resolved = repository_root(folder), path.resolve()
    if not resolved.is_relative_to(root):
        raise UsageError(
            f"{place}: {resolved} is outside the repository, so CI will not have it.",
            f"Put it under {root}, as a copy or a submodule, or else give a git URL.",
        )
    relative = resolved.relative_to(root).as_posix()
    if "${{" in relative:
        raise UsageError(f"GitHub would expand the path {relative} as code.", "Rename it.")
    return relative
