"""One image runs many scenarios: its input picks one. That saves a build for each."""

import re
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from crossproof.base.hashing import short_hash
from tests.support import REPOSITORY, c_model, crossproof, install, tier_of, write_project

PROGRAMS = Path(__file__).parent / "programs"


class Scenarios:
    """A file in programs/, run once for each `SCENARIO(name)` in it, on each core asked about."""

    def __init__(self, built_once, program, **settings):
        self._built_once, self._program, self._settings = built_once, program, settings
        self._source = (PROGRAMS / program).read_text()
        self.names = {
            match[1]: number
            for number, line in enumerate(self._source.splitlines(), 1)
            if (match := re.match(r"SCENARIO\((\w+)\)", line))
        }

    def result(self, target, name):
        results = self._run(target).select(target=target)
        (found,) = (each for each in results if Path(each["inputs"]).stem == name)
        return found

    def log(self, target, name):
        return self._run(target).log(self.result(target, name))

    def image(self, target):
        (path,) = (self._run(target).out / "images" / target).rglob("*.elf")
        return path

    def _run(self, target):
        targets = tier_of(target)
        name = short_hash(self._program, repr(self._settings), *targets)
        return self._built_once(name, partial(self._test, targets))

    def _test(self, targets, folder):
        for name, line in self.names.items():
            np.save(folder / f"{name}.npy", np.array([line], np.int32))
        model = c_model(self._program, waive=[], **self._settings)
        model["inputs"] = [f"{name}.npy" for name in self.names]
        files = {each.name: each.read_text() for each in PROGRAMS.glob("*.h")}
        config = {"targets": targets, "models": [model]}
        return crossproof(
            write_project(folder, config, {self._program: self._source} | files), "test"
        )


@pytest.fixture(scope="session")
def run_scenarios(built_once):
    return partial(Scenarios, built_once)


@pytest.fixture(scope="session")
def build_for_host(tmp_path_factory):
    """Compiles and links globs, relative to the repository, with the store's host compiler."""
    compiler = install("host-gcc")

    def build(*patterns, flags=()):
        output = tmp_path_factory.mktemp("host") / "program"
        sources = [path for each in patterns for path in sorted(REPOSITORY.glob(each))]
        command = [compiler.paths["cc"], "-O2", "-Wall", "-Wextra", "-Werror", "-static", *flags]
        command += [f"-I{REPOSITORY}/runners/harness/include", *sources, "-lm", "-o", output]
        subprocess.run(command, check=True, env={"PATH": "/usr/bin:/bin", **compiler.env})
        return output

    return build
