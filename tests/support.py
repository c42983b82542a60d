"""Runs the real command line on small projects that a test writes."""

import json
import subprocess
import sys
import textwrap
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import pytest
import yaml

from crossproof import main
from crossproof.base import locations
from crossproof.base.progress import Progress
from crossproof.config.catalog import Catalog
from crossproof.execute.local import LocalExecutor
from crossproof.store.store import Store

REPOSITORY = Path(__file__).resolve().parents[1]
SHARED = REPOSITORY.parent / "shared"
TARGETS = ["thumbv6m", "hifi4", "vision"]
OTHER_CORES = ["thumbv7em", "cortex-m55", "riscv32"]
"""A test that has one of these for a parameter is in the second tier."""
CORES = [*TARGETS, *OTHER_CORES]
UNCHECKED = [{"check": each, "reason": "to save time"} for each in ("memory", "undefined")]
COMMAND = [sys.executable, "-m", "crossproof"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is not there")


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def text(self):
        return self.stdout + self.stderr

    @property
    def results(self):
        path = self.out / "results.json"
        assert path.exists(), self.text
        return json.loads(path.read_text())["results"]

    def select(self, **wanted):
        """The results with these values, such as `name="fir", target="hifi4"`. Never none."""
        found = [each for each in self.results if wanted.items() <= each.items()]
        assert found, f"no result has {wanted}\n{self.text}"
        return found

    def one(self, **wanted):
        (result,) = self.select(**wanted)
        return result

    def statuses(self, **wanted):
        return {result["status"] for result in self.select(**wanted)}

    def log(self, result):
        return (self.out / result["log"]).read_text()


def tier_of(target, among=CORES):
    """The cores to build along with `target`, since one run for three is faster than three."""
    return [each for each in among if (each in OTHER_CORES) == (target in OTHER_CORES)]


def crossproof(folder, *arguments, env=None):
    """Run `crossproof ARGUMENTS` in `folder`. No run may end in a traceback."""
    arguments = [str(each) for each in arguments]
    done = subprocess.run(
        [*COMMAND, *arguments], cwd=folder, env=env, capture_output=True, text=True, timeout=1800
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return Run(done.returncode, done.stdout, done.stderr, _out(folder, arguments))


def in_process(folder, *arguments):
    """As `crossproof`, without the half second that a new Python takes."""
    arguments, printed = [str(each) for each in arguments], (StringIO(), StringIO())
    with chdir(folder), redirect_stdout(printed[0]), redirect_stderr(printed[1]):
        status = main(arguments)
    return Run(status, *(each.getvalue() for each in printed), _out(folder, arguments))


def _out(folder, arguments):
    out = arguments[arguments.index("--out") + 1] if "--out" in arguments else "build/crossproof"
    return Path(folder) / out


def write_project(folder, config, files=None):
    """Write crossproof.yaml from a dict or from text, and any other files by name."""
    text = config if isinstance(config, str) else yaml.safe_dump(config, sort_keys=False)
    for name, content in {"crossproof.yaml": text, **(files or {})}.items():
        path = Path(folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
    return Path(folder)


def tensor(dtype, *shape):
    return {"dtype": dtype, "shape": list(shape)}


def c_model(path, inputs=None, outputs=None, **settings):
    """A config entry for a function `kernel`, by default from one int32 to one int32.

    The sanitizers and Valgrind take a second for each model, so a test asks for them: `waive=[]`.
    """
    signature = {
        "inputs": [tensor("int32", 1)] if inputs is None else inputs,
        "outputs": outputs or [tensor("int32", 1)],
    }
    return {
        "path": path,
        "function": "kernel",
        "signature": signature,
        "waive": UNCHECKED,
    } | settings


def run_kernels(folder, sources, *arguments, targets=TARGETS, inputs=("ones",), **settings):
    """Test `sources`, a dict from file name to code, each with a `kernel` as in `c_model`.

    The host build is the reference, so a kernel that should go wrong only on a target asks
    `sizeof(void *) == 4`. One run for many kernels is much faster than a run for each.
    """
    models = [c_model(name, **settings) for name in sources]
    config = {"targets": list(targets), "inputs": list(inputs), "models": models}
    return crossproof(write_project(folder, config, sources), "test", *arguments)


def install(recipe):
    """A shipped recipe's Installation, fetched if need be."""

    store = Store(locations.home(), LocalExecutor(), Progress())
    return store.ensure(recipe, Catalog().recipes[recipe])
