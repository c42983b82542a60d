"""A `prepare` command: the `onnx` runner's own, with one fault then put into the generated C."""

import math
import re
import shutil
from pathlib import Path

from crossproof.formats.jobs import Prepared, PrepareJob
from crossproof.frontends.onnx.engine import SOURCE
from crossproof.frontends.onnx.prepare import prepare
from crossproof.frontends.serve import serve

# What each does to element `i` of a result of `count` floats. A result is NCHW, or a vector.
FAULTS = {
    "last element": "if (i == {count} - 1) y[i] = 0;",
    "last channel": "if (i >= {count} - {plane}) y[i] = 0;",
    "last column": "if (i % {width} == {width} - 1) y[i] = 0;",
    "1% high": "y[i] *= 1.01f;",
}

_sound: dict[str, tuple[Prepared, Path, str]] = {}


def prepare_with_fault(job: PrepareJob, folder: Path) -> Prepared:
    if job.path not in _sound:
        _sound[job.path] = prepare(job, folder), folder, (folder / SOURCE).read_text("utf-8")
    answer, first, code = _sound[job.path]
    for file in first.iterdir() if folder != first else ():
        if file.suffix in (".h", ".s", ".bin"):
            shutil.copy(file, folder)
    if options := job.settings.options:
        code = _planted(
            code, int(options["layer"]), options["fault"], list(map(int, options["shape"]))
        )
    (folder / SOURCE).write_text(code, "utf-8")
    return answer


def _planted(code: str, layer: int, fault: str, shape: list[int]) -> str:
    """The operator's call is followed by the fault, and then by whatever followed it before."""
    call = re.search(rf"crossproof_layer = {layer};\n.*\b(\w+)\);\n", code)
    assert call, f"the generated C has no call for layer {layer}"
    count = math.prod(shape)
    damage = FAULTS[fault].format(count=count, plane=count // shape[1], width=shape[-1])
    loop = f"    for (int i = 0; i < {count}; i++) {{ float *y = (float *){call[1]}; {damage} }}\n"
    return code[: call.end()] + loop + code[call.end() :]


if __name__ == "__main__":
    serve(PrepareJob, prepare_with_fault)
