"""Puts ccache between a project's own build and the compiler."""

import shlex
import shutil
from pathlib import Path

from crossproof.base import locations
from crossproof.base.hashing import short_hash
from crossproof.build.own.build_requests import EquippedRunner
from crossproof.config.runner import Runner
from crossproof.store.store import LICENSED_FOLDER
from crossproof.workspace.workspace import Workspace

LAUNCHER = Path(__file__).with_name("launch.sh")
_BINUTILS = (
    "addr2line ar as gcc-ar gcc-nm gcc-ranlib ld nm objcopy objdump ranlib readelf size strip"
)


def uses_ccache(runner: Runner) -> bool:
    """What a shipped runner builds is cached whole."""
    build = runner.cmake or runner.command
    return build is not None and not build.folder.startswith(f"{locations.data_root()}/runners/")


def ccache_environment(workspace: Workspace, runner: EquippedRunner) -> dict[str, str]:
    """Empty where nothing may be kept, as when a value from `${env.NAME}` could be compiled in."""
    if not (uses_ccache(runner.definition) and workspace.cache.enabled) or workspace.secrets:
        return {}
    licensed, digests = workspace.home / LICENSED_FOLDER, runner.tools.digests
    is_open = runner.base.target.kind == "open" and all(
        digest and not root.is_relative_to(licensed) for root, digest in digests.items()
    )
    if not is_open:
        if workspace.container_digest:
            return {}
        licensed.mkdir(mode=0o700, parents=True, exist_ok=True)
    env = {
        "CROSSPROOF_CCACHE": runner.tools.expand(["${ccache.ccache}"])[0],
        "CCACHE_DIR": str((workspace.home if is_open else licensed) / locations.CCACHE_FOLDER),
        "CCACHE_MAXSIZE": "1G",
        # A licensed compiler's core is chosen by the environment, which ccache does not see.
        "CCACHE_NAMESPACE": short_hash(repr(sorted(runner.base.env.items()))),
    }
    if runner.base.target.kind != "open":
        env["CCACHE_COMPILERTYPE"] = "other"  # Or it adds the flags of a compiler of like name.
    compiler = Path(runner.tools.compiler(cxx=False)[0])
    if any(digest and compiler.is_relative_to(root) for root, digest in digests.items()):
        # Its date changes whenever CI restores it.
        env["CCACHE_COMPILERCHECK"] = f"string:{short_hash(*runner.base.digests.values())}"
    return env


def launched(compiler: str, folder: Path) -> Path:
    """Where `write_launched` puts a program of the compiler's name that goes by the launcher."""
    return folder / "launched" / Path(compiler).name


def write_launched(compilers: set[str], folder: Path) -> None:
    shutil.copyfile(LAUNCHER, folder / LAUNCHER.name)
    (folder / LAUNCHER.name).chmod(0o755)
    (folder / "launched").mkdir(exist_ok=True)
    for compiler in compilers:
        command = shlex.join([str(folder / LAUNCHER.name), compiler])
        script = launched(compiler, folder)
        script.write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
        script.chmod(0o755)
    # A makefile may look for objcopy beside $CC.
    for path in map(Path, compilers):
        family = "".join(path.name.rpartition("-")[:2])
        for tool in (path.with_name(family + name) for name in _BINUTILS.split()):
            if tool.is_file() and not (link := launched(str(tool), folder)).exists():
                link.symlink_to(tool.absolute())
