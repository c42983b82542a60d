"""A checkout without Git LFS has a few lines of text where each large file should be."""

from crossproof.base.errors import UsageError

_POINTER_START = b"version https://git-lfs"


def refuse_pointer(start: bytes, subject: str) -> None:
    """`start` is the file, or its first block. `subject` begins the message."""
    if start.startswith(_POINTER_START):
        raise UsageError(
            f"{subject} is a Git LFS pointer, and not the file that it stands for.",
            "Run `git lfs pull`. In GitHub Actions, give actions/checkout `lfs: true`.",
        )
