"""The `reference` command: computes a model's outputs and layers with TFLite Micro.

Its first argument is the folder of the wheel's package.
"""

import importlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from crossproof import records
from crossproof.formats import traces
from crossproof.formats.jobs import Referenced, ReferenceJob
from crossproof.frontends.reference_runs import runs_of
from crossproof.frontends.serve import Unsupported, serve
from crossproof.frontends.tflite.graph import Tensor, TfliteModel, traced_by
from crossproof.frontends.tflite.reader import read_model
from crossproof.frontends.tflite.schedule import schedule
from crossproof.tensors.spec import Array

_STORE_OUTPUTS = "Give the model stored expected outputs, with `reference: {outputs: {SET: FILE}}`."
_ARENA_TOTAL = re.compile(r"Arena allocation total (\d+) bytes")
# So large that malloc gives pages of zeros, as a static arena has. Some kernels count on that.
_BOOKKEEPING_BYTES = 64 << 20


def reference(package: Path, job: ReferenceJob, folder: Path) -> Referenced:
    runtime = _Runtime(package, Path(job.path))
    errors = {}
    for run in runs_of(job, folder):
        if run.is_first:
            runtime.restart()
        try:
            run.outputs = runtime.run(run.inputs)
            run.trace = runtime.layers() if run.wants_trace else ()
        except _Refused as error:
            errors[run.name] = f"TFLite Micro refused these inputs: {error}"
    return Referenced(
        name=runtime.name,
        follows_calls=True,
        feeds_state=True,
        errors=errors,
        arena=runtime.arena(),
    )


class _Refused(Exception):
    """With what TFLite Micro printed."""


class _Runtime:
    def __init__(self, package: Path, path: Path) -> None:
        sys.path.insert(0, str(package.parent))
        sys.dont_write_bytecode = True  # Which would be in the store.
        try:
            self._api = importlib.import_module("tflite_micro").runtime
        except ImportError as error:
            problem = f"The tflite-micro wheel does not load on this machine: {error}."
            raise Unsupported(problem, _STORE_OUTPUTS) from error
        self.name = f"TFLite Micro {sys.modules['tflite_micro'].__version__}"
        schema = importlib.import_module(
            "tflite_micro.tensorflow.lite.micro.python.schema_py_generated"
        )
        model = read_model(path, schema)
        self._content, self._graph = path.read_bytes(), model.subgraphs[0]
        self._traced = [tensor for each in schedule(model).main for tensor in traced_by(each)]
        self._arena_size = _room_for_everything(model)
        self._interpreter: Any = None

    def _load(self, config: Any) -> Any:
        try:
            with _listening():
                return self._api.Interpreter.from_bytes(
                    self._content, arena_size=self._arena_size, intrepreter_config=config
                )
        except _Refused as error:
            problem = f"TFLite Micro, the reference, cannot load the model: {error}"
            raise Unsupported(problem, _STORE_OUTPUTS) from error

    def restart(self) -> None:
        """A new interpreter, since `reset` does not run CALL_ONCE again."""
        self._interpreter = self._load(self._api.InterpreterConfig.kPreserveAllTensors)

    def run(self, inputs: records.Call) -> list[Array]:
        with _listening():
            for index, tensor in enumerate(inputs):
                self._interpreter.set_input(tensor, index)
            self._interpreter.invoke()
        return [self._value(each) for each in self._graph.outputs]

    def layers(self) -> traces.Trace:
        return [(each.number, self._value(each)) for each in self._traced]

    def _value(self, tensor: Tensor) -> Array:
        data = self._interpreter.GetTensor(tensor.number, 0)["tensor_data"]
        return np.array(data).reshape(tensor.shape)

    def arena(self) -> int | None:
        interpreter = self._load(self._api.InterpreterConfig.kAllocationRecording)
        with _listening() as heard:
            interpreter.print_allocations()
            total = _ARENA_TOTAL.search(heard())
        return int(total[1]) if total else None


def _room_for_everything(model: TfliteModel) -> int:
    """No tensor then shares its memory, and a layer's scratch may have 64-bit sums."""
    tensors = {
        tensor
        for graph in model.subgraphs
        for each in graph.operators
        for tensor in (*graph.inputs, *each.given, *each.outputs)
        if tensor.is_plain
    }
    scratch = sum(
        8 * tensor.count
        for graph in model.subgraphs
        for each in graph.operators
        for tensor in each.outputs
    )
    return _BOOKKEEPING_BYTES + scratch + sum(2 * each.size + 1024 for each in tensors)


@contextmanager
def _listening() -> Iterator[Callable[[], str]]:
    """TFLite Micro gives its reasons only on standard error."""
    with tempfile.TemporaryFile() as file:

        def heard() -> str:
            file.seek(0)
            return file.read().decode(errors="replace")

        saved = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            yield heard
        except (RuntimeError, ValueError) as error:
            raise _Refused(" ".join(heard().split())[:500] or str(error)) from error
        finally:
            os.dup2(saved, 2)
            os.close(saved)


if __name__ == "__main__":
    serve(ReferenceJob, partial(reference, Path(sys.argv[1])), skip=1)
