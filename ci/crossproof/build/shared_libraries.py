"""Finds the shared libraries that an image loads, so that they can travel with it."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

from crossproof.build.link_line import search_folders
from crossproof.build.toolchain import Toolchain
from crossproof.execute.redacting import verbatim
from crossproof.formats.elf import DYNAMIC, Elf
from crossproof.formats.results import Failure
from crossproof.workspace.workspace import Workspace

# glibc has to match its loader, so it comes with the emulator or the machine.
_GLIBC = re.compile(r"(ld-linux.*|lib(c|dl|m|mvec|pthread|rt|util))\.so\.\d+")
_PLAIN_NAME = re.compile(r"\w[\w.+-]*\.so(\.\d+)*")


def place_libraries(
    workspace: Workspace, toolchain: Toolchain, image: Path, link_arguments: Sequence[str]
) -> tuple[Path, ...] | Failure:
    """Also links each beside the image, which can then be run by hand."""
    folders = search_folders(link_arguments)
    found: dict[str, Path] = {}
    pending = [image]
    while pending:
        user = pending.pop()
        needed, run_path = _dynamic_section(user)
        for name in needed:
            if name in found or _GLIBC.fullmatch(name):
                continue
            if not _PLAIN_NAME.fullmatch(name):
                message = (
                    f"{user.name} loads {name}, which cannot travel in a bundle under that name.\n"
                    "Link that library with -Wl,-soname=libNAME.so."
                )
                return Failure(status="build-error", message=message)
            candidates = (folder / name for folder in (*folders, *run_path))
            path = next((each for each in candidates if each.is_file()), None)
            if not (path := path or _in_toolchain(workspace, toolchain, name)):
                message = (
                    f"{user.name} loads {name}, which neither the link nor the toolchain has.\n"
                    "Add its path to the runner's `libraries`, or its folder to the run path."
                )
                return Failure(status="build-error", message=message)
            found[name] = path
            pending.append(path)
    for name, path in found.items():
        with contextlib.suppress(FileExistsError):  # The runner's other images share the folder.
            image.with_name(name).symlink_to(path)
    return tuple(found.values())


def _dynamic_section(file: Path) -> tuple[list[str], list[Path]]:
    """The libraries that a file needs, and the folders in which it looks for them."""
    if all(segment.kind != DYNAMIC for segment in Elf.read(file).segments):
        return [], []
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    with file.open("rb") as stream:
        segments = ELFFile(stream).iter_segments("PT_DYNAMIC")
        tags = [t for s in segments if isinstance(s, DynamicSegment) for t in s.iter_tags()]
    needed = [name for tag in tags if (name := getattr(tag, "needed", ""))]
    written = ":".join(getattr(tag, key, "") for tag in tags for key in ("rpath", "runpath"))
    folders = [Path(each.replace("$ORIGIN", str(file.parent))) for each in written.split(":")]
    return needed, [folder for folder in folders if folder.is_absolute()]


def _in_toolchain(workspace: Workspace, toolchain: Toolchain, name: str) -> Path | None:
    outcome = workspace.executor.run(toolchain.locate_step(name))
    path = Path(verbatim(outcome).strip())
    return path if outcome.ok and path.is_absolute() and path.is_file() else None
