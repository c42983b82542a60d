"""Confines a child to its working folder with Landlock, which needs no privilege."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from crossproof.execute import file_watch

T = TypeVar("T")

# What it takes to start a script, or a program that loads the C library.
SYSTEM = (
    *("/bin", "/lib", "/lib32", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib32", "/usr/lib64"),
    *("/etc/ld.so.cache", "/dev/random", "/dev/urandom", "/dev/zero"),
)
# The first version refuses to move a file between two folders, even inside the working folder.
_LEAST_VERSION = 2


@dataclass(frozen=True)
class Sandbox:
    """A child's confinement: it changes only its folder, and also reads SYSTEM and `readable`."""

    readable: Sequence[Path] = ()
    thorough: bool = False
    """Whether to list every way in which it asks about a file, which takes longer."""

    def start(self, folder: Path, watch: file_watch.FileWatch, spawn: Callable[[], T]) -> T:
        """Where there is an `obstacle`, the child is only watched. Raises OSError."""
        # A child inherits the limits of the thread that starts it.
        restrict = None if obstacle() else partial(self._restrict_thread, folder)
        return watch.call(spawn, str(folder), self.thorough, first=restrict)

    def _restrict_thread(self, folder: Path) -> None:
        from py_landlock import AccessFs as Fs
        from py_landlock import Landlock, LandlockError

        read, write = Fs.READ_FILE | Fs.EXECUTE, Fs.WRITE_FILE | Fs.TRUNCATE
        make = Fs.MAKE_REG | Fs.MAKE_DIR | Fs.MAKE_SYM | Fs.MAKE_FIFO | Fs.MAKE_SOCK
        arrange = make | Fs.REMOVE_FILE | Fs.REMOVE_DIR | Fs.REFER
        rules = Landlock(strict=False).allow_all_network()  # For gdb, and for a licence server.
        try:
            rules.add_path_rule(folder, access=read | Fs.READ_DIR | write | arrange)
            rules.add_path_rule(os.devnull, access=Fs.READ_FILE | write)
            for path in (*map(Path, SYSTEM), *self.readable):
                if os.path.exists(path):  # noqa: PTH110 - Path's raises in a closed folder
                    rules.add_path_rule(path, access=read | Fs.READ_DIR if path.is_dir() else read)
            rules.apply()
        except LandlockError as error:
            raise OSError(0, f"Landlock could not confine it: {error}") from error


@cache
def obstacle() -> str:
    """Why this machine cannot confine a child, if it cannot."""
    from py_landlock import LandlockError, get_abi_version

    try:
        if get_abi_version() >= _LEAST_VERSION:
            return ""
    except LandlockError:
        pass
    return "this machine needs Linux 5.19 or later, with Landlock enabled"
