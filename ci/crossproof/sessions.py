"""The nox sessions. Each only turns its arguments into a command line."""

import contextlib
import os
from pathlib import Path

import nox

from crossproof import main
from crossproof.base.errors import CrossproofError, ExitStatus
from crossproof.config.catalog import Catalog
from crossproof.config.project_file import config_in, load_project

# Session name: command, summary.
_PER_TARGET = {
    "fetch-toolchain": ("fetch", "Put compilers and emulators in the store"),
    "build-target": ("build", "Fetch, and build the runners"),
    "package-target": ("package", "Fetch, build, and write the bundles"),
    "test-target": ("test", "Fetch, build, package, run and compare"),
}


def register(config: str | os.PathLike[str] | None) -> None:
    # nox loads a noxfile from inside its folder.
    config_path = Path(config).absolute() if config else None
    # The session itself reports a bad config; `nox --list` should still work.
    catalog = Catalog()
    with contextlib.suppress(CrossproofError):
        config_path = config_path or config_in(Path.cwd())
        catalog = load_project(config_path).catalog

    def add(name: str, command: str, summary: str, *fixed: str, default: bool = False) -> None:
        def session_function(session: nox.Session) -> None:
            given = list(session.posargs)
            if command != "replay":
                given = _with_target_flags(given, catalog, Path(session.invoked_from))
                given = [f"--config={config_path}", *given] if config_path else given
            # Paths are relative to where they were typed, as they are for the command itself.
            with contextlib.chdir(session.invoked_from):
                _finish(session, main([command, *fixed, *given]))

        session_function.__doc__ = f"{summary}."
        nox.session(name=name, python=False, default=default)(session_function)

    add("crossproof", "test", "Run every stage for the whole matrix", default=True)
    for name, (command, summary) in _PER_TARGET.items():
        add(name, command, f"{summary}, for the targets after --")
        for target in catalog.targets.names:
            add(f"{name}({target})", command, f"The same for {target}", f"--target={target}")
    add("replay", "replay", "Run and compare the bundle named after --")


def _with_target_flags(given: list[str], catalog: Catalog, cwd: Path) -> list[str]:
    """Leading words name targets, unless they are models: `-- hifi4 vision model.onnx`."""
    for index, word in enumerate(given):
        is_path = (cwd / word).exists() or any(mark in word for mark in "./*")
        if word.startswith("-") or (is_path and word not in catalog.targets.names):
            return [*(f"--target={name}" for name in given[:index]), *given[index:]]
    return [f"--target={name}" for name in given]


def _finish(session: nox.Session, status: int) -> None:
    if status == ExitStatus.FAILED:
        session.error("see above")
    elif status:
        raise SystemExit(status)  # nox would turn every failure into 1.
