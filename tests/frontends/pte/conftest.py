import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from crossproof import records
from crossproof.frontends.pte.method import read_method
from crossproof.frontends.pte.signature import signature_of
from crossproof.tensors import generated
from tests.frontends.pte.pte_files import model
from tests.support import crossproof, write_project


@dataclass(frozen=True)
class Runner:
    """The interpreter's host image, run by hand, so that no check in Python comes first."""

    image: Path
    folder: Path

    def run(self, path, *flags):
        command = [self.image, f"--model_path={path}", *flags]
        return subprocess.run(command, capture_output=True, text=True, errors="replace")

    def run_bytes(self, data):
        path = self.folder / "model.pte"
        path.write_bytes(data)
        return self.run(path)

    def infer(self, path, seed=None, *flags):
        """On ones, or on the random inputs of a seed."""
        inputs, outputs = self.folder / "inputs", self.folder / "outputs"
        if seed is not None:
            specs = signature_of(read_method(path)).inputs
            inputs.write_bytes(records.encode(generated.random(specs, seed, {})))
            flags = (*flags, f"--inputs={inputs}")
        done = self.run(path, f"--outputs={outputs}", *flags)
        assert done.returncode == 0, done.stderr
        return records.decode(outputs.read_bytes())


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pte")
    # Stored outputs, though unused, keep the case from needing any other build for its reference.
    np.save(folder / "unused.npy", np.zeros((2, 4), np.float32))
    reference = {"outputs": {"ones": "unused.npy"}}
    entry = {"path": str(model("mlp")), "runner": "pte", "reference": reference}
    config = {"targets": ["host"], "inputs": ["ones"], "models": [entry]}
    run = crossproof(write_project(folder, config), "build")
    assert run.status == 0, run.text
    (image,) = (run.out / "images" / "host" / "pte").iterdir()
    return Runner(image, folder)
