"""The schema of a recipe's `launchers`: how to start an image in the recipe's emulator."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from crossproof.base.schema import Many, Schema


def _is_absolute(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError(f"'{path}' is not absolute. Start it with / or ${{here}}")
    return path


class Launcher(Schema):
    """How to start an image in a recipe's emulator."""

    parameters: dict[str, Literal["name", "names", "integer"]] = Field(default_factory=dict)
    """What a target may choose, and its type. A name has letters, digits, `_`, `.` and `-`, and
    `names` are between spaces.
    """
    command: Annotated[tuple[str, ...], Field(min_length=1)]
    """It may use the parameters, the recipe's `paths`, `${image}` (the ELF file), `${entry}` (its
    entry point), and the runner's `${arguments}` or QEMU's `${semihosting_arguments}`.
    """
    env: dict[str, str] = Field(default_factory=dict)
    """Added to the recipe's `env`. May use the parameters and `paths`."""
    gdb: tuple[str, ...] = ()
    """Arguments, put first, that make it wait for gdb on `${gdb_port}`. QEMU needs none."""
    gdb_note: str = ""
    """Shown with the gdb command, where not just any gdb will do."""
    warm: bool = False
    """Whether it is a QEMU machine that cases may share, with a reset between them."""
    native: bool = False
    """Whether the image can make system calls on this machine."""
    repeatable: bool | None = None
    """Whether the same image and files always give the same run, which may then be cached. By
    default only with a shipped `command`.
    """
    confined: bool | None = None
    """Whether it [sees only the case's files](confinement.md). By default if it is `repeatable`, or
    its program is `${image}` or `qemu-*`.
    """
    reads: Many[Annotated[str, AfterValidator(_is_absolute)]] = ()
    """Absolute paths that it may read when confined, besides those in `command` and `env`."""
