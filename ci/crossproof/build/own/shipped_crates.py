"""Where a crate that ships with crossproof is built.

Its own folder may be read-only, so Cargo gets a copy. All targets share one build folder, so that
build scripts and procedural macros are compiled once.
"""

import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossproof.base import locations
from crossproof.base.hashing import short_hash
from crossproof.build.own.build_requests import EquippedRunner
from crossproof.build.own.tree import BuildTree

PINS = "crates.txt"
_LOCK = "Cargo.lock"


def is_shipped(runner: EquippedRunner) -> bool:
    return runner.source_folder().resolve().is_relative_to(locations.data_root() / "runners")


def copy_crate(runner: EquippedRunner, copy: Path) -> Path:
    """Cargo goes by dates, so a file is written only if it differs."""
    original = runner.source_folder("Cargo.toml")
    files = {
        path.relative_to(original): path.read_bytes()
        for path in original.rglob("*")
        if path.is_file()
    }
    files[Path(_LOCK)] = lock_file(files[Path(PINS)].decode(), _default_registry(runner)).encode()
    for name, content in files.items():
        path = copy / name
        if not (path.is_file() and path.read_bytes() == content):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return copy


def lock_file(pins: str, registry: str) -> str:
    """From lines of `NAME VERSION SHA256`. Cargo fills in which crate needs which."""
    rows = [line.split() for line in pins.splitlines() if line and not line.startswith("#")]
    return "version = 4\n" + "".join(
        f'\n[[package]]\nname = "{name}"\nversion = "{version}"\n'
        f'source = "{registry}"\nchecksum = "{checksum}"\n'
        for name, version, checksum in rows
    )


def _default_registry(runner: EquippedRunner) -> str:
    """As a lock file names it, whichever mirror serves it."""
    (rustlib,) = runner.tools.expand(["${rust.built_in_targets}"])
    lock = tomllib.loads(Path(rustlib, "src/rust/library", _LOCK).read_text(encoding="utf-8"))
    return next(str(each["source"]) for each in lock["package"] if "source" in each)


@contextmanager
def shared_folder(tree: BuildTree) -> Iterator[Path]:
    """Held until the library is out of it, since the next model's takes its place."""
    workspace, runner = tree.workspace, tree.runner
    if not workspace.cache.enabled:
        parent = workspace.work
    elif workspace.container_digest:  # A container writes only in OUT.
        parent = workspace.out / "builds"
    else:
        parent = locations.home()
    # The store names an installation's folder by its recipe's hash.
    compilers = runner.tools.expand(["${rust.rustc}", "${host-gcc.cc}"])
    key = short_hash(json.dumps([compilers, workspace.container_digest]))
    folder = parent / "crate-builds" / f"{runner.source_folder().resolve().name}-{key}"
    folder.mkdir(parents=True, exist_ok=True)
    from filelock import FileLock

    with FileLock(folder / "in-use.lock"):
        yield folder
