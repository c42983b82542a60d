"""A machine whose apt knows only the test's mirror, and a store on it."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crossproof.base.progress import Advance, Progress, Unit
from crossproof.config.recipe import Recipe
from crossproof.execute.local import LocalExecutor
from crossproof.store.installation import Installation
from crossproof.store.store import Store

TOOL = {"usr/bin/tool": '#!/bin/sh\necho tool "$@"\n'}


def recipe(packages: str = "tool", without: tuple[str, ...] = (), **fields: Any) -> Recipe:
    source = {"type": "apt", "packages": packages.split(), "without": without}
    return Recipe.model_validate({"sources": [source], "paths": {"tool": "usr/bin/tool"}, **fields})


def output_of(*argv: str | Path, cwd: str | Path = "/") -> str:
    return subprocess.run(argv, env={}, cwd=cwd, check=True, capture_output=True, text=True).stdout


def kept(installation: Installation) -> set[str]:
    prefix = installation.root / "prefix"
    entries = (path for path in prefix.rglob("*") if path.is_symlink() or path.is_file())
    return {str(path.relative_to(prefix)) for path in entries}


class Recorder(Progress):
    def __init__(self) -> None:
        self.notes: list[str] = []
        self.tasks: dict[str, tuple[int, Unit, list[int]]] = {}

    def note(self, text: str) -> None:
        self.notes.append(text)

    @contextmanager
    def task(self, label: str, total: int, unit: Unit = "items") -> Iterator[Advance]:
        amounts: list[int] = []
        self.tasks[label] = (total, unit, amounts)
        yield amounts.append


class Machine:
    def __init__(self, folder: Path, mirror_url: str) -> None:
        self.home = folder / "mon dépôt, v2"
        self.etc = folder / "etc"
        self.progress = Recorder()
        for parts in ("apt.conf.d", "sources.list.d", "preferences.d"):
            (self.etc / parts).mkdir(parents=True)
        self.config = self.etc / "first.conf"
        self.config.write_text(f'Dir::Etc "{self.etc}";\nAcquire::Retries "0";\n')
        self.write("sources.list", f"deb [trusted=yes] {mirror_url} ./\n")

    def write(self, file: str, text: str) -> None:
        (self.etc / file).write_text(text)

    def store(self, executor: LocalExecutor | None = None) -> Store:
        """Each store stands for one run of the program."""
        return Store(self.home, executor or LocalExecutor(), self.progress)

    def install(self, packages: str = "tool", **fields: Any) -> Installation:
        return self.store().ensure("kit", recipe(packages, **fields))

    @property
    def installs(self) -> list[Path]:
        return list(self.home.glob("toolchains/*/[!.]*"))

    @property
    def litter(self) -> list[Path]:
        return list(self.home.glob("toolchains/*/.staging/*"))
