"""The schema of a recipe's `launchers`: how to start an image in the recipe's emulator."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from crossproof.base.schema import Many, Schema


def _is_absolute(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError(f"'{path}' is not absolute. Start it with / or ${{here}}")
    return path


class Launcher(Schema):
    parameters: dict[str, Literal["name", "names", "integer"]] = Field(default_factory=dict)
    """What a target, and so a bundle, may choose.

    A name is letters, digits, `_`, `.` and `-`. `names` is any number of them, between spaces.
    """
    command: Annotated[tuple[str, ...], Field(min_length=1)]
    """May use the parameters, the recipe's own `paths` by their bare names, and:

    `${image}`: the ELF file, relative to the working folder
    `${entry}`: its entry point
    `${arguments}`: the runner's arguments, as separate items
    `${semihosting_arguments}`: `arg=runner,arg=...`, for QEMU's `-semihosting-config`
    """
    env: dict[str, str] = Field(default_factory=dict)
    """Added to the recipe's `env`. May use the parameters and `paths`."""
    gdb: tuple[str, ...] = ()
    """Arguments, put first, that make it wait for gdb on the loopback port `${gdb_port}`.

    A command that uses `${semihosting_arguments}` is QEMU's, and needs none.
    """
    gdb_note: str = ""
    """Shown with the gdb command, where not just any gdb will do."""
    warm: bool = False
    """Whether it is a QEMU machine that a reset leaves fit to run another image."""
    native: bool = False
    """Whether the image can make system calls on this machine."""
    repeatable: bool | None = None
    """Whether the same image and files always give the same run, which may then be cached.

    By default, only if `command` is that of a launcher that ships.
    """
    confined: bool | None = None
    """Whether it sees only the case's folder. By default, if it is QEMU or is `repeatable`."""
    reads: Many[Annotated[str, AfterValidator(_is_absolute)]] = ()
    """More files and folders that it may read when it is confined."""

    @property
    def needs_consent(self) -> bool:
        """Whether, on any machine, an image could do more than use its own case's files."""
        return self.native or not self.confined
