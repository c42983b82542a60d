"""One image runs many scenarios: its input picks one. That saves a build for each."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from tests.support import REPOSITORY, Run, c_model, crossproof, install, write_project
from tests.targets.cores import TARGETS

PROGRAMS = Path(__file__).parent / "programs"


@dataclass
class Scenarios:
    run: Run
    names: list[str]

    def result(self, target, name):
        (found,) = (
            each for each in self.run.select(target=target) if Path(each["inputs"]).stem == name
        )
        return found

    def log(self, target, name):
        return self.run.log(self.result(target, name))

    def image(self, target):
        (path,) = (self.run.out / "images" / target).rglob("*.elf")
        return path


@pytest.fixture(scope="session")
def run_scenarios(tmp_path_factory):
    """Runs a file in programs/ once for each `SCENARIO(name)` in it."""

    def run(program, targets=TARGETS, **settings):
        source = (PROGRAMS / program).read_text()
        scenarios = {
            match[1]: number
            for number, line in enumerate(source.splitlines(), 1)
            if (match := re.match(r"SCENARIO\((\w+)\)", line))
        }
        folder = tmp_path_factory.mktemp("scenarios")
        for name, line in scenarios.items():
            np.save(folder / f"{name}.npy", np.array([line], np.int32))
        model = c_model(program, **settings)
        model["inputs"] = [f"{name}.npy" for name in scenarios]
        files = {program: source} | {each.name: each.read_text() for each in PROGRAMS.glob("*.h")}
        write_project(folder, {"targets": list(targets), "models": [model]}, files)
        return Scenarios(crossproof(folder, "test"), list(scenarios))

    return run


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
