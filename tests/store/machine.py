"""A machine whose apt knows only the test's mirror, and a store on it."""

import subprocess
from contextlib import contextmanager

from crossproof.base.progress import Progress, Unit
from crossproof.config.recipe import Recipe
from crossproof.execute.local import LocalExecutor
from crossproof.store.store import Store

TOOL = {"usr/bin/tool": '#!/bin/sh\necho tool "$@"\n'}


def recipe(packages="tool", without=(), **fields):
    source = {"type": "apt", "packages": packages.split(), "without": without}
    return Recipe.model_validate({"sources": [source], "paths": {"tool": "usr/bin/tool"}, **fields})


def output_of(*argv, cwd="/"):
    return subprocess.run(argv, env={}, cwd=cwd, check=True, capture_output=True, text=True).stdout


def kept(installation):
    prefix = installation.root / "prefix"
    entries = (path for path in prefix.rglob("*") if path.is_symlink() or path.is_file())
    return {str(path.relative_to(prefix)) for path in entries}


class Recorder(Progress):
    def __init__(self):
        self.notes: list[str] = []
        self.tasks: dict[str, tuple[int, Unit, list[int]]] = {}

    def note(self, text):
        self.notes.append(text)

    @contextmanager
    def task(self, label, total, unit="items"):
        amounts: list[int] = []
        self.tasks[label] = (total, unit, amounts)
        yield amounts.append


class Machine:
    def __init__(self, folder, mirror_url):
        self.home = folder / "mon dépôt, v2"
        self.etc = folder / "etc"
        self.progress = Recorder()
        for parts in ("apt.conf.d", "sources.list.d", "preferences.d"):
            (self.etc / parts).mkdir(parents=True)
        self.config = self.etc / "first.conf"
        self.config.write_text(f'Dir::Etc "{self.etc}";\nAcquire::Retries "0";\n')
        self.write("sources.list", f"deb [trusted=yes] {mirror_url} ./\n")

    def write(self, file, text):
        (self.etc / file).write_text(text)

    def store(self, executor=None):
        """Each store stands for one run of the program."""
        return Store(self.home, executor or LocalExecutor(), self.progress)

    def install(self, packages="tool", **fields):
        return self.store().ensure("kit", recipe(packages, **fields))

    @property
    def installs(self):
        return list(self.home.glob("toolchains/*/[!.]*"))

    @property
    def litter(self):
        return list(self.home.glob("toolchains/*/.staging/*"))
